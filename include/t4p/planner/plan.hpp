#pragma once

// A plan is a build's graph of steps. Making one starts no process and uses no network.

#include "t4p/fetch/fetch.hpp"
#include "t4p/graph/scheduler.hpp"
#include "t4p/steps/actions.hpp"
#include "t4p/store/lock_file.hpp"

namespace t4p::planner {

using graph::StepIndex;

// What a step asks of its upstream. It holds no compiler flag, no credential and no other source, so that
// none of those moves the pin.
struct PinRequest {
  enum class Kind { index, commit, pypi, image, pip, packages };
  Kind kind;
  std::string text;           // Its name in the store.
  std::string lock_name;      // Its name in a lock file.
  std::string locked_answer;  // From the lock file, under --locked.
  std::string fallback_text;  // For pip: names the step's latest answer, whatever its requirements were.
};

struct Step {
  std::string id;
  std::string summary;
  steps::Action action;
  const config::Recipe* recipe = nullptr;  // For scheduling and reports; `action` never reads it.
  Strings variants;                        // Those of its recipe that share it.
  std::optional<PinRequest> pin;
  bool locked = false;  // The lock file decides its result.
  bool always_runs = false;
};

// The artifacts of `audit` go to the output directory when `test` has passed.
struct Delivery {
  const config::Recipe* recipe;
  StepIndex bundle, audit, test;
};

// Points into the project, which has to outlive it.
struct Plan {
  std::vector<Step> steps;
  std::vector<graph::Node> nodes;  // One for each step.
  std::vector<Delivery> deliveries;
};

struct PlanOptions {
  bool accel = true;
  bool manylinux = false;
  bool has_workers = false;
  std::string host_machine;
  std::string host_architecture;
  fetch::Exclusions exclusions;
  std::optional<store::LockFile> lock_file;
  std::string snapshot;  // Replaces the lock file's snapshot archives, unless it is empty.
};

Plan plan_build(const config::Project& project, const PlanOptions& options);

// For a project that was resolved from requirements. `tests_whole_set` adds the test of all wheels together.
Plan plan_wheelhouse(const config::Project& project, const PlanOptions& options, bool tests_whole_set);

// Only the steps that need the network, and their dependencies. It reads each recipe's run-time requirements
// from its source, and builds the recipes where that is impossible or that are in `recipes_to_build`.
Plan plan_fetch(const config::Project& project, const PlanOptions& options, const Strings& recipes_to_build);

// Only the steps that fetch the recipes' sources.
Plan plan_sources(const config::Project& project, const PlanOptions& options);

// Installs and tests wheels from anywhere. The project's last recipe, if there is one, supplies the tests.
Plan plan_test(const config::Project& project, const PlanOptions& options,
               const std::vector<fs::path>& wheels, const Strings& packages);

// Ends in the root of a board that has these packages. A name that starts with '?' is installed if it exists.
Plan plan_board_root(const config::Project& project, const PlanOptions& options, const Strings& packages);

// The index of the target's packages, and then that of Debian's sources. For a bootstrapped root.
Plan plan_indexes(const config::Project& project, const PlanOptions& options);

// Ends in a layer with an editor, a pager and a debugger that run on the host.
Plan plan_shell_tools(const config::Project& project, const PlanOptions& options);

// Ends in the native tools.
Plan plan_native_tools(const config::Project& project, const PlanOptions& options);

// Disables all steps but those that `is_goal` selects and their dependencies, and all deliveries.
void keep_steps(Plan& plan, const std::function<bool(StepIndex)>& is_goal);

// What every root's steps take from this installation: t4p's helpers and version, and qemu.
steps::ExternalInputs list_root_tools(const Target& target, const std::string& host_machine);

}  // namespace t4p::planner
