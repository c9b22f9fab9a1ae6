#pragma once

// Walks over directories that a build has filled. They follow no link, and enter no other mount.

#include <ctime>

#include "t4p/util/filesystem.hpp"

namespace t4p {

// Returns false if anything is left.
bool remove_tree(const fs::path& path);

struct TreeSize {
  uint64_t bytes = 0;  // On the disk.
  time_t last_change = 0;
};
TreeSize measure_tree(const fs::path& path);

}  // namespace t4p
