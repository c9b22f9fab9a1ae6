#include "t4p/util/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "t4p/util/cancellation.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"

namespace t4p {
namespace {

std::vector<char*> c_array(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, int output) {
  Strings assignments;
  for (const auto& [name, value] : command.env.value_or(StringMap{}))
    assignments.push_back(name + "=" + value);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (command.streams == Streams::captured) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  }
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  for (const int fd : command.inherited_fds) posix_spawn_file_actions_adddup2(&files, fd, fd);

  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int failure =
      posix_spawnp(&pid, command.argv.front().c_str(), &files, &attributes, c_array(command.argv).data(),
                   command.env ? c_array(assignments).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  if (failure != 0) throw_errno("run " + command.argv.front());
  return pid;
}

void record_cpu_time(const Command& command, double seconds) {
  auto shares = command.shares ? command.shares() : std::vector<ProgramTime>{};
  if (shares.empty()) shares = {{fs::path(command.argv.front()).filename(), false, 1}};
  double whole = 0;
  for (const auto& share : shares) whole += share.cpu_seconds;
  for (const auto& share : shares)
    CpuMeter::add({share.name, share.emulated, seconds * share.cpu_seconds / whole});
}

int wait_for(pid_t pid, const Command& command) {
  int status = 0;
  rusage usage{};
  TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage));
  record_cpu_time(command, cpu_seconds(usage));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void forward_output(int from, std::chrono::seconds timeout, const OutputSink& output) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  constexpr int poll_ms = 100;
  std::array<char, 1 << 16> buffer;
  for (;;) {
    throw_if_stopped();
    if (timeout.count() > 0 && std::chrono::steady_clock::now() > deadline) {
      throw Error(ExitCode::step_failed, fmt::format("the command exceeded timeout={}s", timeout.count()),
                  "if it was still making progress, raise its `timeout`");
    }
    pollfd readable{from, POLLIN, 0};
    if (poll(&readable, 1, poll_ms) <= 0) continue;
    const ssize_t size = TEMP_FAILURE_RETRY(read(from, buffer.data(), buffer.size()));
    if (size <= 0) return;
    output({buffer.data(), static_cast<size_t>(size)});
  }
}

}  // namespace

int run(const Command& command, const OutputSink& output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("create a pipe");
  const Fd reader(ends[0]);
  const pid_t pid = spawn(command, Fd(ends[1]).get());
  try {
    forward_output(reader.get(), command.timeout, output);
  } catch (...) {
    if (command.stop) {
      command.stop();
    } else {
      kill(-pid, SIGKILL);
    }
    wait_for(pid, command);
    throw;
  }
  return wait_for(pid, command);
}

void exec_program(const Strings& argv) {
  std::signal(SIGCHLD, SIG_DFL);
  execvp(argv.front().c_str(), c_array(argv).data());
  _exit(127);
}

std::string capture_output(const Strings& argv) {
  std::string output;
  if (run({.argv = argv}, [&](std::string_view chunk) { output += chunk; }) != 0) {
    throw Error(ExitCode::step_failed, fmt::format("{} failed: {}", argv.front(), trim(output)));
  }
  return output;
}

Strings make_ssh_command(const std::string& destination, const Strings& words, const Strings& options) {
  if (!find_program("ssh"))
    throw Error(ExitCode::missing_host_requirement, "ssh is not installed",
                "sudo apt install openssh-client");
  Strings argv{"ssh", "-T"};
  for (const char* option : {"BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "ForwardAgent=no",
                             "ClearAllForwardings=yes", "ControlPersist=no"}) {
    append(argv, {"-o", option});
  }
  append(argv, options);
  append(argv, {"--", destination});
  for (const auto& word : words) argv.push_back(shell_quote(word));
  return argv;
}

std::optional<fs::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const auto& directory : split(std::string(path != nullptr ? path : "") + ":/usr/sbin:/sbin", ':')) {
    fs::path program = fs::path(directory) / name;
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

}  // namespace t4p
