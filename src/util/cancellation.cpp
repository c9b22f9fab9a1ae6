#include "t4p/util/cancellation.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace t4p {
namespace {
std::atomic<int> received{0};
thread_local std::stop_token thread_token;
}  // namespace

void watch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int number) { received = number; };
    sigaction(signal, &action, nullptr);
  }
}

void stop_after(std::chrono::seconds time) {
  alarm(std::max<unsigned>(time.count(), 1));
}

void set_thread_stop_token(std::stop_token token) {
  thread_token = std::move(token);
}

bool stop_requested() {
  return received != 0 || thread_token.stop_requested();
}

void clear_stop_signal() {
  received = 0;
}

void throw_if_stopped() {
  if (stop_requested()) throw Interrupted{received};
}

}  // namespace t4p
