#pragma once

#include "t4p/store/store.hpp"
#include "t4p/util/file_tree.hpp"

namespace t4p::store {

// A part of the store that is removed or exported as a whole.
struct Item {
  std::string directory;  // The store's top-level directory that holds it.
  fs::path path;
  fs::path lock;  // A build that uses the item locks this file.
  TreeSize size;
  bool is_garbage = false;
  bool is_pinned = false;  // A pin, or a checkpoint that a pin retains.
};

// Empty for a symbolic link or a mount point, which lead out of the store.
std::vector<fs::path> list_store_entries(const fs::path& directory);
std::vector<Item> list_items(const Store& store);

void sync_file_system(const fs::path& directory);

}  // namespace t4p::store
