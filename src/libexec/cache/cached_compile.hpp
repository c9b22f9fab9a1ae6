#pragma once

// Runs a compile through the cache. A command's key leads to a manifest, which has the input lists of its
// latest runs. An input list and the current state of its paths give the key of a result.

#include <functional>

#include "command.hpp"

namespace t4p::cache {

struct CacheSettings {
  std::string directory;
  std::string records_directory;  // For one step: the statistics and the memoized file hashes.
  std::string compiler_identity;
  int shared_cache_port = 0;  // 0: there is no shared cache.
  std::string distcc;         // Empty: there are no workers.
};

void count_event(const CacheSettings& settings, char event);

// `command` must be cacheable. Calls `acquire_job_slot` before it compiles locally. Returns a wait status.
int run_cached_compile(const CompileCommand& command, const CacheSettings& settings,
                       const std::function<void()>& acquire_job_slot);

}  // namespace t4p::cache
