#pragma once

#include "t4p/steps/execute.hpp"

namespace t4p::steps {

// Installs rustc and cargo for the release's host, and the standard libraries of its host and target, below
// `root`.
void install_rust_release(const RustRelease& release, const fs::path& root, const StepContext& context);

}  // namespace t4p::steps
