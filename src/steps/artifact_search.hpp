#pragma once

#include "t4p/steps/execute.hpp"

namespace t4p::steps {

// The source directory as it was before the first command.
sandbox::Overlay mount_patched_source(const BundleArtifacts& action, const StepContext& context);

// The regular files that match `pattern` below the source directory, as paths in the root.
std::vector<fs::path> expand_pattern(const fs::path& mounted_root, const fs::path& pattern);

// The recipe's artifacts, as paths in the root. Of wheels, only those that its commands wrote.
std::vector<fs::path> find_artifacts(const BundleArtifacts& action, const StepContext& context,
                                     const fs::path& mounted_root);

}  // namespace t4p::steps
