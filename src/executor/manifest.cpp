#include "manifest.hpp"

#include <nlohmann/json.hpp>

#include "t4p/util/redaction.hpp"

namespace t4p::executor {
namespace {

using Json = nlohmann::ordered_json;

std::string format_json(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json read_json(const fs::path& file) {
  return Json::parse(fs::is_regular_file(file) ? read_file(file) : "", nullptr, false);
}

class Masker {
 public:
  explicit Masker(const config::Project& project) : values_(project.command_line_values) {}
  std::string operator()(const std::string& text) const { return mask_values(redact(text), values_); }
  Strings operator()(Strings texts) const {
    for (auto& text : texts) text = (*this)(text);
    return texts;
  }

 private:
  const Strings& values_;
};

Json describe_step(const RunState& state, graph::StepIndex index, const Masker& mask) {
  const planner::Step& step = state.plan.steps[index];
  const steps::Checkpoint& checkpoint = state.checkpoints[index].value();
  const steps::StepResult& result = checkpoint.result;
  Json entry{{"id", step.id}, {"key", checkpoint.key}};
  if (result.skipped) entry["skipped"] = true;
  // Omit `note` for `run` steps: its compiler cache statistics would make the manifest host-dependent.
  if (!std::holds_alternative<steps::RunCommand>(step.action) && !result.note.empty())
    entry["note"] = std::holds_alternative<steps::TestWheels>(step.action) ? result.note : mask(result.note);
  const steps::Description description = steps::describe(step.action);
  if (!description.commands.empty()) entry["commands"] = mask(description.commands);
  for (const auto& [name, value] : description.env) entry["env"][name] = mask(value);
  for (const auto& file : checkpoint.list_archive_files()) entry["files"][file.name] = file.sha256;
  if (const auto* patch = std::get_if<steps::ApplyPatch>(&step.action))
    entry["files"][patch->name] = checkpoint.get<steps::PatchResult>().sha256;
  if (const auto* pip = std::get_if<steps::PipResult>(&result.data)) entry["pins"] = pip->pins;
  if (const auto* audit = std::get_if<steps::AuditResult>(&result.data)) {
    entry["checks"] = audit->checks;
    if (!audit->accepted_findings.empty()) entry["accepted_findings"] = audit->accepted_findings;
  }
  if (const auto* bundle = std::get_if<steps::BundleArtifacts>(&step.action)) {
    for (const auto& [layer, url] : std::views::zip(bundle->root.sources, bundle->source_urls)) {
      const auto& source = state.checkpoints[layer.step.index].value().get<steps::SourceResult>();
      entry["sources"].push_back(
          {{"name", source.name}, {"version", source.version}, {"url", url}, {"sha256", source.sha256}});
    }
  }
  return entry;
}

}  // namespace

std::string make_manifest(const RunState& state, const planner::Delivery& delivery,
                          const report::Artifact& artifact) {
  const Masker mask(state.project);
  const Target& target = std::get<steps::AuditArtifacts>(state.plan.steps[delivery.audit].action).target;
  const config::Recipe& recipe = *delivery.recipe;
  Json manifest{{"format", 1},
                {"t4p", T4P_VERSION},
                {"file", fs::path(artifact.path).filename().string()},
                {"sha256", artifact.sha256},
                {"recipe", {{"name", recipe.name}, {"version", recipe.version}, {"variant", recipe.variant}}},
                {"profile", state.project.profile.name},
                {"target",
                 {{"arch", target.arch.name},
                  {"cpu", target.cpu.name},
                  {"emulated_as", target.cpu.qemu_model},
                  {"python", target.python},
                  {"cflags", mask(target.cflags)},
                  {"page_size", target.page_size},
                  {"gpus", target.gpus}}}};
  std::vector<bool> is_included(delivery.test + 1);
  is_included.back() = true;
  for (graph::StepIndex index = is_included.size(); index-- > 0;) {
    if (!is_included[index]) continue;
    for (const auto dependency : state.plan.nodes[index].dependencies) is_included[dependency] = true;
  }
  for (graph::StepIndex index = 0; index < is_included.size(); ++index) {
    if (is_included[index]) manifest["steps"].push_back(describe_step(state, index, mask));
  }
  return format_json(manifest);
}

std::optional<std::string> read_manifest_hash(const fs::path& file) {
  const Json json = read_json(file);
  if (!json.contains("t4p") || !json.contains("sha256") || !json["sha256"].is_string()) return std::nullopt;
  return json["sha256"].get<std::string>();
}

std::string make_timeline(const RunState& state) {
  const Masker mask(state.project);
  Json timeline{{"started", state.report.started}};
  for (const auto& step : state.report.steps) {
    timeline["steps"].push_back({{"id", step.id},
                                 {"status", step.status},
                                 {"start", step.start},
                                 {"seconds", step.seconds},
                                 {"note", mask(step.note)}});
  }
  return format_json(timeline);
}

bool is_timeline(const fs::path& file) {
  const Json json = read_json(file);
  return json.size() == 2 && json.contains("started") && json.contains("steps");
}

}  // namespace t4p::executor
