#pragma once

// A root that shows the host's own system directories.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::rootfs {

inline const Strings host_system_directories{"/usr", "/bin", "/sbin", "/lib", "/lib64"};
inline const std::string default_search_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// Returns the installation prefixes, beyond `directories`, of the build tools that a step finds on
// `search_path`. /usr/local/bin/gcc may be a link to, or a wrapper script for, a compiler under /opt.
Strings find_build_tool_prefixes(const Strings& directories, const Strings& search_path);

// Creates in `root` only what it needs beside `directories`. Returns those that have to be mounted under it.
Strings create_host_root_skeleton(const Strings& directories, const fs::path& root);

// Changes with any file that a root with these directories would show, including those of /etc.
std::string hash_host_root(const Strings& directories);

}  // namespace t4p::rootfs
