#pragma once

// Counts how often each program is found running. That sees static programs too, and costs short ones
// nothing.

#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "processes.hpp"

class Sampler {
 public:
  static constexpr int interval_ms = 20;

  // A sample costs nearly a millisecond, and a long step needs few. One then counts for this many intervals.
  int get_weight() const { return sample_count_ < detailed_sample_count ? 1 : 10; }

  void take_sample() {
    for (const auto& process : list_other_processes()) {
      const auto running = std::ranges::count(get_thread_states(process), 'R');
      if (running == 0) continue;
      const std::string name = describe_process(process);
      if (!name.empty() && (counts_.size() < max_programs || counts_.contains(name)))
        counts_[name] += running * get_weight();
    }
    ++sample_count_;
  }

  // Lines of "COUNT emulated|native NAME".
  std::string format_report() const {
    std::string text;
    for (const auto& [name, count] : counts_) text += std::to_string(count) + " " + name + "\n";
    return text;
  }

 private:
  // The report has to fit a socket's buffer.
  static constexpr size_t max_programs = 500;
  static constexpr size_t max_name_length = 40;
  static constexpr long detailed_sample_count = 250;

  static std::string get_base_name(const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.substr(0, std::min(name.find_first_of(" \n"), max_name_length));
  }

  // Empty if the process is gone.
  static std::string describe_process(const std::string& process) {
    std::array<char, PATH_MAX> file{};
    const auto arguments = read_records(process + "/cmdline", '\0');
    if (arguments.empty() || readlink((process + "/exe").c_str(), file.data(), file.size() - 1) < 0)
      return {};
    std::string name = get_base_name(file.data());
    const bool emulated = name.starts_with("qemu");
    auto program = arguments.begin();
    if (emulated && arguments.size() > 2) {
      // t4p's handler gives qemu options, and the host's gives it the program's path and then its name.
      program = arguments[1] == "-cpu" ? std::find(program, arguments.end() - 2, "--") + 1 : program + 2;
      name = get_base_name(*program);
    }
    const bool is_interpreter = name.starts_with("python") || name == "perl" || name.ends_with("sh");
    const auto script = std::find_if(program + 1, arguments.end(), [](const auto& argument) {
      return argument == "-c" || !argument.starts_with('-');
    });
    if (is_interpreter && script != arguments.end() && *script != "-c") name += " " + get_base_name(*script);
    return (emulated ? "emulated " : "native ") + name;
  }

  std::map<std::string, long> counts_;
  long sample_count_ = 0;
};
