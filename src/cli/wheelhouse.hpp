#pragma once

// The commands' path for requirements: resolve, build, learn from the build, and repeat until nothing
// changes.

#include "commands.hpp"

namespace t4p::cli {

// Whether the options name anything but recipes.
bool is_wheelhouse(const ProjectOptions& options);

// All three build, since only a build shows all that a source needs.
enum class WheelhouseGoal { deliver, fetch, lock };
ExitCode build_wheelhouse(const BuildOptions& options, WheelhouseGoal goal);

// Resolves the requirements unless the store has, and builds nothing.
config::Project load_wheelhouse_project(const ProjectOptions& options);

// That of an earlier run, by its report's `wheelhouse`.
config::Project load_stored_wheelhouse_project(const ProjectOptions& options, const std::string& pin_name);

}  // namespace t4p::cli
