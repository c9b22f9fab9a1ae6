// Process 1 of every sandbox: init CONTROL_SOCKET COMMAND_FILE RELAY_CHANNEL PORT_COUNT
//
// The first three are descriptors. COMMAND_FILE has NUL-terminated records: the working directory, each
// NAME=VALUE of the environment, an empty record, and the command's arguments.
//
// The sandbox ends when the command does, or when t4p closes CONTROL_SOCKET, as it does even by dying. The
// sampler's report then goes to that socket. Connections to the first PORT_COUNT relay ports are passed to
// RELAY_CHANNEL.

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "sampler.hpp"
#include "t4p/sandbox/relay_protocol.hpp"

namespace {

void kill_remaining_processes() {
  kill(-1, SIGKILL);
  while (wait(nullptr) > 0) {
  }
}

[[noreturn]] void exec_command(int command_file) {
  std::vector<std::string> records = read_records(fdopen(command_file, "r"), '\0');
  const auto separator = std::ranges::find(records, "");
  if (separator == records.begin() || records.end() - separator < 2) {
    std::fputs("t4p: init: COMMAND_FILE has no directory or no command\n", stderr);
    _exit(126);
  }
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);
  // Only process 1 keeps t4p's locks and sockets.
  for (const auto& fd : list_numeric_entries("/proc/self/fd")) {
    if (std::atoi(fd.c_str()) > STDERR_FILENO) close(std::atoi(fd.c_str()));
  }
  for (auto assignment = records.begin() + 1; assignment != separator; ++assignment)
    putenv(assignment->data());
  const std::string& directory = records.front();
  if (chdir(directory.c_str()) != 0 || setenv("PWD", directory.c_str(), 1) != 0) {
    std::perror(("cannot change directory to " + directory).c_str());
    _exit(125);
  }
  umask(022);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // t4p raises its own limit, and some programs close every descriptor up to theirs.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, 4096);
  setrlimit(RLIMIT_NOFILE, &files);
  // Some versions of qemu crash under some kernels' address randomization.
  personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
  exec_program(separator[1], {separator + 1, records.end()});
}

int listen_on_loopback(int port) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    std::perror("t4p: init");
    _exit(126);
  }
  return listener;
}

struct Supervisor {
  int control_socket;
  int child_signals;
  int relay_channel;
  std::vector<int> listeners;
  Sampler sampler;

  int wait_for_exit(pid_t child) {
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    int scheduled_weight = 0;
    const auto schedule_samples = [&] {
      if (std::exchange(scheduled_weight, sampler.get_weight()) == sampler.get_weight()) return;
      const timespec interval{.tv_nsec = 1'000'000L * Sampler::interval_ms * scheduled_weight};
      const itimerspec schedule{interval, interval};
      timerfd_settime(timer, 0, &schedule, nullptr);
    };
    schedule_samples();
    enum { control_index, signal_index, timer_index, first_listener_index };
    std::vector<pollfd> events;
    for (const int fd : {control_socket, child_signals, timer}) events.push_back({fd, POLLIN, 0});
    for (const int fd : listeners) events.push_back({fd, POLLIN, 0});
    for (signalfd_siginfo ignored{};;) {
      poll(events.data(), events.size(), -1);
      if (events[control_index].revents != 0) return 128 + SIGTERM;
      if (events[timer_index].revents != 0 && read(timer, &ignored, sizeof ignored) > 0) {
        sampler.take_sample();
        schedule_samples();
      }
      for (size_t index = 0; index < listeners.size(); ++index) {
        if (events[first_listener_index + index].revents != 0) forward_connection(index);
      }
      if (events[signal_index].revents == 0 || read(child_signals, &ignored, sizeof ignored) < 0) continue;
      int status = 0;
      for (pid_t exited = 0; (exited = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (exited == child) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      }
    }
  }

  void forward_connection(size_t service_index) const {
    const int connection = accept(listeners[service_index], nullptr, nullptr);
    if (connection < 0) return;
    t4p::sandbox::send_descriptor(relay_channel, connection,
                                  std::string(1, static_cast<char>(service_index)));
    close(connection);
  }
};

}  // namespace

int main(int argc, char** argv) {
  // Anywhere else, kill(-1) would signal the user's other processes.
  if (argc != 5 || getpid() != 1) {
    std::fputs("t4p: init runs only as the sandbox's first process\n", stderr);
    return 126;
  }
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, nullptr);
  Supervisor supervisor{std::atoi(argv[1]), signalfd(-1, &child_signal, 0), std::atoi(argv[3])};
  for (int index = 0; index < std::atoi(argv[4]); ++index)
    supervisor.listeners.push_back(listen_on_loopback(t4p::sandbox::first_relay_port + index));

  const pid_t child = fork();
  if (child == 0) exec_command(std::atoi(argv[2]));
  // The empty line tells t4p that the sandbox has started, and that any later failure is the command's.
  const int status =
      child > 0 && write(supervisor.control_socket, "\n", 1) == 1 ? supervisor.wait_for_exit(child) : 126;
  kill_remaining_processes();
  const std::string report = supervisor.sampler.format_report();
  send(supervisor.control_socket, report.data(), report.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  return status;
}
