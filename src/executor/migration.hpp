#pragma once

// Release 0.1 had no pin table: a checkpoint was the pin, under a key that hashed its request. The request
// cannot be read back from that key, so each is looked up when a build first makes it. The old checkpoints
// stay as they are until `clean` removes them.

#include "t4p/executor/runner.hpp"
#include "t4p/store/pin_store.hpp"
#include "t4p/store/v1_records.hpp"

namespace t4p::executor {

class V1Migration {
 public:
  explicit V1Migration(const RunState& state) : state_(state) {}

  // For a step that follows upstream, and whose dependencies are done.
  std::optional<store::Pin> find_pin(graph::StepIndex index);
  // The answer of that step's latest run, whatever its request was. Empty if there is none.
  std::string find_latest_answer(const std::string& step_id);
  // Whether release 0.1 made an artifact with this hash.
  bool has_artifact(const std::string& hash);

 private:
  const store::V1Records& get_records();
  Strings list_identities(const std::function<bool(const store::V1Record&)>& is_selected);
  std::optional<store::Pin> find_index_pin(const steps::FetchIndex& action);
  std::optional<store::Pin> find_image_pin();
  std::optional<store::Pin> find_source_pin(const config::Recipe& recipe, const steps::FetchSource& action);
  std::optional<store::Pin> find_pip_pin(const steps::DownloadWheels& action);
  std::optional<store::Pin> find_packages_pin(const steps::InstallPackages& action);

  const RunState& state_;
  std::optional<store::V1Records> records_;
};

// The result of a pin's checkpoint of release 0.1, as far as the step reads it.
steps::StepResult convert_v1_result(const planner::Step& step, const store::Record& record);

}  // namespace t4p::executor
