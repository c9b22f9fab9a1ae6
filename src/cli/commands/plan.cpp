#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "../session.hpp"
#include "../wheelhouse.hpp"
#include "t4p/report/history.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::cli {
namespace {

// What keeps a step from following its upstream.
std::string describe_pin(const planner::Step& step, const report::StepReport& status) {
  return step.locked ? "the lock file" : status.is_pinned ? "the store, until --refresh" : "";
}

std::string explain_why_step_runs(const executor::RunState& state, const report::History& history,
                                  size_t index) {
  const report::StepReport& status = state.report.steps[index];
  if (status.status != "pending") return {};
  const auto previous = history.find(status.id);
  if (previous != history.end() && previous->second.key == status.key && !status.key.empty() &&
      previous->second.parts != status.parts)
    return "it failed or was interrupted last time";
  if (previous == history.end() || previous->second.parts.empty()) return "it has not run for this profile";
  if (!status.key.empty()) {
    const std::string changes = report::describe_changes(previous->second, status);
    return !changes.empty()                                       ? changes
           : state.options.refresh && state.plan.steps[index].pin ? "--refresh asks for it"
                                                                  : "the store no longer has its result";
  }
  auto awaited = state.plan.nodes[index].dependencies;
  std::erase_if(awaited, [&](auto dependency) { return state.checkpoints[dependency].has_value(); });
  return fmt::format("only if {}{} comes out different", state.plan.steps[awaited.back()].id,
                     awaited.size() > 1 ? " or an earlier step" : "");
}

void print_step(const planner::Step& step, const report::StepReport& status, const std::string& why) {
  const steps::Description description = steps::describe(step.action);
  fmt::print("{:<8} {}: {}{}\n", status.status, step.id, redact(step.summary),
             status.note.empty() ? "" : " (" + status.note + ")");
  const auto print_lines = [](const char* label, const std::string& text) {
    for (const auto& line : split(text, '\n'))
      fmt::print("{:11}{:<9}{}\n", "", std::exchange(label, ""), line);
  };
  Strings assignments;
  for (const auto& [name, value] : description.env) assignments.push_back(name + "=" + shell_quote(value));
  print_lines("why", why);
  print_lines("variant", join(step.variants, ", "));
  print_lines("from", join(description.sources, "\n"));
  if (const std::string pin = describe_pin(step, status); !pin.empty()) print_lines("pinned", "by " + pin);
  print_lines("packages", join(description.packages, " "));
  print_lines("env", join(assignments, " "));
  for (const auto& command : description.commands) print_lines("run", command);
}

}  // namespace

ExitCode run_plan_command(const BuildOptions& options) {
  BuildSession session =
      is_wheelhouse(options.project)
          ? BuildSession(load_wheelhouse_project(options.project), options.project, planner::plan_build)
          : BuildSession(options.project);
  session.runner.load_cached_results();
  const executor::RunState& state = session.runner.state();
  const report::History history = report::load_history(session.store, session.project.profile.name);
  const std::string swap = executor::decide_swap(state).summary;
  if (!options.json) {
    fmt::print("{:<8} {}\n", "swap", swap);
    for (const auto& [index, step] : std::views::enumerate(state.plan.steps))
      print_step(step, state.report.steps[index],
                 history.empty() ? "" : explain_why_step_runs(state, history, index));
    return ExitCode::ok;
  }
  nlohmann::json json = to_json_value(state.report);
  for (const auto& [index, step] : std::views::enumerate(state.plan.steps)) {
    const steps::Description description = steps::describe(step.action);
    nlohmann::json& entry = json["steps"][index];
    entry["summary"] = redact(step.summary);
    entry["variants"] = step.variants;
    entry["why"] = explain_why_step_runs(state, history, index);
    entry["pinned_by"] = describe_pin(step, state.report.steps[index]);
    entry["sources"] = description.sources;
    entry["packages"] = description.packages;
    entry["commands"] = description.commands;
    entry["directory"] = description.directory;
    entry["env"] = description.env;
  }
  json["swap"] = swap;
  json.erase("started");
  json.erase("lock");
  print_json(json);
  return ExitCode::ok;
}

}  // namespace t4p::cli
