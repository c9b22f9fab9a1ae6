#pragma once

#include "t4p/executor/runner.hpp"
#include "t4p/remote/remote.hpp"
#include "t4p/store/pin_store.hpp"

namespace t4p::executor {

// All that a worker thread needs to make one step's checkpoint. It shares nothing that the scheduler changes.
struct StepJob {
  const planner::Step& step;
  steps::StepContext context;
  std::string action_key;  // Without the pin's answer.
  std::vector<std::pair<steps::ExternalInput, std::string>>
      editable_inputs;      // With their hashes in that key.
  std::string pin_request;  // Empty if the step follows no upstream.
  store::Pin pin;           // Its answer is empty if it is not known yet.
  bool refresh = false;

  // `status.key` names the step's lock, staging directory and log. It becomes the checkpoint's key.
  report::StepReport status;
  Fd checkpoint_lock;
  std::optional<remote::StepWorker> worker;  // Runs the first attempt.
  bool was_executed = false;                 // And not found in the store after waiting for another process.
};

// Of the step's recipe, without those that are too short to search for.
Strings list_secret_values(const planner::Step& step);

// The key of a pinned step's checkpoint.
std::string add_answer_to_key(const std::string& action_key, const std::string& answer);

// Does nothing for a step that follows no upstream, or that a lock file pins.
void save_pin(const store::Store& store, const planner::Step& step, const std::string& request,
              const std::string& answer, const std::string& key);

void run_job(StepJob& job, const config::Profile& profile);

}  // namespace t4p::executor
