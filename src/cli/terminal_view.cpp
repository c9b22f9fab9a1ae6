#include "terminal_view.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "t4p/report/progress.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/time.hpp"

namespace t4p::cli {
namespace {

constexpr auto faint = "2";
constexpr auto cyan = "1;36";
constexpr auto yellow = "33";

}  // namespace

void TerminalView::show(const report::RunReport& report, const report::History& history) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, int> counts;
  for (const auto& step : report.steps) {
    ++counts[step.status];
    const auto usual = history.find(step.id);
    if (step.status != "running") running_.erase(step.id);
    if (step.status == "running")
      running_.try_emplace(step.id, Running{step.log, usual != history.end() ? usual->second.seconds : 0});
  }
  footer_ = fmt::format("{} done, {} from the store, {} to come", counts["ran"], counts["cached"],
                        counts["pending"]);
  // At once, since an error or a result may be printed next.
  if (running_.empty()) draw("");
  if (ticker_.joinable() || running_.empty()) return;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      const std::scoped_lock turn(mutex_);
      draw("");
    }
  });
}

void TerminalView::hide() {
  ticker_ = {};
  const std::scoped_lock lock(mutex_);
  running_.clear();
  draw("");
}

void TerminalView::sink_it_(const spdlog::details::log_msg& message) {
  const std::string text(message.payload.begin(), message.payload.end());
  draw((message.level >= spdlog::level::warn ? apply_style(yellow, text) : text) + "\n");
}

std::string TerminalView::apply_style(const char* code, const std::string& text) const {
  return use_color_ ? fmt::format("\033[{}m{}\033[0m", code, text) : text;
}

std::string TerminalView::format_heading(const std::string& id, const Running& step) const {
  constexpr size_t width = 20;
  constexpr double min_progress_for_estimate = 0.02;
  const double elapsed = get_seconds_since(step.start);
  std::string text = apply_style(cyan, id) + "  " + format_duration(elapsed);
  const double by_history =
      step.previous_seconds > std::max(elapsed, 2.0) ? elapsed / step.previous_seconds : 0;
  const double part = step.progress.value_or(by_history);
  if (part <= 0 || part >= 1) return text;
  text += fmt::format("  [{:{}}] {:.0f}%", std::string(static_cast<size_t>(part * width), '#'), width,
                      100 * part);
  if (part > min_progress_for_estimate || !step.progress)
    text += ", about " + format_duration(elapsed * (1 - part) / part) + " left";
  return text;
}

void TerminalView::draw(const std::string& above) {
  constexpr size_t max_log_lines = 3;
  winsize size{};
  const size_t rows = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 2 ? size.ws_row - 2 : 22;
  const size_t log_lines =
      std::min(max_log_lines, std::max<size_t>(rows / std::max<size_t>(running_.size(), 1), 1) - 1);
  Strings lines;
  for (auto& [id, step] : running_) {
    const Strings log = report::read_log_tail(step.log);
    for (const auto& line : log)
      step.progress = report::parse_progress(line) ? report::parse_progress(line) : step.progress;
    lines.push_back(format_heading(id, step));
    for (size_t index = log.size() - std::min(log.size(), log_lines); index < log.size(); ++index)
      lines.push_back(apply_style(faint, "  " + log[index].substr(0, 500)));
  }
  lines.resize(std::min(lines.size(), rows));
  if (!lines.empty()) lines.push_back(footer_);

  std::string frame = lines_drawn_ > 0 ? fmt::format("\r\033[{}A\033[J", lines_drawn_) : "";
  frame += above;
  // Without wrapping, each line takes one row however long it is.
  if (!lines.empty()) frame += "\033[?7l" + join(lines, "\n") + "\n\033[?7h";
  lines_drawn_ = lines.size();
  std::fputs(frame.c_str(), stderr);
}

}  // namespace t4p::cli
