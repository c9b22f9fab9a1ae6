#include "io.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace t4p::cache {

std::optional<std::string> read_regular_file(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string content;
  content.resize_and_overwrite(status.st_size, [&](char* buffer, size_t) {
    off_t offset = 0;
    for (ssize_t size = 0; (size = pread(fd, buffer + offset, status.st_size - offset, offset)) > 0;)
      offset += size;
    return offset;
  });
  if (std::cmp_not_equal(content.size(), status.st_size)) return std::nullopt;
  return content;
}

std::optional<std::string> read_regular_file(const std::string& path) {
  return read_regular_file(FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).get());
}

bool write_fully(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t size = write(fd, bytes.data(), bytes.size()); size >= 0) {
      bytes.remove_prefix(size);
    } else if (pollfd writable{fd, POLLOUT, 0}; errno != EAGAIN || poll(&writable, 1, -1) < 0) {
      return false;
    }
  }
  return true;
}

bool replace_file(const std::string& path, std::string_view content, mode_t mode) {
  std::string temporary_path = std::string(split_path(path).first) + ".t4p-XXXXXX";
  const FileDescriptor file(mkostemp(temporary_path.data(), O_CLOEXEC));
  if (!file) return false;
  const bool replaced = write_fully(file.get(), content) && fchmod(file.get(), mode) == 0 &&
                        rename(temporary_path.c_str(), path.c_str()) == 0;
  if (!replaced) unlink(temporary_path.c_str());
  return replaced;
}

std::vector<std::string> list_entry_names(int directory_fd, const char* path) {
  std::vector<std::string> names;
  const int fd = openat(directory_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR* directory = fd >= 0 ? fdopendir(fd) : nullptr;
  if (directory == nullptr) return names;
  while (const dirent* entry = readdir(directory)) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  closedir(directory);
  std::ranges::sort(names);
  return names;
}

}  // namespace t4p::cache
