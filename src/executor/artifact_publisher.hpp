#pragma once

#include <set>

#include "migration.hpp"

namespace t4p::executor {

// Keeps the output directory true: it has only artifacts that have passed, and no wheel of t4p's that a later
// build has rejected or superseded. It never changes a file that t4p did not write.
class ArtifactPublisher {
 public:
  ArtifactPublisher(RunState& state, V1Migration& migration);

  // Returns false if the store's copy of an artifact is damaged.
  bool publish_artifacts(const planner::Delivery& delivery);
  void withdraw_if_rejected(graph::StepIndex step, const std::exception_ptr& error);
  void publish_timeline() const;
  // Rewrites what `t4p index` wrote for the directories whose wheels have changed.
  void update_indexes();
  void reset() { artifacts_by_test_.clear(); }

 private:
  void require_replaceable(const fs::path& file);
  void record_other_artifact(const fs::path& file) const;
  void remove_superseded_wheels(const fs::path& wheel);
  void remove_wheel(const fs::path& wheel);
  void update_report();

  RunState& state_;
  V1Migration& migration_;
  fs::path profile_directory_;
  std::map<graph::StepIndex, std::vector<report::Artifact>> artifacts_by_test_;
  std::vector<fs::path> new_wheels_;  // Those that this run has copied.
  std::set<fs::path> changed_directories_;
};

}  // namespace t4p::executor
