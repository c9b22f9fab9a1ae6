#include "display.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <set>

#include "t4p/report/progress.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/time.hpp"
#include "terminal_view.hpp"

namespace t4p::cli {
namespace {

std::shared_ptr<TerminalView> terminal_view;

void print_group(const report::StepReport& step) {
  // A log is text, whatever commands for the runner it may seem to hold.
  std::random_device random_device;
  fmt::print(stderr,
             "::group::{1} {2}: the end of its log\n::stop-commands::t4p{0}\n{3}\n::t4p{0}::\n::endgroup::\n",
             fmt::format("{}{}", random_device(), random_device()), step.status, split(step.id, '\n').front(),
             join(report::read_log_tail(step.log), "\n"));
}

std::string escape_table_cell(const std::string& text) {
  std::string cell;
  for (const unsigned char character : text) {
    const bool plain = std::ispunct(character) == 0 && character >= ' ';
    cell += plain ? std::string(1, static_cast<char>(character))
                  : fmt::format("&#{};", static_cast<int>(character));
  }
  return cell;
}

void write_job_summary(const report::RunReport& report, const fs::path& file) {
  std::ofstream summary(file, std::ios::app);
  summary << "### t4p: " << escape_table_cell(report.profile)
          << "\n\n| Step | | Time | |\n|---|---|---|---|\n";
  for (const auto& step : report.steps) {
    summary << fmt::format("| {} | {} | {} | {} |\n", escape_table_cell(step.id), step.status,
                           step.seconds > 0 ? format_duration(step.seconds) : "",
                           escape_table_cell(redact(step.note)));
  }
  summary << "\n";
  for (const auto& artifact : report.artifacts) summary << "- " << escape_table_cell(artifact.path) << "\n";
}

}  // namespace

void start_display() {
  if (isatty(STDERR_FILENO) != 0 && !contains(Strings{"", "dumb"}, get_environment_variable("TERM"))) {
    terminal_view = std::make_shared<TerminalView>();
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("t4p", terminal_view));
    return;
  }
  spdlog::set_default_logger(spdlog::stderr_logger_mt("t4p"));
  spdlog::set_pattern("%T %v");
  spdlog::set_level(spdlog::level::debug);  // What the live view would show.
}

std::function<void(const report::RunReport&)> make_progress_observer(const store::Store& store,
                                                                     const std::string& profile) {
  if (terminal_view) {
    return [history = report::load_history(store, profile)](const report::RunReport& report) {
      terminal_view->show(report, history);
    };
  }
  if (get_environment_variable("GITHUB_ACTIONS") != "true") return {};
  return [shown = std::set<std::string>()](const report::RunReport& report) mutable {
    for (const auto& step : report.steps) {
      if ((step.status == "ran" || step.status == "failed") && shown.insert(step.id).second)
        print_group(step);
    }
  };
}

ProgressDisplayGuard::~ProgressDisplayGuard() {
  if (terminal_view) terminal_view->hide();
  if (const fs::path file = get_environment_variable("GITHUB_STEP_SUMMARY"); !file.empty())
    write_job_summary(report_, file);
}

}  // namespace t4p::cli
