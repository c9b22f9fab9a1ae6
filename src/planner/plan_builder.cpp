#include "plan_builder.hpp"

#include <fmt/core.h>

#include "t4p/graph/cache_key.hpp"

namespace t4p::planner {

Dependency PlanBuilder::add(Step step, bool enabled) {
  const std::string variant = step.recipe != nullptr ? step.recipe->variant : "";
  const std::string requested_id = step.id;
  for (int number = 2; contains(variants_by_id_[step.id], variant); ++number)
    step.id = fmt::format("{}-{}", requested_id, number);
  variants_by_id_[step.id].push_back(variant);

  const graph::Traversal traverse = [&](graph::FieldVisitor& visitor) {
    steps::visit_action(visitor, step.action);
  };
  if (!variant.empty()) {
    step.variants = {variant};
    const auto [entry, is_new] = steps_by_structural_key_.try_emplace(
        fmt::format("{} {} {}", step.id, enabled, graph::compute_structural_key(traverse)),
        plan_.steps.size());
    if (!is_new) {
      plan_.steps[entry->second].variants.push_back(variant);
      return {entry->second};
    }
  }
  plan_.nodes.push_back({graph::list_dependencies(traverse), enabled, is_preparation_});
  plan_.steps.push_back(std::move(step));
  return {plan_.steps.size() - 1};
}

Plan PlanBuilder::finish(std::vector<Delivery> deliveries) && {
  for (Step& step : plan_.steps) {
    const bool is_shared_by_all = step.variants.size() > 1 && step.variants == variants_by_id_[step.id];
    if (!step.variants.empty() && !is_shared_by_all) step.id += ":" + step.variants.front();
  }
  plan_.deliveries = std::move(deliveries);
  return std::move(plan_);
}

void keep_steps(Plan& plan, const std::function<bool(StepIndex)>& is_goal) {
  plan.deliveries.clear();
  std::vector<bool> is_needed(plan.nodes.size());
  for (StepIndex index = plan.nodes.size(); index-- > 0;) {
    graph::Node& node = plan.nodes[index];
    node.enabled = node.enabled && (is_needed[index] || is_goal(index));
    if (!node.enabled) continue;
    for (const StepIndex dependency : node.dependencies) is_needed[dependency] = true;
  }
}

steps::Packages make_packages(const Strings& names) {
  steps::Packages packages;
  for (const auto& name : names) packages.push_back({name, {}});
  return packages;
}

steps::FileOrDownload make_file_or_download(const fs::path& file,
                                            const std::optional<config::Download>& download) {
  return {download ? std::nullopt : std::optional(steps::InputFile{file}), download};
}

}  // namespace t4p::planner
