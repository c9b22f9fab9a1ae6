#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "../display.hpp"
#include "../session.hpp"
#include "t4p/audit/auditor.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/executor/real_board.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/sandbox/namespaces.hpp"
#include "t4p/steps/acceptances.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/wheel/metadata.hpp"

namespace t4p::audit {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, check, file, where, cause, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unchecked, file, reason, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AcceptedFinding, check, file, where, cause, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AuditReport, findings, accepted_findings, unchecked, checks_run,
                                   checks_not_run, gpus, features, manylinux)
}  // namespace t4p::audit

namespace t4p::cli {
namespace {

// The profile, and the recipe that was named or that is named like the wheel.
config::Project load_project_for_wheel(const fs::path& file, const WheelOptions& options) {
  Strings names = split(options.recipe, '\n');
  const wheel::Metadata metadata = wheel::read_metadata(file);
  for (const auto& recipe : names.empty() ? config::list_recipes() : std::vector<config::Listing>{}) {
    const bool same_name = python::normalize_name(split(recipe.name, '@').front()) == metadata.name;
    if (same_name && (recipe.version.empty() || recipe.version == metadata.version)) names = {recipe.name};
  }
  auto project = config::load_named(options.project.profile, names, parse_settings(options.project));
  config::keep_variant(project, options.project.variant);
  // Unless a variant is asked for, the wheel is held to the profile's own CPU.
  if (options.project.variant.empty() && !project.recipes.empty()) project.recipes.back().target.reset();
  if (!project.recipes.empty())
    project.profile.target = project.recipes.back().target.value_or(project.profile.target);
  return project;
}

// A board can be expected to install what is never bundled.
Strings guess_packages_for_libraries(const Strings& sonames, const config::Project& project) {
  const auto& allowed =
      project.recipes.empty() ? project.profile.never_bundle : project.recipes.back().never_bundle;
  Strings packages;
  for (const auto& soname : sonames) {
    if (!matches_any(allowed, soname)) continue;
    for (const auto& name : audit::guess_package_names(soname)) packages.push_back("?" + name);
  }
  for (const auto& recipe : project.recipes) {
    for (const auto& package : recipe.run_packages) packages.push_back(package.name);
  }
  return packages;
}

// The root is made only when the checks that need none are through.
audit::AuditReport audit_file(const fs::path& file, const WheelOptions& options) {
  const auto project = load_project_for_wheel(file, options);
  const TempDirectory scratch;
  ProjectOptions root_options = options.project;
  root_options.run.saves_report = false;  // That of a failed build is still needed.
  std::optional<BuildSession> session;
  std::unique_ptr<sandbox::Overlay> root;
  const auto make_root = [&](const audit::AuditReport&, const Strings& sonames) -> std::optional<fs::path> {
    try {
      session.emplace(project, root_options, [&](const auto& loaded, const auto& plan_options) {
        return planner::plan_board_root(loaded, plan_options, guess_packages_for_libraries(sonames, loaded));
      });
      const ProgressDisplayGuard display(session->runner.state().report);
      root = session->runner.mount_last_root();
      return root->path();
    } catch (const Error& error) {
      spdlog::warn("the board's root is not available: {}", redact(split(error.what(), '\n').front()));
      return std::nullopt;
    }
  };
  std::vector<fs::path> others(options.wheels.begin(), options.wheels.end());
  std::erase(others, file);
  const config::Recipe recipe = project.recipes.empty() ? config::Recipe{} : project.recipes.back();
  return audit::audit_wheel({.wheel = file,
                             .target = project.profile.target,
                             .guarded_symbols = recipe.guarded_symbols,
                             .waived_features = recipe.waived_features,
                             .acceptances = steps::make_acceptances(recipe.accepted_findings),
                             .runtime_dependencies = others,
                             .temporary_directory = scratch.path(),
                             .get_root = make_root});
}

}  // namespace

ExitCode run_audit_command(const WheelOptions& options) {
  nlohmann::json wheels = nlohmann::json::array();
  bool has_findings = false;
  bool incomplete = false;
  for (const auto& file : options.wheels) {
    const audit::AuditReport report = audit_file(file, options);
    has_findings |= !report.findings.empty();
    incomplete |= !report.checks_not_run.empty();
    wheels.emplace_back(report)["path"] = file;
    if (options.json) continue;
    fmt::print("{}: {} finding(s)\n{}", file, report.findings.size(), audit::render_report(report));
    if (!report.manylinux.empty()) fmt::print("It meets the policy of {}.\n", report.manylinux);
  }
  if (options.json) print_json({{"wheels", wheels}});
  return has_findings ? ExitCode::wheel_rejected
         : incomplete ? ExitCode::missing_host_requirement
                      : ExitCode::ok;
}

ExitCode run_test_command(const WheelOptions& options) {
  const std::vector<fs::path> wheels(options.wheels.begin(), options.wheels.end());
  auto project = load_project_for_wheel(wheels.back(), options);
  if (!options.host.empty()) {
    report::RunReport report;
    run_and_print(
        [&] {
          executor::test_on_real_board(options.host, project, wheels, options.project.run.offline, report);
        },
        report, options.json);
    return ExitCode::ok;
  }
  const Strings sonames =
      audit::list_system_libraries(wheels, project.profile.target, TempDirectory().path());
  BuildSession session(project, options.project, [&](const auto& loaded, const auto& plan_options) {
    return planner::plan_test(loaded, plan_options, wheels, guess_packages_for_libraries(sonames, loaded));
  });
  run_and_print(session.runner, options.json);
  return ExitCode::ok;
}

}  // namespace t4p::cli
