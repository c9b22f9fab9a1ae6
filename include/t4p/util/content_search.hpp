#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p {

// Also searches the members of tar and zip archives and the content of compressed files, up to four levels
// deep.
bool file_contains_any(const fs::path& file, const Strings& texts);

}  // namespace t4p
