#include "inputs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

namespace t4p::cache {
namespace {

// An input list is a sequence of NUL-terminated records. Their first byte is directory_tag, or else
// file_tag plus the dependencies of a name in the preceding directory.
constexpr char directory_tag = 'D';
constexpr char file_tag = '0';

FileState make_error_state(int error) {
  return {.error = error,
          .is_known = error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG};
}

}  // namespace

FileState inspect_file(int directory_fd, const char* path, Dependencies dependencies,
                       const FileHasher& hasher) {
  FileState state;
  if (fstatat(directory_fd, path, &state.status, AT_SYMLINK_NOFOLLOW) != 0) return make_error_state(errno);
  if (S_ISLNK(state.status.st_mode)) {
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlinkat(directory_fd, path, target.data(), target.size());
    if (size < 0) return {.is_known = false};
    if (fstatat(directory_fd, path, &state.status, 0) != 0) state = make_error_state(errno);
    state.link_target.assign(target.data(), size);
    if (state.error != 0) return state;
  }
  if (S_ISDIR(state.status.st_mode)) {
    if ((dependencies & depends_on_entries) == 0) return state;
    std::string names;
    for (const auto& name : list_entry_names(directory_fd, path)) append_field(names, name);
    state.digest = compute_digest(names);
  } else if ((dependencies & depends_on_content) != 0) {
    const auto digest =
        S_ISREG(state.status.st_mode) ? hasher.hash_file(directory_fd, path, state.status) : std::nullopt;
    state.digest = digest.value_or(Digest{});
    state.is_known = digest.has_value();
  }
  return state;
}

void InputListWriter::add_input(std::string_view path, Dependencies dependencies) {
  const auto [directory, name] = split_path(path);
  if (directory != directory_) {
    directory_ = directory;
    list_ += directory_tag + directory_ + '\0';
  }
  list_ += static_cast<char>(file_tag + dependencies);
  list_ += name.empty() ? "." : name;
  list_ += '\0';
}

void inspect_inputs(std::string_view input_list, const FileHasher& hasher,
                    const std::function<void(Dependencies, const FileState&)>& visit) {
  FileDescriptor directory;
  // Most lookups are in directories that do not exist, and so need no system call.
  FileState directory_state;
  for (size_t end = 0; (end = input_list.find('\0')) != std::string_view::npos && end > 0;
       input_list.remove_prefix(end + 1)) {
    const char* name = &input_list[1];
    if (input_list[0] == directory_tag) {
      const int fd = open(*name != '\0' ? name : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
      directory_state = fd < 0 ? make_error_state(errno) : FileState{};
      directory = FileDescriptor(fd);
    } else if (const Dependencies dependencies = input_list[0] - file_tag; directory_state.error != 0) {
      visit(dependencies, directory_state);
    } else {
      visit(dependencies, inspect_file(directory ? directory.get() : AT_FDCWD, name, dependencies, hasher));
    }
  }
}

ResultKeyBuilder::ResultKeyBuilder(std::string_view command_key, std::string_view input_list) {
  append_field(buffer_, command_key);
  append_bytes(buffer_, compute_digest(input_list));
}

void ResultKeyBuilder::add_state(Dependencies dependencies, const FileState& state) {
  const uint32_t index = input_count_++;
  is_known_ = is_known_ && state.is_known;
  buffer_ += static_cast<char>(state.error);
  buffer_ += state.link_target;
  buffer_ += '\0';
  if (state.error != 0) return;
  const struct stat& status = state.status;
  append_bytes(buffer_, status.st_mode & (S_IFMT | S_IXUSR));
  append_bytes(buffer_, state.digest);
  inodes_.push_back({{status.st_dev, status.st_ino}, index});
  if (!S_ISREG(status.st_mode)) return;
  append_bytes(buffer_, status.st_size);
  if ((dependencies & depends_on_mtime) != 0) append_bytes(buffer_, status.st_mtime);
  if ((dependencies & depends_on_content) != 0 && status.st_size > 0) {
    std::array<uint64_t, 3> identity{static_cast<uint64_t>(status.st_mtime)};
    std::memcpy(&identity[1], state.digest.data(), 2 * sizeof(uint64_t));
    contents_.emplace_back(identity, index);
  }
}

// Appends which inputs have equal identities, but not the identities, which differ between builds.
void ResultKeyBuilder::append_aliases(Identities& identities) {
  std::ranges::sort(identities);
  std::vector<std::array<uint32_t, 2>> aliases;
  for (size_t index = 1; index < identities.size(); ++index) {
    if (identities[index - 1].first == identities[index].first)
      aliases.push_back({identities[index - 1].second, identities[index].second});
  }
  std::ranges::sort(aliases);
  append_bytes(buffer_, aliases.size());
  for (const auto& alias : aliases) append_bytes(buffer_, alias);
}

std::optional<std::string> ResultKeyBuilder::compute_key() {
  if (!is_known_) return std::nullopt;
  // Compilers remove duplicate include directories by inode.
  append_aliases(inodes_);
  // For #pragma once, GCC takes files with equal content and mtime as one file.
  append_aliases(contents_);
  return format_hex(compute_digest(buffer_));
}

}  // namespace t4p::cache
