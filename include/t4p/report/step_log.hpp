#pragma once

#include <chrono>

#include "t4p/util/filesystem.hpp"

namespace t4p::report {

// A step's output, one timestamped line at a time. Every 30 s it also reports a line as progress.
class StepLog {
 public:
  StepLog(std::string step_id, const fs::path& file, bool append);

  void write(std::string_view output);
  // Completes a partial line, and appends the end of truncated output.
  void flush();
  // Where this attempt's output begins.
  uint64_t start() const { return start_; }

 private:
  void append_lines(const std::string& lines);

  std::string id_;
  Fd file_;
  uint64_t start_;
  uint64_t size_ = 0;
  std::string truncated_tail_;
  std::string partial_line_;
  std::string next_shown_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace t4p::report
