#include "child_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "commands.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::cli {
namespace {

// Passes a stop signal on.
int wait_for_child(pid_t child) {
  constexpr int poll_us = 20'000;
  int status = 0;
  for (bool forwarded = false; waitpid(child, &status, WNOHANG) <= 0; usleep(poll_us)) {
    try {
      if (!forwarded) throw_if_stopped();
    } catch (const Interrupted& stop) {
      forwarded = kill(child, stop.signal) == 0;
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

int run_in_child_process(const std::function<int()>& work) {
  std::fflush(stdout);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw_errno("fork");
  if (child > 0) return wait_for_child(child);
  if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent) _exit(1);
  const int code = run_and_report_errors(work);
  std::fflush(stdout);
  _exit(code);
}

}  // namespace t4p::cli
