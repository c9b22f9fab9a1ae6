#pragma once

#include "t4p/report/history.hpp"

namespace t4p::cli {

// Plain timestamped lines; on a terminal a live view below the finished steps; on GitHub Actions folded logs.
void start_display();
// For RunOptions::on_change.
std::function<void(const report::RunReport&)> make_progress_observer(const store::Store& store,
                                                                     const std::string& profile);

// Its destructor hides the live view and writes a GitHub job's summary, also when the run fails.
class ProgressDisplayGuard {
 public:
  explicit ProgressDisplayGuard(const report::RunReport& report) : report_(report) {}
  ProgressDisplayGuard(const ProgressDisplayGuard&) = delete;
  ProgressDisplayGuard& operator=(const ProgressDisplayGuard&) = delete;
  ~ProgressDisplayGuard();

 private:
  const report::RunReport& report_;
};

}  // namespace t4p::cli
