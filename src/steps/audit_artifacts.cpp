#include <fmt/core.h>

#include "handlers.hpp"
#include "t4p/steps/acceptances.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/wheel/bundler.hpp"

namespace t4p::steps {
namespace {

Strings summarize(const audit::AuditReport& report, bool adds_manylinux_tag) {
  Strings notes;
  for (const auto& finding : report.accepted_findings)
    notes.push_back(fmt::format("accepted [{}] for {}", finding.check, finding.file));
  if (!report.gpus.empty()) notes.push_back("GPU code for " + join(report.gpus, ", "));
  if (!report.features.empty()) notes.push_back("it uses " + join(report.features, ", "));
  for (const auto& part : report.unchecked)
    notes.push_back(fmt::format("{} of {} are unchecked",
                                part.bytes > 0 ? fmt::format("{} bytes", part.bytes) : "parts", part.file));
  if (!report.manylinux.empty() && !adds_manylinux_tag)
    notes.push_back("--manylinux would add the tag " + report.manylinux);
  return notes;
}

}  // namespace

StepResult execute_action(const AuditArtifacts& action, const StepContext& context) {
  const sandbox::Overlay root = mount_layers(action.root_layers, context);
  const fs::path output_directory = context.staging.out() / artifacts_directory;
  fs::create_directories(output_directory);
  AuditResult result;
  Strings notes;
  for (const auto& file : list_artifacts({action.bundle}, context)) {
    if (!is_wheel(file)) {
      copy_atomically(file, output_directory / file.filename());
      continue;
    }
    const auto report =
        audit::audit_wheel({.wheel = file,
                            .target = action.target,
                            .guarded_symbols = action.guarded_symbols,
                            .waived_features = action.waived_features,
                            .acceptances = make_acceptances(action.accepted_findings),
                            .trusted_files = context.get(action.bundle).get<BundleResult>().trusted_files,
                            .runtime_dependencies = list_wheels(action.runtime_dependencies, context),
                            .temporary_directory = context.scratch,
                            .get_root = [&](const auto&, const auto&) { return root.path(); }});
    context.log(audit::render_report(report));
    if (!report.findings.empty())
      throw RejectedError(fmt::format("the audit has {} finding(s)", report.findings.size()), {file});
    result.checks = report.checks_run;
    for (const auto& [check, member, where, cause, reason] : report.accepted_findings)
      result.accepted_findings.push_back(
          {{"check", check}, {"file", member}, {"where", where}, {"cause", cause}, {"reason", reason}});
    if (action.is_published) {
      copy_atomically(file, output_directory / file.filename());
      continue;
    }
    append(notes, summarize(report, action.adds_manylinux_tag));
    wheel::finalize_wheel(file, action.target.arch, action.adds_manylinux_tag ? report.manylinux : "",
                          context.scratch, output_directory);
  }
  Sha256 identity;
  for (const auto& file : list_directory(output_directory))
    identity.field(file.filename().native())
        .field(result.artifact_hashes[file.filename()] = sha256_file(file));
  return {.identity = identity.hex(), .note = join(notes, "; "), .data = result};
}

}  // namespace t4p::steps
