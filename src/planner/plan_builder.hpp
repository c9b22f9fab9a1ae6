#pragma once

#include "t4p/planner/plan.hpp"

namespace t4p::planner {

using steps::Dependencies;
using steps::Dependency;

// Adds steps to a plan. It gives each an id of its own, and merges those that several variants have in
// common.
class PlanBuilder {
 public:
  // A second step of one id becomes "torch/fix.patch-2". Returns an equal step of another variant, if any.
  Dependency add(Step step, bool enabled = true);
  // Ends the preparation: all that is added later waits for the steps so far.
  void start_build_phase() { is_preparation_ = false; }
  // An id that not all variants share becomes "torch/build:haswell".
  Plan finish(std::vector<Delivery> deliveries = {}) &&;

 private:
  Plan plan_;
  bool is_preparation_ = true;
  std::map<std::string, Strings> variants_by_id_;
  std::map<std::string, StepIndex> steps_by_structural_key_;
};

steps::Packages make_packages(const Strings& names);
steps::FileOrDownload make_file_or_download(const fs::path& file,
                                            const std::optional<config::Download>& download);

}  // namespace t4p::planner
