#include "wheelhouse_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "t4p/util/time.hpp"

namespace t4p::cli {

struct SummaryRow {
  std::string id, name, version, origin, url;
  std::string status;  // delivered, build-only, failed or blocked.
  double seconds = 0;
  Strings notes;
  std::string cause, hint, next_command;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SummaryRow, id, name, version, origin, url, status, seconds, notes, cause,
                                   hint, next_command)

namespace {

std::vector<SummaryRow> make_summary_rows(const resolver::Resolution& resolution,
                                          const PackageFailures& failures, const report::RunReport& report,
                                          const std::string& profile) {
  const StringMap blocked = resolution.find_blocked_packages(list_failed_ids(failures));
  std::map<std::string, double> seconds;
  for (const auto& step : report.steps) seconds[step.id.substr(0, step.id.find('/'))] += step.seconds;
  std::vector<SummaryRow> rows;
  for (const auto& package : resolution.packages) {
    SummaryRow& row = rows.emplace_back(package.id, package.name, package.version, package.origin,
                                        package.url, package.is_delivered ? "delivered" : "build-only",
                                        seconds[package.id], package.notes);
    if (blocked.contains(package.id)) {
      row.status = "blocked";
      row.cause = "it needs " + blocked.at(package.id) + ", which failed";
    } else if (const auto found = failures.find(package.id); found != failures.end()) {
      const PackageFailure& failure = found->second;
      row.status = "failed";
      row.cause = failure.message;
      row.hint = failure.hint;
      if (!failure.step.empty())
        row.next_command = fmt::format("t4p {} {} --profile {}",
                                       contains(Strings{"run", "test"}, failure.kind) ? "shell" : "logs",
                                       shell_quote(failure.step), shell_quote(profile));
    }
  }
  std::ranges::sort(rows, {}, &SummaryRow::id);
  return rows;
}

void print_summary_rows(const std::vector<SummaryRow>& rows) {
  size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.name.size() + row.version.size() + 1);
  fmt::print(stderr, "\n");
  for (const auto& row : rows) {
    if (row.status == "build-only" && row.origin == "wheel") continue;
    fmt::print(stderr, "{:<{}}  {:<11}  {}\n", row.name + " " + row.version, width, row.origin,
               trim(fmt::format("{:<10}  {}", row.status,
                                row.status == "blocked" ? row.cause
                                : row.seconds > 0       ? format_duration(row.seconds)
                                                        : "")));
    for (const auto& note : row.notes) fmt::print(stderr, "    {}\n", note);
  }
  for (const auto& row : rows) {
    if (row.status != "failed") continue;
    fmt::print(stderr, "\n{}",
               Error(ExitCode::step_failed,
                     row.next_command.empty() ? row.name + ": " + row.cause : row.cause, row.hint)
                   .render());
    if (!row.next_command.empty()) fmt::print(stderr, "next: {}\n", row.next_command);
  }
}

}  // namespace

std::set<std::string> list_failed_ids(const PackageFailures& failures) {
  return {std::from_range, std::views::keys(failures)};
}

void print_wheelhouse_summary(const resolver::Resolution& resolution, const PackageFailures& failures,
                              const report::RunReport& report, const std::string& profile, bool json) {
  const auto rows = make_summary_rows(resolution, failures, report, profile);
  print_summary_rows(rows);
  if (json) {
    nlohmann::json value = to_json_value(report);
    value["packages"] = rows;
    return print_json(value);
  }
  const auto count_rows = [&](const char* status) {
    return std::ranges::count(rows, status, &SummaryRow::status);
  };
  if (!failures.empty())
    fmt::print(stderr, "\n{} package(s) passed, {} failed and {} are blocked.\n", count_rows("delivered"),
               count_rows("failed"), count_rows("blocked"));
  if (std::ranges::any_of(rows, [](const auto& row) { return !row.next_command.empty(); }))
    fmt::print(stderr, "`t4p new recipe --from-build NAME` starts a recipe that changes how one is built.\n");
  for (const auto& artifact : report.artifacts) fmt::print("{}\n", artifact.path);
  if (failures.empty() && !report.artifacts.empty() && !report.install.empty())
    fmt::print("\nOn the board, in a directory with the wheels and their requirements.txt:\n  {}\n",
               join(report.install, "\n  "));
}

}  // namespace t4p::cli
