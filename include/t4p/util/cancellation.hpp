#pragma once

#include <chrono>
#include <stop_token>

namespace t4p {

// Not a std::exception, so that nothing mistakes it for a failure.
struct Interrupted {
  int signal;
};

// From now on SIGINT, SIGTERM and SIGHUP are only noted; long loops poll for them.
void watch_stop_signals();
// For this thread, a request on `token` counts as such a signal.
void set_thread_stop_token(std::stop_token token);
// From then on, as if SIGALRM were such a signal.
void stop_after(std::chrono::seconds time);
bool stop_requested();
void throw_if_stopped();
void clear_stop_signal();

}  // namespace t4p
