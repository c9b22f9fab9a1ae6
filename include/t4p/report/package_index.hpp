#pragma once

#include "t4p/util/filesystem.hpp"

namespace t4p::report {

// Gives each directory with wheels, at or below `top`, a package index in simple/ and a page. Two boards'
// wheels can have the same name, so no index spans directories. Returns those directories.
std::vector<fs::path> write_package_indexes(const fs::path& top);

// Brings the index of one directory up to date, if t4p has written one there.
void update_package_index(const fs::path& directory);

}  // namespace t4p::report
