#pragma once

#include "t4p/store/store.hpp"

namespace t4p::store {

// With none of these, nothing is removed.
struct RetentionLimits {
  std::optional<std::chrono::seconds> age;  // Since the last use.
  std::optional<uint64_t> size;             // The least recently used items go first. Pins stay.
  bool all = false;
};

struct Usage {
  uint64_t kept = 0;
  uint64_t removed = 0;
};

struct CollectionResult {
  std::map<std::string, Usage> usage_by_directory;
  uint64_t bytes_in_use = 0;  // Expired, but locked by a running build.
  Strings undeletable_paths;  // They hold a mount point, or another user's files.
};

// Safe beside running builds. Files of subordinate ids need t4p's user namespace.
CollectionResult collect_garbage(const Store& store, const RetentionLimits& limits);

}  // namespace t4p::store
