#include "t4p/graph/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "t4p/util/cancellation.hpp"
#include "testing.hpp"

namespace t4p::graph {
namespace {

using Indexes = std::vector<StepIndex>;

struct FakeExecutor : StepExecutor {
  Decision prepare(StepIndex step, size_t running_count) override {
    if (step == failing_prepare) throw std::runtime_error("prepare failed");
    if (cached_steps.contains(step)) return Decision::cached;
    if (running_count >= max_running_count) return Decision::postpone;
    started.push_back(step);
    finished_before[step] = finished;
    return Decision::execute;
  }

  void execute(StepIndex step) override {
    if (failing_steps.contains(step)) throw std::runtime_error("step " + std::to_string(step) + " failed");
    while (endless_steps.contains(step)) {
      throw_if_stopped();
      std::this_thread::yield();
    }
    ++execution_count;
  }

  void finish(StepIndex step, const std::exception_ptr& error, bool was_cancelled) override {
    if (!error) finished.insert(step);
    if (was_cancelled) cancelled.insert(step);
  }

  std::set<StepIndex> cached_steps, failing_steps, endless_steps;
  StepIndex failing_prepare = SIZE_MAX;
  size_t max_running_count = 4;
  Indexes started;
  std::set<StepIndex> finished, cancelled;
  std::map<StepIndex, std::set<StepIndex>> finished_before;
  std::atomic<size_t> execution_count = 0;
};

Strings get_messages(const std::vector<std::exception_ptr>& errors) {
  Strings messages;
  for (const auto& error : errors) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& exception) {
      messages.emplace_back(exception.what());
    }
  }
  return sorted_unique(messages);
}

}  // namespace

TEST_CASE("each step of a random graph runs once, after its dependencies") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::vector<Node> nodes(200);
  FakeExecutor executor;
  for (StepIndex step = 1; step < nodes.size(); ++step) {
    nodes[step].dependencies = {std::from_range, std::set{random() % step, random() % step}};
    if (random() % 4 == 0) executor.cached_steps.insert(step);
  }
  CHECK(run_graph(nodes, executor, false).empty());
  CHECK(executor.execution_count == nodes.size() - executor.cached_steps.size());
  for (const StepIndex step : executor.started) {
    for (const StepIndex dependency : nodes[step].dependencies)
      REQUIRE((executor.cached_steps.contains(dependency) ||
               executor.finished_before[step].contains(dependency)));
  }
}

TEST_CASE("with one job, steps start in plan order") {
  FakeExecutor executor;
  executor.max_running_count = 1;
  run_graph({{}, {{0}}, {}, {.enabled = false}, {{1}}}, executor, false);
  CHECK(executor.started == Indexes{0, 1, 2, 4});
}

TEST_CASE("no build step starts before all preparation has finished") {
  FakeExecutor executor;
  run_graph({{.is_preparation = true}, {{0}, true, true}, {}}, executor, false);
  CHECK(executor.finished_before[2] == std::set<StepIndex>{0, 1});
}

TEST_CASE("a failure cancels the running steps and starts no other") {
  FakeExecutor executor;
  executor.endless_steps = {0};
  executor.failing_steps = {1};
  CHECK(get_messages(run_graph({{}, {}, {{0}}}, executor, false)) == Strings{"step 1 failed"});
  CHECK(executor.cancelled == std::set<StepIndex>{0});
  CHECK(executor.started == Indexes{0, 1});
}

TEST_CASE("keep_going runs all but the dependents of failed steps") {
  FakeExecutor executor;
  executor.failing_steps = {0, 4};
  const auto errors =
      run_graph({{.is_preparation = true}, {{0}, true, true}, {{1}}, {}, {{3}}, {{3}}}, executor, true);
  CHECK(get_messages(errors) == Strings{"step 0 failed", "step 4 failed"});
  CHECK(executor.finished == std::set<StepIndex>{3, 5});
}

TEST_CASE("an exception from prepare stops the run even with keep_going") {
  FakeExecutor executor;
  executor.endless_steps = {0};
  executor.failing_prepare = 1;
  CHECK(get_messages(run_graph({{}, {}, {}}, executor, true)) == Strings{"prepare failed"});
  CHECK(executor.started == Indexes{0});
}

}  // namespace t4p::graph
