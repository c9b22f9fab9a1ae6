#pragma once

#include <spdlog/sinks/base_sink.h>

#include <mutex>
#include <thread>

#include "t4p/report/history.hpp"

namespace t4p::cli {

// The running steps, redrawn at the bottom of a terminal. Messages scroll away above them.
class TerminalView : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void show(const report::RunReport& report, const report::History& history);
  void hide();

 private:
  struct Running {
    std::string log;
    double previous_seconds = 0;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::optional<double> progress;
  };

  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}
  std::string apply_style(const char* code, const std::string& text) const;
  std::string format_heading(const std::string& id, const Running& step) const;
  void draw(const std::string& above);

  const bool use_color_ = std::getenv("NO_COLOR") == nullptr || *std::getenv("NO_COLOR") == '\0';
  std::map<std::string, Running> running_;
  std::string footer_;
  size_t lines_drawn_ = 0;
  std::jthread ticker_;
};

}  // namespace t4p::cli
