#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "t4p/util/cpu_meter.hpp"
#include "t4p/util/strings.hpp"

namespace t4p {

using OutputSink = std::function<void(std::string_view)>;

enum class Streams {
  captured,  // Output and errors go to the sink.
  shared,    // Our own input and output; errors go to the sink.
};

struct Command {
  Strings argv;
  std::optional<StringMap> env;               // Ours, if unset.
  std::vector<int> inherited_fds;             // Stay open in the child, under the same numbers.
  std::function<void()> stop;                 // How to end the child after a stop signal; SIGKILL, if unset.
  std::chrono::seconds timeout{0};            // 0: none. Passing it is an Error.
  std::filesystem::path input = "/dev/null";  // Where its streams are captured.
  Streams streams = Streams::captured;
  // Once the child is gone: the programs that its CPU time went to, in proportion.
  std::function<std::vector<ProgramTime>()> shares;
};

// Runs a command in a session of its own and passes on its standard output and error.
// Returns its exit code, or 128 + signal. Throws Interrupted, once the child is gone, after a stop signal.
int run(const Command& command, const OutputSink& output);

// In a forked child: runs the program in place of this process, with the signals as they are by default.
[[noreturn]] void exec_program(const Strings& argv);

// The output of a command that has to succeed.
std::string capture_output(const Strings& argv);

// The command that runs `words` on another machine, with no prompt.
Strings make_ssh_command(const std::string& destination, const Strings& words, const Strings& options = {});

std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace t4p
