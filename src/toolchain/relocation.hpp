#pragma once

// Makes unpacked Debian packages for the host run from a mount point inside the target's root.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/process.hpp"

namespace t4p::toolchain {

// Removes documentation and the cross compilers' own target files, and points absolute links at
// `mount_point`.
void trim_unpacked_root(const fs::path& root, const fs::path& mount_point, const std::string& multiarch);

// Points the ELF files among `programs` at their own loader and libraries, so that the target's root needs no
// file of the host. A shared library among them is a plug-in, and gets only the run path.
void relocate_programs(const fs::path& root, const fs::path& mount_point,
                       const std::vector<fs::path>& programs, const OutputSink& log);

// The dynamic loader's path, relative to `root`.
fs::path find_loader(const fs::path& root);

bool is_elf_file(const fs::path& file);

}  // namespace t4p::toolchain
