#pragma once

#include "t4p/rootfs/apt.hpp"

namespace t4p::rootfs {

inline const fs::path dpkg_status = "var/lib/dpkg/status";

// Package names to versions.
StringMap read_installed_packages(const fs::path& root);
StringMap get_package_versions(const std::vector<ArchiveFile>& debs);

// "1:2.3-4+rpi1" gives "2.3".
std::string get_upstream_version(const std::string& version);

struct Ownership {
  StringMap packages;  // By path.
  StringMap versions;  // By package.
};

std::string to_merged_usr_path(const std::string& path);

// Paths in the root, with /usr merged, to the package that holds each.
StringMap read_file_owners(const fs::path& root);

// Unpacks the packages in `debs` into a new directory, without their documentation, on all cores. It makes no
// system that dpkg could configure; Apt::unpack_root does.
void unpack_packages(const fs::path& debs, const fs::path& root, const OutputSink& log);

// Unpacks the source package whose files are in `files` into `directory`, which must not exist.
void unpack_source(const fs::path& files, bool with_patches, const fs::path& directory,
                   const OutputSink& log);

}  // namespace t4p::rootfs
