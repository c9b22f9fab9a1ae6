#pragma once

#include "t4p/executor/runner.hpp"

namespace t4p::executor {

// Opens a shell where the step with this key would run, and writes edits of the source to `patch`. Returns
// whether there were any.
bool run_debug_shell(const planner::Plan& plan, graph::StepIndex index, const std::string& key,
                     steps::StepContext context, const fs::path& patch);

}  // namespace t4p::executor
