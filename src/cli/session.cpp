#include "session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "display.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/url.hpp"

namespace t4p::cli {
namespace {

planner::PlanOptions make_plan_options(const ProjectOptions& options, const config::Profile& profile,
                                       const store::Store& store) {
  register_if_secret("", options.snapshot);
  planner::PlanOptions plan_options{
      .accel = options.accel == "on",
      .manylinux = options.manylinux,
      .has_workers = !options.run.workers.empty(),
      .host_machine = host::get_machine(),
      .host_architecture = host::get_debian_architecture(),
      .exclusions = {{store.path().parent_path(), options.run.output_directory / profile.name},
                     options.run.output_directory},
      .snapshot = encode_credentials(options.snapshot)};
  if (options.run.cache && !options.run.cache->directory.empty())
    plan_options.exclusions.directories.push_back(options.run.cache->directory);
  plan_options.exclusions = plan_options.exclusions.resolve();

  if (options.locked) plan_options.lock_file = store::LockFile::read(get_lock_file(options, profile));
  return plan_options;
}

executor::RunOptions make_run_options(executor::RunOptions options, const config::Profile& profile,
                                      const store::Store& store) {
  options.on_change = make_progress_observer(store, profile.name);
  if (options.offline) options.workers.clear();
  if (options.offline && options.cache && options.cache->directory.empty()) options.cache.reset();
  return options;
}

}  // namespace

BuildSession::BuildSession(const ProjectOptions& options, const PlanFactory& make_plan)
    : BuildSession(load_project(options), options, make_plan) {}

BuildSession::BuildSession(config::Project loaded_project, const ProjectOptions& options,
                           const PlanFactory& make_plan)
    : project(std::move(loaded_project)),
      store(open_store()),
      plan(make_plan(project, make_plan_options(options, project.profile, store))),
      runner(project, plan, store, make_run_options(options.run, project.profile, store)) {}

config::Project load_project(const ProjectOptions& options) {
  auto project = config::load_project(options.profile, options.recipes, parse_settings(options));
  if (!options.variant.empty()) config::keep_variant(project, options.variant);
  return project;
}

store::Store open_store() {
  return store::Store(store::Store::get_default_home());
}

StringMap parse_settings(const ProjectOptions& options) {
  StringMap settings;
  for (const auto& setting : options.settings) {
    const size_t sign = setting.find('=');
    if (sign == std::string::npos || sign == 0)
      throw Error(ExitCode::bad_input, "--set takes NAME=VALUE, not '" + setting + "'");
    settings[setting.substr(0, sign)] = setting.substr(sign + 1);
  }
  return settings;
}

fs::path get_lock_file(const ProjectOptions& options, const config::Profile& profile) {
  return options.lock_file.empty() ? fs::path(profile.name + ".lock") : options.lock_file;
}

store::LockFile read_lock_file_to_replace(const fs::path& file) {
  if (!fs::exists(fs::symlink_status(file)) || (fs::is_regular_file(file) && fs::is_empty(file))) return {};
  try {
    return store::LockFile::read(file);
  } catch (Error& error) {
    error.hint = "`lock` replaces only a valid lock file; remove this one, or name another with --lock-file";
    throw;
  }
}

std::vector<report::RunReport> load_profile_reports(const store::Store& store, const std::string& profile) {
  const std::string name =
      matches_any({"*.yaml", "*.yml"}, profile) ? fs::path(profile).stem().string() : profile;
  auto reports = report::load_reports(store);
  std::erase_if(reports, [&](const auto& report) { return !name.empty() && report.profile != name; });
  for (auto& report : reports) {
    for (auto& step : report.steps) {
      if (step.status == "running" && !store.is_locked(report.lock)) step.status = "pending";
    }
  }
  return reports;
}

void print_json(const nlohmann::json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_report(const report::RunReport& report, bool json) {
  if (json) return print_json(to_json_value(report));
  if (!std::ranges::contains(report.steps, "ran", &report::StepReport::status))
    fmt::print(stderr, "Everything is up to date.\n");
  for (const auto& artifact : report.artifacts) fmt::print("{}\n", artifact.path);
  if (report.install.empty()) return;
  for (const auto& step : report.steps) {
    if (step.status == "skipped") continue;
    if (matches_any({"*/audit", "*/audit:*"}, step.id))
      fmt::print(stderr, "{}: no finding{}{}\n", step.id, step.note.empty() ? "" : "; ", step.note);
    if (matches_any({"*/test", "*/test:*"}, step.id)) fmt::print(stderr, "{}: {}\n", step.id, step.note);
  }
  fmt::print("\nOn the board, in a directory with the wheels:\n  {}\n", join(report.install, "\n  "));
}

void run_and_print(const std::function<void()>& work, const report::RunReport& report, bool json) {
  try {
    const ProgressDisplayGuard display(report);
    work();
  } catch (...) {
    if (json) print_json(to_json_value(report));
    for (const auto& artifact : json ? std::span<const report::Artifact>() : report.artifacts)
      fmt::print("{}\n", artifact.path);
    throw;
  }
  print_report(report, json);
}

void run_and_print(executor::Runner& runner, bool json) {
  run_and_print([&] { runner.run(); }, runner.state().report, json);
}

}  // namespace t4p::cli
