#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "../display.hpp"
#include "../session.hpp"
#include "../wheelhouse.hpp"

namespace t4p::cli {
namespace {

// A second pass builds the recipes whose run-time requirements could not be read from their source.
std::unique_ptr<BuildSession> fetch_all(ProjectOptions options, bool prints_results, bool json) {
  for (Strings recipes_to_build;;) {
    auto session =
        std::make_unique<BuildSession>(options, [&](const auto& project, const auto& plan_options) {
          return planner::plan_fetch(project, plan_options, recipes_to_build);
        });
    const executor::RunState& state = session->runner.state();
    const size_t known_count = recipes_to_build.size();
    try {
      const ProgressDisplayGuard display(state.report);
      session->runner.run();
    } catch (...) {
      if (prints_results && json) print_json(to_json_value(state.report));
      throw;
    }
    for (const auto& [step, checkpoint] : std::views::zip(state.plan.steps, state.checkpoints)) {
      if (!checkpoint || !std::holds_alternative<steps::ReadRequirements>(step.action) ||
          checkpoint->get<steps::BundleResult>().requirements_known)
        continue;
      spdlog::info("building {}, since only its wheel tells what it needs at run time", step.recipe->name);
      recipes_to_build.push_back(step.recipe->name);
    }
    if (recipes_to_build.size() == known_count) {
      if (prints_results) print_report(state.report, json);
      return session;
    }
    options.run.refresh = false;
    options.run.workers.clear();  // Their relay cannot start inside the user namespace.
    if (options.run.cache && options.run.cache->directory.empty()) options.run.cache.reset();
  }
}

}  // namespace

ExitCode run_build_command(const BuildOptions& options) {
  if (is_wheelhouse(options.project)) return build_wheelhouse(options, WheelhouseGoal::deliver);
  BuildSession session(options.project);
  run_and_print(session.runner, options.json);
  if (session.project.recipes.empty())
    fmt::print(stderr,
               "The profile lists no recipes, so only its root was made. Name one: t4p build RECIPE\n");
  return ExitCode::ok;
}

ExitCode run_fetch_command(const BuildOptions& options) {
  if (is_wheelhouse(options.project)) return build_wheelhouse(options, WheelhouseGoal::fetch);
  fetch_all(options.project, true, options.json);
  return ExitCode::ok;
}

ExitCode run_lock_command(const BuildOptions& options) {
  if (options.project.locked)
    throw Error(ExitCode::bad_input, "`lock` writes the lock file, so it takes no --locked");
  if (is_wheelhouse(options.project)) return build_wheelhouse(options, WheelhouseGoal::lock);
  ProjectOptions unrefreshed = options.project;
  unrefreshed.run.refresh = false;
  BuildSession built(unrefreshed);
  const fs::path file = get_lock_file(options.project, built.project.profile);
  const store::LockFile previous = read_lock_file_to_replace(file);
  const auto fetched = fetch_all(options.project, false, false);
  // A finished build knows exactly which run-time packages its wheels need.
  built.runner.load_cached_results();
  store::LockFile pins =
      executor::collect_pins({&fetched->runner.state(), &built.runner.state()}, options.project.snapshot);
  pins.merge(previous);
  pins.write(file);
  if (options.json) print_json({{"path", file.string()}});
  if (!options.json) fmt::print("{}\n", file.string());
  return ExitCode::ok;
}

}  // namespace t4p::cli
