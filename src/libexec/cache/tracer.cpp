#include "tracer.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "io.hpp"
#include "t4p/sandbox/relay_protocol.hpp"

// Linux 6.6.
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

namespace t4p::cache {
namespace {

constexpr int cannot_run_status = W_EXITCODE(126, 0);

int install_filter(uint32_t action, unsigned flags) {
  std::vector<sock_filter> filter = build_seccomp_filter(action);
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  // Without SPEC_ALLOW, kernels before 5.16 slow the compiler with speculation mitigations.
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program));
}

// Sends a seccomp listener through `channel`. A process can have only one, and WSL 2 and some container
// runtimes have installed theirs; the slower ptrace is the fallback.
void enable_tracing(int channel) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const FileDescriptor listener(install_filter(SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER));
  if (listener) sandbox::send_descriptor(channel, listener.get(), "listener");
  close(channel);
  if (listener || ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) return;
  raise(SIGSTOP);
  install_filter(SECCOMP_RET_TRACE, 0);
}

int trace_with_listener(pid_t child, int listener, const AccessHandler& handle_access) {
  // Switches between the compiler and this process on one CPU, without a wake-up latency.
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
  const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  std::array<pollfd, 2> events{{{listener, POLLIN, 0}, {process.get(), POLLIN, 0}}};
  while (events[1].revents == 0 && (events[0].revents & POLLHUP) == 0) {
    seccomp_notif request{};
    if (poll(events.data(), events.size(), -1) < 0 || (events[0].revents & POLLIN) == 0 ||
        ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
      continue;
    }
    decode_system_call(static_cast<pid_t>(request.pid), request.data, handle_access);
    seccomp_notif_resp response{.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
  }
  int status = cannot_run_status;
  waitpid(child, &status, 0);
  return status;
}

int trace_with_ptrace(pid_t child, const AccessHandler& handle_access) {
  constexpr long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  bool is_traced = false;
  for (int status = 0;;) {
    const pid_t thread = waitpid(-1, &status, __WALL);
    if (thread < 0) return cannot_run_status;
    if (!WIFSTOPPED(status)) {
      if (thread != child) continue;
      if (!is_traced) handle_access(Access::unknown, {});
      return status;
    }
    if (!is_traced) ptrace(PTRACE_SETOPTIONS, thread, nullptr, options);
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) {
      is_traced = true;
      __ptrace_syscall_info info{};
      ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info);
      seccomp_data call{.nr = static_cast<int>(info.seccomp.nr), .arch = info.arch};
      std::ranges::copy(info.seccomp.args, call.args);
      decode_system_call(thread, call, handle_access);
    }
    // Each new tracee starts with a SIGSTOP.
    const long signal = event != 0 || WSTOPSIG(status) == SIGSTOP ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_CONT, thread, nullptr, signal);
  }
}

}  // namespace

int run_traced(const std::function<void()>& exec_command, const AccessHandler& handle_access) {
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> sockets{};
  const pid_t child =
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) == 0 ? fork() : -1;
  if (child < 0) {
    std::perror("t4p: cannot start the compiler");
    return cannot_run_status;
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    enable_tracing(sockets[1]);
    exec_command();
    _exit(127);
  }
  close(sockets[1]);
  const FileDescriptor listener(sandbox::receive_descriptor(FileDescriptor(sockets[0]).get()).descriptor);
  return listener ? trace_with_listener(child, listener.get(), handle_access)
                  : trace_with_ptrace(child, handle_access);
}

}  // namespace t4p::cache
