#pragma once

// Runs a dependency graph on threads. It knows no kind of step.

#include <exception>

#include "t4p/graph/fields.hpp"

namespace t4p::graph {

struct Node {
  std::vector<StepIndex> dependencies;  // Each is smaller than the node's own index.
  bool enabled = true;                  // An enabled node depends only on enabled ones.
  // Other nodes wait for all preparation nodes, so that a bad package or patch fails before any compile.
  bool is_preparation = false;
};

// Every method but `execute` is called on the scheduler's thread.
class StepExecutor {
 public:
  enum class Decision {
    cached,    // Its result exists.
    execute,   // It may start now.
    postpone,  // Ask again when a running step has ended.
  };

  virtual ~StepExecutor() = default;
  // Called when all dependencies are done. An exception stops the whole run.
  virtual Decision prepare(StepIndex step, size_t running_count) = 0;
  // Called on a thread of its own, where stop_requested() tells of a cancellation.
  virtual void execute(StepIndex step) = 0;
  // `error` is what `execute` threw. A cancelled step ended because another failed, or after a stop signal.
  virtual void finish(StepIndex step, const std::exception_ptr& error, bool cancelled) = 0;
};

// Returns the errors, in the order in which they occurred. Without `keep_going` the first one cancels the
// running steps; with it, only the dependents of a failed step are left out.
std::vector<std::exception_ptr> run_graph(const std::vector<Node>& nodes, StepExecutor& executor,
                                          bool keep_going);

}  // namespace t4p::graph
