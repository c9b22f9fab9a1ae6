#include "t4p/rootfs/host_root.hpp"

#include <unistd.h>

#include <algorithm>

#include "t4p/rootfs/import.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/parallel.hpp"

namespace t4p::rootfs {
namespace {

// Of the host's /etc, which also holds its secrets, programs need these to find their parts.
const Strings host_etc_patterns{"alternatives", "ld.so.cache", "ld.so.conf",   "ld.so.conf.d", "os-release",
                                "python3*",     "java*",       "makepkg.conf", "pacman.conf"};

// These change whenever the host's root user runs Python or rpm.
const Strings volatile_names{"__pycache__", "sysimage"};

const Strings build_tool_names{"cc", "c++", "gcc", "g++",  "cpp",   "gfortran", "clang",  "clang++",
                               "as", "ld",  "ar",  "make", "cmake", "ninja",    "python3"};

bool is_merged_into_usr(const fs::path& directory) {
  return directory.parent_path() == "/" && fs::weakly_canonical(directory).native().starts_with("/usr/");
}

// An overlay cannot write into a directory of the host's root user, unless a layer above has its own of that
// name.
void mirror_install_directories(const fs::path& directory, const fs::path& root) {
  for (const auto& entry :
       fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied)) {
    if (entry.is_symlink() || !entry.is_directory()) continue;
    const bool installed_into =
        entry.path().parent_path() == "/usr/local" ||
        contains({"bin", "site-packages", "dist-packages"}, entry.path().filename().native());
    if (installed_into) fs::create_directories(root / entry.path().relative_path());
  }
}

std::vector<fs::path> list_shown_etc_entries() {
  auto entries = list_directory("/etc");
  std::erase_if(entries, [](const auto& entry) { return !matches_any(host_etc_patterns, entry.filename()); });
  return entries;
}

bool is_program(const fs::path& file) {
  return access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
}

// The program itself, and those that it names by absolute path if it is a wrapper script.
std::vector<fs::path> list_called_programs(const fs::path& program) {
  constexpr uint64_t max_wrapper_size = 4096;
  std::vector<fs::path> programs{fs::canonical(program)};
  std::string text = fs::file_size(program) <= max_wrapper_size ? read_file(program) : "";
  if (!text.starts_with("#!")) return programs;
  std::ranges::replace_if(
      text, [](char character) { return std::string_view("\"'\t\n;").contains(character); }, ' ');
  for (const auto& word : split(text, ' ')) {
    if (word.starts_with('/') && is_program(word))
      programs.append_range(std::array{fs::path(word), fs::canonical(word)});
  }
  return programs;
}

// A home directory or a top-level one holds more than a toolchain.
bool is_installation_prefix(const fs::path& directory) {
  return std::ranges::distance(directory) > 2 && directory.parent_path() != "/home" &&
         directory != get_environment_variable("HOME") && !directory.filename().native().starts_with('.');
}

// Splits the walk into subtrees for threads. Their parents' other entries are hashed here.
void collect_subtrees(const fs::path& path, int depth, Sha256& hash, std::vector<fs::path>& subtrees) {
  if (contains(volatile_names, path.filename().native())) return;
  const auto status = fs::symlink_status(path);
  hash.field(path.native()).field(std::to_string(std::to_underlying(status.permissions())));
  if (fs::is_symlink(status)) {
    hash.field(fs::read_symlink(path).native());
  } else if (fs::is_regular_file(status)) {
    hash.field(std::to_string(fs::file_size(path)))
        .field(std::to_string(fs::last_write_time(path).time_since_epoch().count()));
  } else if (fs::is_directory(status) && (depth == 0 || access(path.c_str(), R_OK | X_OK) != 0)) {
    subtrees.push_back(path);
  } else if (fs::is_directory(status)) {
    for (const auto& entry : list_directory(path)) collect_subtrees(entry, depth - 1, hash, subtrees);
  }
}

}  // namespace

Strings find_build_tool_prefixes(const Strings& directories, const Strings& search_path) {
  Strings prefixes;
  const auto is_shown = [&](const fs::path& file) {
    const auto holds_file = [&](const auto& directory) { return file.native().starts_with(directory + "/"); };
    return std::ranges::any_of(directories, holds_file) || std::ranges::any_of(prefixes, holds_file);
  };
  for (const auto& name : build_tool_names) {
    const auto directory = std::ranges::find_if(
        search_path, [&](const auto& entry) { return is_program(fs::path(entry) / name); });
    if (directory == search_path.end()) continue;
    for (const auto& program : list_called_programs(fs::path(*directory) / name)) {
      const fs::path parent = program.parent_path();
      const fs::path prefix = parent.filename() == "bin" ? parent.parent_path() : parent;
      if (!is_shown(program) && is_installation_prefix(prefix)) prefixes.push_back(prefix);
    }
  }
  return prefixes;
}

Strings create_host_root_skeleton(const Strings& directories, const fs::path& root) {
  Strings mounted;
  for (const fs::path directory : directories) {
    const fs::path copy = root / directory.relative_path();
    if (is_merged_into_usr(directory)) {
      fs::copy_symlink(directory, copy);
    } else if (fs::is_directory(directory)) {
      fs::create_directories(copy);
      mirror_install_directories(directory, root);
      mounted.push_back(directory);
    }
  }
  fs::create_directory(root / "etc");
  for (const auto& entry : list_shown_etc_entries()) {
    fs::copy(entry, root / entry.relative_path(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  write_file(root / "etc/passwd", "root:x:0:0::/root:/bin/sh\n");
  write_file(root / "etc/group", "root:x:0:\n");
  add_working_directories(root);
  return mounted;
}

std::string hash_host_root(const Strings& directories) {
  Sha256 hash;
  std::vector<fs::path> subtrees;
  for (const fs::path directory : directories) {
    if (!is_merged_into_usr(directory)) collect_subtrees(fs::weakly_canonical(directory), 2, hash, subtrees);
  }
  for (const auto& entry : list_shown_etc_entries()) collect_subtrees(entry, 0, hash, subtrees);
  Strings subtree_hashes(subtrees.size());
  parallel_for(subtrees.size(), [&](size_t index) {
    Sha256 subtree_hash;
    hash_listing(subtrees[index], subtree_hash, {.skipped_names = volatile_names, .allow_unreadable = true});
    subtree_hashes[index] = subtree_hash.hex();
  });
  return hash.field(join(subtree_hashes, " ")).hex();
}

}  // namespace t4p::rootfs
