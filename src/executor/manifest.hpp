#pragma once

// The JSON files beside the wheels. They are published, so they hold no secret, no value of --set and no path
// of this machine.

#include "t4p/executor/runner.hpp"

namespace t4p::executor {

// How an artifact was built and tested. It holds no time, so that builds repeat.
std::string make_manifest(const RunState& state, const planner::Delivery& delivery,
                          const report::Artifact& artifact);

// The hash of the manifest's wheel; nullopt unless t4p wrote this file.
std::optional<std::string> read_manifest_hash(const fs::path& file);

// The times of the steps.
std::string make_timeline(const RunState& state);
bool is_timeline(const fs::path& file);

}  // namespace t4p::executor
