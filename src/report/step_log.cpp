#include "t4p/report/step_log.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "t4p/report/progress.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/time.hpp"

namespace t4p::report {
namespace {

constexpr uint64_t max_log_size = 256 << 20;
constexpr size_t tail_size = 1 << 20;

// Builds often force colors on, and the escapes would split the text of an error.
std::string strip_color_codes(std::string line) {
  for (size_t at = 0; (at = line.find("\033[", at)) != std::string::npos;) {
    const size_t end = line.find_first_not_of("0123456789;", at + 2);
    line.erase(at, end == std::string::npos ? end : end - at + 1);
  }
  return line;
}

}  // namespace

StepLog::StepLog(std::string step_id, const fs::path& file, bool append)
    : id_(std::move(step_id)),
      file_(open_file(file, O_WRONLY | O_CREAT | (append ? O_APPEND : O_TRUNC))),
      start_(fs::file_size(file)) {}

void StepLog::write(std::string_view output) {
  constexpr size_t max_line_size = 1 << 16;
  constexpr size_t max_shown_size = 100;
  constexpr auto progress_interval = std::chrono::seconds(30);
  const std::string stamp = get_timestamp() + " ";
  std::string lines;
  while (!output.empty()) {
    const size_t end = std::min(output.find('\n'), output.size());
    partial_line_ += output.substr(0, end);
    const bool complete = end < output.size() || partial_line_.size() > max_line_size;
    output.remove_prefix(std::min(end + 1, output.size()));
    if (!complete) continue;
    std::string line = redact(strip_color_codes(std::exchange(partial_line_, {})));
    lines.append(stamp).append(line).push_back('\n');
    // A count says more than the line of a warning that came after it.
    if (parse_progress(line) || !parse_progress(next_shown_)) next_shown_ = std::move(line);
  }
  append_lines(lines);

  const auto now = std::chrono::steady_clock::now();
  if (next_shown_.empty() || now - last_shown_ < progress_interval) return;
  last_shown_ = now;
  spdlog::debug("{}: {}", id_, std::exchange(next_shown_, {}).substr(0, max_shown_size));
}

void StepLog::append_lines(const std::string& lines) {
  const bool is_truncated = size_ > max_log_size;
  size_ += lines.size();
  if (is_truncated) {
    truncated_tail_ += lines;
    if (truncated_tail_.size() > 2 * tail_size)
      truncated_tail_.erase(0, truncated_tail_.find('\n', truncated_tail_.size() - tail_size) + 1);
    return;
  }
  write_all(file_.get(), lines);
  if (size_ > max_log_size)
    spdlog::warn("{}: its output exceeds {}; of the rest, the log gets only the end", id_,
                 format_size(max_log_size));
}

void StepLog::flush() {
  if (!partial_line_.empty()) write("\n");
  if (truncated_tail_.empty()) return;
  write_all(file_.get(),
            fmt::format("{} t4p: of {} of output, the middle is left out here\n{}", get_timestamp(),
                        format_size(size_), std::exchange(truncated_tail_, {})));
}

}  // namespace t4p::report
