#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <thread>

#include "../session.hpp"
#include "t4p/report/history.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::cli {
namespace {

using report::RunReport;
using report::StepReport;

[[noreturn]] void throw_no_logs() {
  throw Error(ExitCode::bad_input, "there are no logs yet", "`t4p build` writes them");
}

// The step that failed in the latest run, or else its last one.
StepReport select_default_step(const std::vector<RunReport>& reports) {
  for (const auto& report : reports) {
    const bool has_failure = std::ranges::contains(report.steps, "failed", &StepReport::status);
    for (const auto& step : std::views::reverse(report.steps)) {
      if (!step.log.empty() && (!has_failure || step.status == "failed")) return step;
    }
  }
  throw_no_logs();
}

// A report has only its own run's steps, and the history only those of runs that have ended.
StepReport find_latest_step(const store::Store& store, const std::vector<RunReport>& reports,
                            const std::string& id) {
  std::map<std::string, StepReport> steps_by_time;
  Strings known_ids;
  const auto add = [&](const std::string& started, const StepReport& step) {
    if (step.log.empty() || !fs::exists(step.log)) return;
    known_ids.push_back(step.id);
    if (step.id == id) steps_by_time.try_emplace(started, step);
  };
  for (const auto& report : reports) {
    for (const auto& step : report.steps) add(report.started, step);
    for (const auto& [step_id, entry] : report::load_history(store, report.profile))
      add(entry.started,
          {.id = step_id, .key = entry.key, .log = store.path() / "logs" / (entry.key + ".log")});
  }
  if (!steps_by_time.empty()) return steps_by_time.rbegin()->second;
  if (known_ids.empty()) throw_no_logs();
  throw Error(ExitCode::bad_input, "no step '" + id + "' has a log", suggest(id, sorted_unique(known_ids)));
}

void wait_for_output() {
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  throw_if_stopped();
}

void print_log(const store::Store& store, const StepReport& step, bool follow) {
  const Fd file = open_file(step.log, O_RDONLY);
  std::array<char, 1 << 16> buffer;
  for (bool is_running = true; is_running;) {
    is_running = follow && store.is_locked(step.key);
    for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;)
      write_all(STDOUT_FILENO, {buffer.data(), static_cast<size_t>(size)});
    if (is_running) wait_for_output();
  }
}

}  // namespace

ExitCode run_logs_command(const LogsOptions& options) {
  const auto store = open_store();
  auto reports = load_profile_reports(store, options.profile);
  StepReport step =
      options.step.empty() ? select_default_step(reports) : find_latest_step(store, reports, options.step);
  if (!options.follow || !options.step.empty()) {
    print_log(store, step, options.follow);
    return ExitCode::ok;
  }
  for (std::set<std::string> printed_keys;; wait_for_output()) {
    if (printed_keys.insert(step.key).second) {
      fmt::print(stderr, "==> {}\n", step.id);
      print_log(store, step, true);
    }
    reports = load_profile_reports(store, options.profile);
    if (reports.empty() || !store.is_locked(reports.front().lock)) return ExitCode::ok;
    for (const auto& next : reports.front().steps) {
      if (next.status == "running" && !printed_keys.contains(next.key) && fs::exists(next.log)) step = next;
    }
  }
}

}  // namespace t4p::cli
