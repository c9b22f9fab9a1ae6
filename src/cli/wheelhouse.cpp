#include "wheelhouse.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "t4p/resolver/requirements_file.hpp"
#include "wheelhouse_summary.hpp"

namespace t4p::cli {
namespace {

PackageFailures list_unresolved_packages(const resolver::Resolution& resolution) {
  PackageFailures failures;
  for (const auto& package : resolution.packages) {
    if (!package.error.empty())
      failures[package.id] = {.code = std::to_underlying(ExitCode::step_failed), .message = package.error};
  }
  return failures;
}

// Without the failed packages and those that need them.
config::Project make_wheelhouse_project(const resolver::Resolution& resolution,
                                        const PackageFailures& failures, const ProjectOptions& options,
                                        const std::string& pin_name) {
  auto omitted = list_failed_ids(failures);
  const StringMap blocked = resolution.find_blocked_packages(omitted);
  omitted.insert_range(std::views::keys(blocked));
  config::Project project = resolver::make_project(
      resolution, omitted, options.profile, parse_settings(options), open_store().path() / "downloads");
  config::keep_variant(project, options.variant);
  project.wheelhouse = pin_name;
  return project;
}

class WheelhouseBuild {
 public:
  explicit WheelhouseBuild(const ProjectOptions& options)
      : options_(options),
        resolver_(options.recipes, options.resolver,
                  {store_, options.profile, parse_settings(options), options.run.offline,
                   [this] { return fetch_indexes(options_); }}) {}

  void resolve() {
    if (options_.locked) {
      const auto lock_file = store::LockFile::read(get_lock_file(options_, resolver_.get_profile()));
      resolution_ =
          resolver_.take_locked(lock_file.require(lock_file.wheelhouses, resolver_.get_lock_name()));
    } else {
      resolution_ = resolver_.resolve(options_.run.refresh);
    }
    failures_ = list_unresolved_packages(resolution_);
  }

  void require_all_resolved() const {
    Strings lines;
    for (const auto& [id, failure] : failures_) lines.push_back(id + ": " + failure.message);
    if (!lines.empty())
      throw Error(ExitCode::step_failed, join(lines, "\n"), "`t4p build` would build the other packages");
  }

  config::Project make_project() const {
    return make_wheelhouse_project(resolution_, failures_, options_, resolver_.get_pin_name());
  }

  ExitCode run(WheelhouseGoal goal, bool json) {
    const fs::path directory = options_.run.output_directory / resolver_.get_profile().name;
    const fs::path lock_file = get_lock_file(options_, resolver_.get_profile());
    if (goal == WheelhouseGoal::deliver) resolver::RequirementsFile::require_replaceable(directory);
    if (goal == WheelhouseGoal::lock) read_lock_file_to_replace(lock_file);
    resolve();
    const std::optional<Error> error = run_until_stable(goal);
    const bool is_complete = !error && failures_.empty();
    report::ReportWriter().save(store_, report_);
    if (goal == WheelhouseGoal::deliver) update_requirements_file(directory, is_complete);
    if (error && !report_.steps.empty() && report_.steps.back().status != "failed") {
      if (json) print_json(to_json_value(report_));
      throw Error(*error);
    }
    const bool has_lock_file = goal == WheelhouseGoal::lock && is_complete;
    if (error) report_.install.clear();
    print_wheelhouse_summary(resolution_, failures_, report_, options_.profile, json && !has_lock_file);
    if (error) throw Error(*error);
    if (has_lock_file && json) print_json({{"path", lock_file.string()}});
    if (has_lock_file && !json) fmt::print("{}\n", lock_file.string());
    int exit_code = 0;
    for (const auto& failure : std::views::values(failures_)) exit_code = std::max(exit_code, failure.code);
    return static_cast<ExitCode>(exit_code);
  }

 private:
  // The whole set is tested last, since a changed resolution would make that test useless.
  std::optional<Error> run_until_stable(WheelhouseGoal goal) {
    constexpr int max_pass_count = 50;
    bool tests_whole_set = resolver_.is_confirmed();
    for (int count = 0; count < max_pass_count; ++count) {
      PassResult result = run_once(goal, tests_whole_set);
      options_.run.refresh = false;
      const bool has_new_failures = !result.failures.empty();
      merge_report(std::move(result.report));
      failures_.merge(result.failures);
      const bool is_set_rejected = result.error && result.error->code == ExitCode::wheel_rejected;
      if (result.error && !is_set_rejected) return result.error;
      const bool has_changed = update_resolution(resolver_.learn(resolution_, result.outcomes));
      if (!has_changed && tests_whole_set && !has_new_failures) return result.error;
      tests_whole_set = !has_changed;
    }
    return Error(ExitCode::step_failed,
                 fmt::format("the requirements still change after {} builds", max_pass_count));
  }

