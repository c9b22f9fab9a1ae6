#pragma once

#include <functional>

namespace t4p::cli {

// Runs `work` in a fork, prints what it throws, and returns its exit code. A process cannot leave the
// namespaces that a build enters, and swap, the relay and ssh have to start outside them.
int run_in_child_process(const std::function<int()>& work);

}  // namespace t4p::cli
