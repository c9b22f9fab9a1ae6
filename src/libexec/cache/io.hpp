#pragma once

// File I/O for the static launcher, which cannot link the util module. Failures are return values, because
// none of them may fail a compile.

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace t4p::cache {

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Reads from offset 0, whatever the position of `fd`.
std::optional<std::string> read_regular_file(int fd);
std::optional<std::string> read_regular_file(const std::string& path);
bool write_fully(int fd, std::string_view bytes);
bool replace_file(const std::string& path, std::string_view content, mode_t mode);

// Sorted, without "." and "..". `path` is relative to `directory_fd`.
std::vector<std::string> list_entry_names(int directory_fd, const char* path);

// "a/b" gives {"a/", "b"}, and "b" gives {"", "b"}.
inline std::pair<std::string_view, std::string_view> split_path(std::string_view path) {
  const size_t name_offset = path.rfind('/') + 1;
  return {path.substr(0, name_offset), path.substr(name_offset)};
}

}  // namespace t4p::cache
