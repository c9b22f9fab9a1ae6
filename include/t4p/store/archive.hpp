#pragma once

// One archive of a store, with the owners and overlay attributes that a CI runner's own tar would lose.
// Both directions need t4p's user namespace.

#include "t4p/store/store.hpp"

namespace t4p::store {

struct ExportResult {
  uint64_t exported_bytes = 0;  // Before compression, like the next.
  uint64_t omitted_bytes = 0;
};

// Fills `max_bytes` by priority: pins, what unfinished steps have kept, checkpoints from the most recently
// used, then the rest. It replaces only an earlier export.
ExportResult export_store(const Store& store, const fs::path& archive, uint64_t max_bytes);

// Of the files and directories `names`, below `directory`.
void write_archive(const fs::path& directory, const Strings& names, const fs::path& archive);

// `unpack` fills a directory from the archive. What the store has already stays as it is.
void import_store(const Store& store, const std::function<void(const fs::path&)>& unpack);

inline const Strings archive_options{"--zstd", "--numeric-owner", "--xattrs", "--xattrs-include=user.*"};

}  // namespace t4p::store
