#include "t4p/graph/scheduler.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "t4p/util/cancellation.hpp"

namespace t4p::graph {
namespace {

// One thread for each running step. Its destructor cancels and joins them.
class WorkerPool {
 public:
  struct Completion {
    StepIndex step;
    std::exception_ptr error;
  };

  ~WorkerPool() { cancel_all(); }

  void start(StepIndex step, StepExecutor& executor) {
    threads_[step] = std::jthread([this, step, &executor](const std::stop_token& token) {
      set_thread_stop_token(token);
      Completion completion{step, nullptr};
      try {
        executor.execute(step);
      } catch (...) {
        completion.error = std::current_exception();
      }
      const std::scoped_lock lock(mutex_);
      completions_.push_back(std::move(completion));
      completed_.notify_one();
    });
  }

  Completion wait_for_completion() {
    std::unique_lock lock(mutex_);
    completed_.wait(lock, [&] { return !completions_.empty(); });
    Completion completion = std::move(completions_.front());
    completions_.pop_front();
    lock.unlock();
    threads_.erase(completion.step);
    return completion;
  }

  void cancel_all() {
    for (auto& [step, thread] : threads_) thread.request_stop();
  }

  size_t size() const { return threads_.size(); }

 private:
  std::mutex mutex_;
  std::condition_variable completed_;
  std::deque<Completion> completions_;
  std::map<StepIndex, std::jthread> threads_;
};

class Scheduler {
 public:
  Scheduler(const std::vector<Node>& nodes, StepExecutor& executor, bool keep_going)
      : nodes_(nodes),
        executor_(executor),
        keep_going_(keep_going),
        dependents_(nodes.size()),
        unmet_counts_(nodes.size()) {
    for (StepIndex step = 0; step < nodes.size(); ++step) {
      if (!nodes[step].enabled) continue;
      for (const StepIndex dependency : nodes[step].dependencies) dependents_[dependency].push_back(step);
      unmet_counts_[step] = nodes[step].dependencies.size();
      if (unmet_counts_[step] == 0) mark_ready(step);
    }
  }

  std::vector<std::exception_ptr> run() && {
    for (;;) {
      stop_on_exception([&] { start_ready_steps(); });
      if (stopping_) pool_.cancel_all();
      if (pool_.size() == 0) return std::move(errors_);
      const auto [step, error] = pool_.wait_for_completion();
      if (nodes_[step].is_preparation) --active_preparation_count_;
      const bool cancelled = error && (stopping_ || stop_requested());
      if (error && !stopping_) errors_.push_back(error);
      if (error && (cancelled || !keep_going_)) stopping_ = true;
      stop_on_exception([&] {
        executor_.finish(step, error, cancelled);
        if (!error) mark_done(step);
      });
    }
  }

 private:
  void stop_on_exception(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (!std::exchange(stopping_, true)) errors_.push_back(std::current_exception());
    }
  }

  void mark_ready(StepIndex step) {
    ready_.emplace(!nodes_[step].is_preparation, step);
    if (nodes_[step].is_preparation) ++active_preparation_count_;
  }

  void mark_done(StepIndex step) {
    for (const StepIndex dependent : dependents_[step]) {
      if (--unmet_counts_[dependent] == 0) mark_ready(dependent);
    }
  }

  // Steps that become ready meanwhile sort after the current one, so one pass finds them.
  void start_ready_steps() {
    using enum StepExecutor::Decision;
    for (auto entry = ready_.begin(); entry != ready_.end() && !stopping_;) {
      throw_if_stopped();
      const StepIndex step = entry->second;
      if (!nodes_[step].is_preparation && active_preparation_count_ > 0) return;
      const auto decision = executor_.prepare(step, pool_.size());
      if (decision == execute) pool_.start(step, executor_);
      if (decision == cached) {
        mark_done(step);
        if (nodes_[step].is_preparation) --active_preparation_count_;
      }
      entry = decision == postpone ? std::next(entry) : ready_.erase(entry);
    }
  }

  const std::vector<Node>& nodes_;
  StepExecutor& executor_;
  bool keep_going_;
  std::vector<std::vector<StepIndex>> dependents_;
  std::vector<size_t> unmet_counts_;
  std::set<std::pair<bool, StepIndex>> ready_;  // Preparation first, then in plan order.
  size_t active_preparation_count_ = 0;         // Ready or running.
  std::vector<std::exception_ptr> errors_;
  bool stopping_ = false;
  WorkerPool pool_;
};

}  // namespace

std::vector<std::exception_ptr> run_graph(const std::vector<Node>& nodes, StepExecutor& executor,
                                          bool keep_going) {
  return Scheduler(nodes, executor, keep_going).run();
}

}  // namespace t4p::graph
