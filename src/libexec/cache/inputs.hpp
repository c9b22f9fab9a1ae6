#pragma once

// The inputs of a compile: each path that it read or looked for, and the state of that path.

#include <functional>

#include "file_hasher.hpp"

namespace t4p::cache {

// A bit set of what the compile depends on, besides the file's existence, type, size and link target.
using Dependencies = unsigned;
constexpr Dependencies depends_on_content = 1;
constexpr Dependencies depends_on_entries = 2;
constexpr Dependencies depends_on_mtime = 4;

struct FileState {
  int error = 0;  // The errno of stat(2).
  struct stat status{};
  std::string link_target;
  Digest digest{};       // Of a file's content or a directory's entry names, if they are a dependency.
  bool is_known = true;  // False after an I/O error, and for the content of a pipe or a device.
};

// `path` is relative to `directory_fd`.
FileState inspect_file(int directory_fd, const char* path, Dependencies dependencies,
                       const FileHasher& hasher);

// Serializes paths and their dependencies. Paths of one directory should be consecutive.
class InputListWriter {
 public:
  void add_input(std::string_view path, Dependencies dependencies);
  const std::string& get_list() const { return list_; }

 private:
  std::string list_;
  std::string directory_;
};

// Passes the current state of each input to `visit`, in order.
void inspect_inputs(std::string_view input_list, const FileHasher& hasher,
                    const std::function<void(Dependencies, const FileState&)>& visit);

// Computes the key of a result from the state of each input. The key is independent of the machine.
class ResultKeyBuilder {
 public:
  ResultKeyBuilder(std::string_view command_key, std::string_view input_list);
  void add_state(Dependencies dependencies, const FileState& state);
  // Nothing if a state is unknown.
  std::optional<std::string> compute_key();

 private:
  // A hash of what identifies a file, and the index of its input.
  using Identities = std::vector<std::pair<std::array<uint64_t, 3>, uint32_t>>;
  void append_aliases(Identities& identities);

  std::string buffer_;
  Identities inodes_;
  Identities contents_;
  uint32_t input_count_ = 0;
  bool is_known_ = true;
};

}  // namespace t4p::cache
