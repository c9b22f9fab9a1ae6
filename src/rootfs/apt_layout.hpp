#pragma once

// What the two halves of Apt share.

#include "t4p/sandbox/sandbox.hpp"
#include "t4p/util/host.hpp"

namespace t4p::rootfs {

// One line for each archive, the main one first: KIND [OPTIONS] URL SUITE COMPONENT...
inline const fs::path sources_list = "etc/apt/sources.list";
// A line for each list of a further repository: the repository's number, from 1, and the list's file name.
inline const fs::path repository_lists = "repository-lists";
// In a lock file's entry, that number. The main archive's entries have none.
inline const std::string repository_field = "Repository";
// In an index that comes from a lock file, the archive that has its entries.
inline const fs::path locked_directory = "locked";
inline const std::string locked_archive =
    "copy:" + (sandbox::host_work / "index" / locked_directory).string();

inline std::string remove_trailing_slashes(const std::string& url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

// Every release is laid out with a merged /usr, so that a program has one path for its native tool to shadow.
inline void create_merged_usr(const fs::path& root) {
  for (const std::string directory : {"bin", "sbin", "lib"}) {
    fs::create_directories(root / "usr" / directory);
    fs::create_directory_symlink("usr/" + directory, root / directory);
  }
}

inline fs::path find_mmdebstrap() {
  return host::require_program("mmdebstrap", "mmdebstrap");
}

}  // namespace t4p::rootfs