  PassResult run_once(WheelhouseGoal goal, bool tests_whole_set) const {
    const auto make_plan = [&](const config::Project& project, const planner::PlanOptions& plan_options) {
      planner::Plan plan = planner::plan_wheelhouse(project, plan_options, tests_whole_set);
      if (goal != WheelhouseGoal::deliver) plan.deliveries.clear();
      return plan;
    };
    return run_pass(make_project(), options_, make_plan, [&](const executor::RunState& state) {
      if (goal != WheelhouseGoal::lock || !tests_whole_set || !failures_.empty()) return;
      const fs::path file = get_lock_file(options_, resolver_.get_profile());
      store::LockFile pins = executor::collect_pins({&state}, options_.snapshot);
      pins.wheelhouses[resolver_.get_lock_name()] = resolver::make_portable_text(resolution_);
      pins.merge(read_lock_file_to_replace(file));
      pins.write(file);
    });
  }

  // Returns whether any steps change. A failed package is tried again only if it or what it needs has
  // changed.
  bool update_resolution(resolver::Resolution next) {
    std::set<std::string> changed;
    for (const auto& package : next.packages) {
      const auto old = std::ranges::find(resolution_.packages, package.id, &resolver::Package::id);
      if (old == resolution_.packages.end() || !old->has_same_build(package)) changed.insert(package.id);
    }
    const bool has_changed = !changed.empty() || next.packages.size() != resolution_.packages.size();
    const StringMap affected = next.find_blocked_packages(changed);
    std::erase_if(failures_, [&](const auto& entry) {
      return changed.contains(entry.first) || affected.contains(entry.first) ||
             !std::ranges::contains(next.packages, entry.first, &resolver::Package::id);
    });
    resolution_ = std::move(next);
    failures_.merge(list_unresolved_packages(resolution_));
    if (has_changed) spdlog::info("continuing with what the builds have shown of their requirements");
    return has_changed;
  }

  // Keeps the steps that earlier passes ran, and those of failed packages, which later passes omit.
  void merge_report(report::RunReport next) {
    std::vector<report::StepReport> omitted;
    for (auto& old : report_.steps) {
      const auto position = std::ranges::find(next.steps, old.id, &report::StepReport::id);
      if (position == next.steps.end()) {
        if (failures_.contains(old.id.substr(0, old.id.find('/')))) omitted.push_back(std::move(old));
      } else if (position->status == "cached" && old.status == "ran" && position->key == old.key) {
        *position = std::move(old);
      } else {
        position->seconds += old.seconds;
      }
    }
    next.steps.insert_range(next.steps.begin(), omitted);
    report_ = std::move(next);
  }

  // An incomplete build may have replaced wheels that the old file names.
  void update_requirements_file(const fs::path& directory, bool is_complete) const {
    resolver::RequirementsFile file{.install_commands = report_.install};
    for (const auto& [path, hash] : report_.artifacts) {
      if (path.ends_with(".whl")) file.wheel_hashes[fs::path(path).filename()] = hash;
    }
    if (is_complete) return file.write(directory);
    if (resolver::RequirementsFile::read(directory)) fs::remove(directory / resolver::RequirementsFile::name);
  }

  ProjectOptions options_;
  store::Store store_ = open_store();
  resolver::Resolver resolver_;
  resolver::Resolution resolution_;
  PackageFailures failures_;
  report::RunReport report_;
};

}  // namespace

bool is_wheelhouse(const ProjectOptions& options) {
  return !options.resolver.requirement_files.empty() || !options.resolver.constraint_files.empty() ||
         std::ranges::any_of(options.recipes, resolver::is_requirement);
}

ExitCode build_wheelhouse(const BuildOptions& options, WheelhouseGoal goal) {
  return WheelhouseBuild(options.project).run(goal, options.json);
}

config::Project load_wheelhouse_project(const ProjectOptions& options) {
  WheelhouseBuild build(options);
  build.resolve();
  build.require_all_resolved();
  return build.make_project();
}

config::Project load_stored_wheelhouse_project(const ProjectOptions& options, const std::string& pin_name) {
  const resolver::Resolution resolution = resolver::load_resolution(open_store(), pin_name);
  return make_wheelhouse_project(resolution, list_unresolved_packages(resolution), options, pin_name);
}

}  // namespace t4p::cli
