#pragma once

#include "artifact_publisher.hpp"
#include "migration.hpp"
#include "resources.hpp"
#include "step_job.hpp"

namespace t4p::executor {

// A checkpoint was damaged and has been discarded. The run starts again, and makes it anew.
struct DamagedCheckpoint {};

// Connects the scheduler to the store: it computes keys, finds checkpoints and pins, and starts jobs.
class StepExecutor : public graph::StepExecutor {
 public:
  explicit StepExecutor(RunState& state);

  Decision prepare(graph::StepIndex index, size_t running_count) override;
  void execute(graph::StepIndex index) override;
  void finish(graph::StepIndex index, const std::exception_ptr& error, bool cancelled) override;

  // For a step whose dependencies are done. `for_use` locks the checkpoint and renews its access time.
  bool load_checkpoint(graph::StepIndex index, bool for_use);
  // Throws DamagedCheckpoint.
  void require_intact(graph::StepIndex index);
  // Forgets all results, after a DamagedCheckpoint.
  void reset();
  void save_report();
  // For those that this run has made.
  void sync_checkpoints();

  // Its scratch directory is still the run's.
  steps::StepContext make_context(graph::StepIndex index);
  // Creates them on first use.
  RunResources& get_resources();
  bool has_resources() const { return resources_.has_value(); }
  ArtifactPublisher& get_publisher() { return publisher_; }

 private:
  struct StepState {
    std::string action_key;
    std::vector<std::pair<steps::ExternalInput, std::string>> editable_inputs;
    std::string pin_request;
    std::unique_ptr<StepJob> job;
    Fd checkpoint_lock;
    bool was_executed = false;
  };

  void compute_action_key(graph::StepIndex index);
  store::Pin find_pin(graph::StepIndex index);
  std::map<graph::StepIndex, steps::Checkpoint> collect_inputs(graph::StepIndex index) const;
  bool can_run_on_worker(graph::StepIndex index) const;
  void count_running_job(const StepJob& job, int change);
  void record_error(graph::StepIndex index, const std::exception_ptr& error);
  void publish_if_delivered(graph::StepIndex index);

  RunState& state_;
  store::CheckpointStore checkpoints_;
  V1Migration migration_;
  ArtifactPublisher publisher_;
  report::ReportWriter report_writer_;
  std::vector<StepState> steps_;
  StringMap external_hashes_;               // By ExternalInput::cache_id.
  std::map<std::string, store::Pin> pins_;  // By request. A run keeps to the first answer that it sees.
  std::set<std::string> verified_keys_;
  std::set<std::string> running_keys_;
  int remote_job_count_ = 0;
  int local_command_count_ = 0;
  Strings unsynced_keys_;

  std::optional<RunResources> resources_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace t4p::executor
