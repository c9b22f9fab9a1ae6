#pragma once

#include "t4p/fetch/fetch.hpp"
#include "t4p/sandbox/namespaces.hpp"
#include "t4p/steps/actions.hpp"
#include "t4p/steps/results.hpp"
#include "t4p/toolchain/compiler_cache.hpp"

namespace t4p::steps {

// The environment of one attempt at one step.
struct StepContext {
  std::string id;
  std::map<graph::StepIndex, Checkpoint> inputs;  // Only the action's dependencies.
  const store::Store& store;
  store::StepDirectory staging;  // Becomes the checkpoint.
  fs::path scratch;
  fs::path bytecode_cache;  // Shared by the steps of one run. No code of a package may run with it.
  OutputSink log;
  toolchain::CompilerCacheConfig compiler_cache;
  std::string recipe_scope;  // Names the persistent directories that only this step's recipe may write.
  int lock = -1;             // The step's. A sandbox keeps it until its last process has ended.
  bool offline = false;
  bool allows_native_python = false;  // In place of the target's, for the build back end and pip.

  std::string pinned_answer;    // For a step that follows upstream; empty if it has to ask.
  std::string previous_answer;  // To an earlier form of the request. What still fits it stays pinned.
  bool is_locked = false;       // The answer is a lock file's.
  // Copies into `staging` a checkpoint that was made from that answer, if the store has one.
  std::function<std::optional<StepResult>()> restore_pinned_checkpoint = [] { return std::nullopt; };

  bool interactive = false;  // Opens a shell in place of the action's commands.
  fs::path failed_layer;     // For that shell: what the step's last attempt wrote.
  fs::path shell_tools;      // For that shell: a layer of host programs, below all others.

  const Checkpoint& get(Dependency dependency) const { return inputs.at(dependency.index); }
  fetch::Fetcher get_fetcher() const { return {store.ensure_directory("downloads"), offline, log}; }
};

// The audit or a test has failed for these artifacts.
struct RejectedError : Error {
  RejectedError(const std::string& message, std::vector<fs::path> rejected_artifacts, int exit_code = 0)
      : Error(ExitCode::wheel_rejected, message),
        artifacts(std::move(rejected_artifacts)),
        test_exit_code(exit_code) {}
  std::vector<fs::path> artifacts;
  int test_exit_code;
};

// The action has to run again without `allows_native_python`.
struct NeedsTargetPython {
  std::string reason;

  std::string describe() const {
    return "t4p: starting again with the emulated Python, because " + reason + "\n";
  }
};

StepResult execute(const Action& action, const StepContext& context);

// Opens a shell where the action runs. Its changes go to the staging directory.
void open_shell(const Action& action, const StepContext& context);

// The part of an InstallPackages step's pin request that only its inputs' results determine.
std::string describe_install_request(const InstallPackages& action, const StepContext& context);
// The sorted names that such a step asks its package manager for.
Strings list_requested_packages(const InstallPackages& action, const StepContext& context);

// Copies a checkpoint's files into the staging directory. Returns false if it is absent or damaged.
bool copy_checkpoint(const std::string& key, const StepContext& context);

// All layers of `root`, from the bottom up.
Dependencies list_layers(const Root& root);
// Mounts these layers read-only, for t4p itself to read.
sandbox::Overlay mount_layers(const Dependencies& layers, const StepContext& context);

toolchain::NativeTools get_native_tools(const Checkpoint& checkpoint);

}  // namespace t4p::steps
