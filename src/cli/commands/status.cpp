#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "../session.hpp"
#include "t4p/util/time.hpp"

namespace t4p::cli {
namespace {

using report::RunReport;
using report::StepReport;

std::string get_state(const RunReport& report) {
  const auto has = [&](const char* status) {
    return std::ranges::contains(report.steps, status, &StepReport::status);
  };
  return has("failed") ? "failed" : has("running") ? "running" : has("pending") ? "interrupted" : "done";
}

void print_cpu_use(const StepReport& step) {
  constexpr double min_share = 0.01;
  constexpr double min_seconds = 0.05;
  if (step.programs.empty()) return;
  double emulated = 0;
  for (const auto& program : step.programs) emulated += program.emulated ? program.cpu_seconds : 0;
  fmt::print("{:11}CPU: {} emulated, {} native\n", "", format_duration(emulated),
             format_duration(step.cpu_seconds - emulated));
  for (const auto& program : step.programs) {
    if (program.cpu_seconds < std::max(min_seconds, min_share * step.cpu_seconds)) break;
    fmt::print("{:>24}  {:<8}  {}\n", format_duration(program.cpu_seconds),
               program.emulated ? "emulated" : "native", program.name);
  }
}

}  // namespace

ExitCode run_status_command(const StatusOptions& options) {
  const auto reports = load_profile_reports(open_store(), options.profile);
  const RunReport report = reports.empty() ? RunReport{} : reports.front();
  if (options.json) {
    nlohmann::json json = to_json_value(report);
    json["state"] = reports.empty() ? "none" : get_state(report);
    print_json(json);
  } else if (reports.empty()) {
    fmt::print("Nothing has been built yet.\n");
  } else {
    fmt::print("{}: {}, started {}\n", report.profile, get_state(report), report.started);
    for (const auto& step : report.steps) {
      fmt::print("  {:<8} {:<32} {:>12}  {}\n", step.status, step.id,
                 step.seconds > 0 ? format_duration(step.seconds) : "", step.note);
      if (options.cpu) print_cpu_use(step);
    }
    for (const auto& artifact : report.artifacts) fmt::print("{}\n", artifact.path);
  }
  return ExitCode::ok;
}

}  // namespace t4p::cli
