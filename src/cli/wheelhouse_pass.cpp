#include "wheelhouse_pass.hpp"

#include <csignal>
#include <nlohmann/json.hpp>
#include <ranges>

#include "child_process.hpp"
#include "display.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackageFailure, step, kind, log, code, message, hint)

namespace {

// Only the metadata and the failure, so that a run with nothing to do gives the same text.
nlohmann::json describe_outcomes(const executor::RunState& state, PackageFailures& failures) {
  nlohmann::json outcomes = nlohmann::json::object();
  for (const auto& [index, step] : std::views::enumerate(state.plan.steps)) {
    const auto& checkpoint = state.checkpoints[index];
    const std::string& log = state.report.steps[index].log;
    const std::string id = step.recipe != nullptr ? step.recipe->name : "";
    if (const auto error = state.errors.find(index); error != state.errors.end()) {
      const Error& cause = error->second;
      failures.try_emplace(id, step.id, steps::get_kind(step.action), log, std::to_underlying(cause.code),
                           redact(cause.what()), cause.hint);
      outcomes[id]["failure"] = failures.at(id);
    }
    if (!checkpoint) continue;
    if (std::holds_alternative<steps::RunCommand>(step.action)) outcomes[id]["build_log"] = log;
    const auto* bundle = std::get_if<steps::BundleResult>(&checkpoint->result.data);
    if (bundle == nullptr || bundle->metadata.size() != 1) continue;
    const wheel::Metadata& metadata = bundle->metadata.front();
    outcomes[id]["metadata"] = {{"name", metadata.name},
                                {"version", metadata.version},
                                {"requires_python", metadata.requires_python},
                                {"requires_dist", metadata.requires_dist}};
  }
  return outcomes;
}

std::string dump_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

PassResult run_pass(const config::Project& project, const ProjectOptions& options,
                    const BuildSession::PlanFactory& make_plan,
                    const std::function<void(const executor::RunState&)>& on_success) {
  ProjectOptions pass_options = options;
  pass_options.run.keep_going = true;
  pass_options.run.throws_step_errors = false;
  const TempDirectory directory;
  const fs::path file = directory.path() / "result";
  const int exit_code = run_in_child_process([&] {
    nlohmann::json result;
    PackageFailures failures;
    try {
      BuildSession session(project, pass_options, make_plan);
      const executor::RunState& state = session.runner.state();
      const ProgressDisplayGuard display(state.report);
      session.runner.run();
      result = {{"report", to_json_value(state.report)},
                {"outcomes", dump_json(describe_outcomes(state, failures))}};
      if (failures.empty() && on_success) on_success(state);
    } catch (const Error& error) {
      result = {{"location", {error.location.file.string(), error.location.line, error.location.column}}};
      failures = {
          {"", {.code = std::to_underlying(error.code), .message = error.what(), .hint = error.hint}}};
    } catch (const Interrupted& stop) {
      return 128 + stop.signal;
    }
    result["failures"] = failures;
    write_file(file, dump_json(result));
    return 0;
  });
  throw_if_stopped();
  if (exit_code != 0)
    throw Error(ExitCode::step_failed,
                "the build's process ended with exit code " + std::to_string(exit_code));

  const auto json = nlohmann::json::parse(read_file(file));
  PassResult result{.outcomes = json.value("outcomes", "{}"),
                    .failures = json["failures"].get<PackageFailures>()};
  if (const auto shared = result.failures.extract(""))
    result.error.emplace(static_cast<ExitCode>(shared.mapped().code), shared.mapped().message,
                         shared.mapped().hint);
  if (json.contains("location")) {
    const auto [name, line, column] = json["location"].get<std::tuple<std::string, int, int>>();
    result.error.value().location = {name, line, column};
    throw Error(*result.error);
  }
  result.report = report::parse_report(json["report"]);
  return result;
}

resolver::Indexes fetch_indexes(ProjectOptions options) {
  const config::Project project{config::load_profile(options.profile, parse_settings(options))};
  if (project.profile.imported) return {};
  options.run.saves_report = false;
  options.run.workers.clear();
  const PassResult result = run_pass(project, options, planner::plan_indexes);
  if (result.error) throw Error(*result.error);
  const store::Store store = open_store();
  const auto get_directory = [&](size_t index) {
    return store::CheckpointStore(store).get_directory(result.report.steps.at(index).key).out();
  };
  return {get_directory(0), get_directory(1)};
}

}  // namespace t4p::cli
