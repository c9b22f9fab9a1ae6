#pragma once

// In release 0.1 a pin was part of a checkpoint's record. A copy of each such record in pins/ keeps the
// answer when `clean` or a limited export drops the checkpoint.

#include "t4p/store/store.hpp"

namespace t4p::store {

struct V1Record {
  StringMap fields;
  std::string apt_sources;  // The sources.list of a package index.
  bool is_toolchain = false;
  int64_t last_use = 0;  // In nanoseconds since the epoch.

  // Its answer cannot be downloaded again. Only a bootstrapped root's layers had a content hash.
  bool retains_checkpoint() const {
    return !apt_sources.empty() || (fields.contains("named") && !fields.contains("content"));
  }
};
using V1Records = std::map<std::string, V1Record>;  // By key.

// Those of the checkpoints, and the copies.
V1Records load_v1_records(const Store& store);
void copy_v1_records_to_pins(const Store& store);

}  // namespace t4p::store
