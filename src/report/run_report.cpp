#include "t4p/report/run_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

namespace t4p {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramTime, name, emulated, cpu_seconds)
}  // namespace t4p

namespace t4p::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepReport, id, status, start, seconds, cpu_seconds, key, log, note,
                                   programs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Artifact, path, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunReport, profile, profile_file, recipe_files, started, lock,
                                                steps, artifacts, install, wheelhouse)

nlohmann::json to_json_value(const RunReport& report) {
  return report;
}

RunReport parse_report(const nlohmann::json& json) {
  return json.get<RunReport>();
}

void ReportWriter::save(const store::Store& store, const RunReport& report) {
  const auto dump = [](const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  step_texts_.resize(report.steps.size());
  for (auto&& [step, entry] : std::views::zip(report.steps, step_texts_)) {
    // A step's other fields change only together with one of these.
    const auto version = std::tie(step.status, step.key, step.seconds);
    if (entry.first != version) entry = {version, dump(step)};
  }
  std::string steps;
  for (const auto& text : std::views::values(step_texts_))
    steps.append(steps.empty() ? "" : ",").append(text);
  std::string text = dump(RunReport{report.profile,
                                    report.profile_file,
                                    report.recipe_files,
                                    report.started,
                                    report.lock,
                                    {},
                                    report.artifacts,
                                    report.install,
                                    report.wheelhouse});
  constexpr std::string_view steps_start = R"("steps":[)";
  text.insert(text.find(steps_start) + steps_start.size(), steps);
  write_file(store.ensure_directory("runs") / (report.profile + ".json"), text);
}

std::vector<RunReport> load_reports(const store::Store& store) {
  std::vector<RunReport> reports;
  for (const auto& file : list_directory(store.path() / "runs")) {
    if (file.extension() != ".json") continue;
    try {
      reports.push_back(parse_report(nlohmann::json::parse(read_file(file))));
      // The store may have been moved or imported since.
      for (auto& step : reports.back().steps) {
        if (!step.log.empty()) step.log = store.path() / "logs" / fs::path(step.log).filename();
      }
    } catch (const nlohmann::json::exception&) {
      continue;  // Damaged; the profile's next run replaces it.
    }
  }
  std::ranges::sort(reports, std::greater{}, &RunReport::started);
  return reports;
}

}  // namespace t4p::report
