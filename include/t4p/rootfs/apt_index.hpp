#pragma once

// Reads the lists that Apt::update has verified, and writes such lists from a lock file.

#include <set>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::rootfs {

inline const fs::path lists_directory = "var/lib/apt/lists";

struct Release {
  std::string origin;     // "Debian"
  std::string date;       // As the archive writes it.
  std::string day_after;  // "20270103T000000Z"
};
// Of an index with several archives, Debian's.
Release read_release(const fs::path& index);

// The entries that name a file with one of these hashes, cut down to what apt needs.
std::vector<StringMap> find_entries_by_hash(const fs::path& index, const std::set<std::string>& hashes);
// With the virtual ones.
std::set<std::string> read_package_names(const fs::path& index);

bool is_valid_entry(const StringMap& entry);
std::string format_entries(const std::vector<StringMap>& entries);

// With only the entries of the packages in `debs`: apt takes seconds to read a whole release.
void copy_package_lists(const fs::path& debs, const fs::path& index, const fs::path& root);

}  // namespace t4p::rootfs
