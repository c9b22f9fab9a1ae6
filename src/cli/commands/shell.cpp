#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "../session.hpp"
#include "../wheelhouse.hpp"
#include "../wheelhouse_pass.hpp"

namespace t4p::cli {
namespace {

// Never a file that exists.
fs::path choose_patch_file(const ShellOptions& options, const std::string& step_id) {
  const fs::path requested =
      !options.patch.empty() ? options.patch : fs::path(split(step_id, '/').front() + ".patch");
  fs::path file = requested;
  for (int number = 2; fs::exists(fs::symlink_status(file)); ++number)
    file.replace_filename(
        fmt::format("{}-{}{}", requested.stem().string(), number, requested.extension().string()));
  return file;
}

graph::StepIndex find_step_with_root(const planner::Plan& plan, const std::string& id) {
  Strings ids;
  for (const auto& [index, step] : std::views::enumerate(plan.steps)) {
    const steps::Root* root = steps::find_root(step.action);
    if (root == nullptr || root->system.empty()) continue;
    if (step.id == id) return index;
    ids.push_back(step.id);
  }
  throw Error(ExitCode::bad_input, "no step '" + id + "' runs in a root", suggest(id, ids));
}

// Empty without a terminal, or if they cannot be fetched. No lock file pins them, since they shape no result.
fs::path fetch_shell_tools(ProjectOptions options) {
  if (isatty(STDIN_FILENO) == 0) return {};
  options.locked = false;
  const PassResult result = run_pass({config::load_profile(options.profile, parse_settings(options))},
                                     options, planner::plan_shell_tools);
  if (!result.error)
    return store::CheckpointStore(open_store()).get_directory(result.report.steps.back().key).layer();
  spdlog::warn("the shell has no editor, pager or debugger: {}", split(result.error->what(), '\n').front());
  return {};
}

}  // namespace

ExitCode run_shell_command(const ShellOptions& options) {
  const auto reports = load_profile_reports(open_store(), options.project.profile);
  std::string id = options.step;
  ProjectOptions project = options.project;
  project.run.saves_report = false;
  std::string wheelhouse;
  if (!reports.empty()) {
    const report::RunReport& last = reports.front();
    const auto failed = std::ranges::find(last.steps, "failed", &report::StepReport::status);
    if (id.empty() && failed != last.steps.end()) id = failed->id;
    project.profile = last.profile_file;
    if (std::ranges::contains(last.steps, id, &report::StepReport::id)) {
      project.recipes = last.recipe_files;
      wheelhouse = last.wheelhouse;
    }
  }
  if (id.empty()) throw Error(ExitCode::bad_input, "no step has failed", "name one: t4p shell RECIPE/STEP");
  if (project.profile.empty())
    throw Error(ExitCode::bad_input, "nothing has been built yet", "name a board with --profile");
  if (project.recipes.empty() && !id.starts_with("system/")) project.recipes = {id.substr(0, id.find('/'))};

  const fs::path tools = fetch_shell_tools(project);
  graph::StepIndex goal = 0;
  BuildSession session(
      wheelhouse.empty() ? load_project(project) : load_stored_wheelhouse_project(project, wheelhouse),
      project, [&](const auto& loaded_project, const auto& plan_options) {
        planner::Plan plan = planner::plan_build(loaded_project, plan_options);
        goal = find_step_with_root(plan, id);
        planner::keep_steps(
            plan, [&](auto index) { return std::ranges::contains(plan.nodes[goal].dependencies, index); });
        return plan;
      });
  const fs::path patch = choose_patch_file(options, id);
  if (session.runner.open_shell(goal, patch, tools)) {
    const config::Recipe& recipe = *session.plan.steps[goal].recipe;
    fmt::print(
        stderr,
        "Your edits of the source are in {0}. To keep them, add to the recipe's patches:\n  - file: {1}\n",
        patch.string(),
        fs::absolute(patch)
            .lexically_relative(recipe.amends ? fs::absolute("recipes") : recipe.file.parent_path())
            .string());
  }
  return ExitCode::ok;
}

}  // namespace t4p::cli
