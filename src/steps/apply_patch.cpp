#include <fmt/core.h>

#include "handlers.hpp"
#include "t4p/util/hash.hpp"
#include "workspace.hpp"

namespace t4p::steps {

StepResult execute_action(const ApplyPatch& action, const StepContext& context) {
  constexpr int cannot_execute = 126;
  const fs::path file = get_local_file(action.patch, context);
  StepResult result{.data = PatchResult{sha256_file(file)}};
  if (action.unless) {
    const int exit_code =
        Workspace(action.root, context, {.env = action.env}).run_script(*action.unless, action.directory);
    if (exit_code >= cannot_execute) require_success(exit_code, "its `unless`");
    result.skipped = exit_code == 0;
    if (result.skipped) return result;
  }
  const fs::path mount_point = input_mount_point / action.name;
  Strings argv{"patch",
               "--batch",
               "--forward",
               "--no-backup-if-mismatch",
               fmt::format("--strip={}", action.strip),
               "--input=" + mount_point.string()};
  if (!action.target_file.empty()) append(argv, {"--", action.target_file});
  if (Workspace(action.root, context,
                {.upper = context.staging.layer(), .env = action.env, .binds = {{file, mount_point}}})
          .run(argv, action.directory) != 0)
    throw Error(ExitCode::step_failed, "the patch does not apply", {}, *action.location);
  return result;
}

}  // namespace t4p::steps
