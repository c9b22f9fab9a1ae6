#pragma once

#include <memory>

#include "t4p/planner/plan.hpp"
#include "t4p/report/run_report.hpp"
#include "t4p/steps/execute.hpp"

namespace t4p::executor {

struct RunOptions {
  fs::path output_directory = "dist";
  int jobs = 0;  // 0: by cores and memory.
  bool offline = false;
  bool refresh = false;
  bool keep_going = false;
  bool throws_step_errors = true;  // Otherwise they are only in RunState::errors.
  std::optional<toolchain::SharedCache> cache;
  std::vector<toolchain::Worker> workers;
  bool saves_report = true;  // For `status`, `logs` and `shell`.
  // Called as steps start and end. While a step runs, t4p is in its namespaces and has threads.
  std::function<void(const report::RunReport&)> on_change;
};

// One run of a plan. Only the scheduler's thread changes it.
struct RunState {
  const config::Project& project;
  const planner::Plan& plan;
  const store::Store& store;
  RunOptions options;
  report::RunReport report;
  steps::Checkpoints checkpoints;            // Of the steps that are done.
  std::map<graph::StepIndex, Error> errors;  // Of those that failed.
};

// The swap that a run adds before its first step, or why it adds none.
struct SwapDecision {
  uint64_t bytes = 0;  // What the profile asks for beyond this machine's memory.
  std::string summary;
};
SwapDecision decide_swap(const RunState& state);

class StepExecutor;

class Runner {
 public:
  Runner(const config::Project& project, const planner::Plan& plan, const store::Store& store,
         RunOptions options);
  ~Runner();

  // Fills the state with what the store has, and changes nothing there.
  void load_cached_results();

  // Runs every step that has no checkpoint, and publishes each recipe's artifacts when they have passed. If
  // it throws, the report shows how far it got.
  void run();

  // Runs the plan, and mounts the root that its last step leaves. The runner has to outlive the mount.
  std::unique_ptr<sandbox::Overlay> mount_last_root();
  // Runs the plan, and returns its last step's checkpoint, checked for damage.
  const steps::Checkpoint& get_verified_last_checkpoint();

  // Runs the plan, and opens a shell where `step` would run. Edits of the source go into `patch`, and into no
  // checkpoint. Returns whether there were any.
  // `tools` is the layer of planner::plan_shell_tools, or empty.
  bool open_shell(graph::StepIndex step, const fs::path& patch, const fs::path& tools);

  const RunState& state() const { return state_; }

 private:
  void run_until_intact(const std::vector<graph::StepIndex>& steps);

  RunState state_;
  std::unique_ptr<StepExecutor> executor_;
};

// The pins behind these runs' checkpoints. `snapshot` replaces the usual snapshot archive unless it is empty.
store::LockFile collect_pins(const std::vector<const RunState*>& runs, const std::string& snapshot);

}  // namespace t4p::executor
