#include "t4p/executor/runner.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <span>

#include "debug_shell.hpp"
#include "step_executor.hpp"
#include "t4p/report/history.hpp"
#include "t4p/util/time.hpp"

namespace t4p::executor {
namespace {

// Reports all errors but the one with the highest exit code, and throws that.
[[noreturn]] void throw_most_severe(const std::vector<std::exception_ptr>& errors) {
  std::vector<Error> failures;
  for (const auto& error : errors) {
    try {
      std::rethrow_exception(error);
    } catch (const Error& failure) {
      failures.push_back(failure);
    } catch (...) {
      for (const auto& failure : failures) spdlog::error("{}", trim(failure.render()));
      throw;
    }
  }
  std::ranges::stable_sort(failures, {}, &Error::code);
  for (const auto& failure : std::span(failures).first(failures.size() - 1))
    spdlog::error("{}", trim(failure.render()));
  throw Error(failures.back());
}

}  // namespace

Runner::Runner(const config::Project& project, const planner::Plan& plan, const store::Store& store,
               RunOptions options)
    : state_{project,
             plan,
             store,
             std::move(options),
             {.profile = project.profile.name,
              .profile_file = project.profile.file,
              .started = get_timestamp(),
              .wheelhouse = project.wheelhouse},
             steps::Checkpoints(plan.steps.size())},
      executor_(std::make_unique<StepExecutor>(state_)) {
  for (const auto& recipe : project.recipes) state_.report.recipe_files.push_back(recipe.file);
  state_.report.steps.reserve(plan.steps.size());
  for (const auto& [step, node] : std::views::zip(plan.steps, plan.nodes))
    state_.report.steps.push_back({step.id, node.enabled ? "pending" : "skipped"});
}

Runner::~Runner() = default;

void Runner::load_cached_results() {
  for (const auto& [index, node] : std::views::enumerate(state_.plan.nodes)) {
    if (node.enabled && std::ranges::all_of(node.dependencies, [&](auto dependency) {
          return state_.checkpoints[dependency].has_value();
        }))
      executor_->load_checkpoint(index, false);
  }
}

void Runner::run() {
  state_.store.require_valid();
  host::Swap::remove_abandoned(state_.store.path() / "swap");
  const auto record_run = [&] {
    executor_->sync_checkpoints();

    if (executor_->has_resources()) executor_->get_publisher().publish_timeline();
    executor_->get_publisher().update_indexes();
    executor_->save_report();
    report::add_to_history(state_.store, state_.report);
  };
  for (;;) {
    const auto errors = graph::run_graph(state_.plan.nodes, *executor_, state_.options.keep_going);
    if (errors.empty() || (!state_.options.throws_step_errors && errors.size() == state_.errors.size()))
      break;
    try {
      throw_most_severe(errors);
    } catch (const DamagedCheckpoint&) {
      executor_->reset();
    } catch (...) {
      if (executor_->has_resources() && !is_disk_full(state_.store)) record_run();
      throw;
    }
  }
  if (const auto& last = state_.checkpoints.back();
      last && std::holds_alternative<steps::TestResult>(last->result.data))
    state_.report.install = last->get<steps::TestResult>().install_commands;
  if (!state_.plan.deliveries.empty() || executor_->has_resources()) record_run();
}

void Runner::run_until_intact(const std::vector<graph::StepIndex>& steps) {
  for (;;) {
    run();
    executor_->get_resources();
    try {
      for (const auto step : steps) executor_->require_intact(step);
      return;
    } catch (const DamagedCheckpoint&) {
      executor_->reset();
    }
  }
}

bool Runner::open_shell(graph::StepIndex step, const fs::path& patch, const fs::path& tools) {
  run_until_intact(state_.plan.nodes[step].dependencies);
  executor_->load_checkpoint(step, false);
  steps::StepContext context = executor_->make_context(step);
  context.shell_tools = tools;
  return run_debug_shell(state_.plan, step, state_.report.steps[step].key, std::move(context), patch);
}

const steps::Checkpoint& Runner::get_verified_last_checkpoint() {
  run_until_intact({state_.plan.steps.size() - 1});
  return state_.checkpoints.back().value();
}

std::unique_ptr<sandbox::Overlay> Runner::mount_last_root() {
  const graph::StepIndex last = state_.plan.steps.size() - 1;
  std::vector<graph::StepIndex> indexes = state_.plan.nodes[last].dependencies;
  indexes.push_back(last);
  run_until_intact(indexes);
  steps::StepContext context = executor_->make_context(last);
  context.inputs[last] = state_.checkpoints[last].value();
  steps::Dependencies layers = steps::find_root(state_.plan.steps[last].action)->system;
  layers.push_back({last});
  // Not make_unique, which would have to move the mount.
  return std::unique_ptr<sandbox::Overlay>(new sandbox::Overlay(steps::mount_layers(layers, context)));
}

}  // namespace t4p::executor
