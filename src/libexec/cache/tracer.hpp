#pragma once

#include "system_calls.hpp"

namespace t4p::cache {

// Forks, and calls `exec_command` in the child. Each file access of the child and its descendants goes to
// `handle_access` before it takes effect. Where the kernel allows no tracing, the command still runs, and
// the only access is Access::unknown. Returns a wait status.
//
// The kernel reports the accesses, so they include those of static and emulated programs and of libc itself.
int run_traced(const std::function<void()>& exec_command, const AccessHandler& handle_access);

}  // namespace t4p::cache
