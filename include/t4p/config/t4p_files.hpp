#pragma once

// Distinguishes t4p's input files from a project's files in directories of the same names.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::config {

// The profiles and recipes in `directory`/profiles and `directory`/recipes, and the patches and keys there
// that they refer to.
std::vector<fs::path> list_t4p_files(const fs::path& directory);

// Reads no profile, so that an invalid one is no error.
Strings list_profile_names();

}  // namespace t4p::config
