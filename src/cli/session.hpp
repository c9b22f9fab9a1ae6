#pragma once

// What several commands share.

#include <nlohmann/json_fwd.hpp>

#include "commands.hpp"

namespace t4p::cli {

// The project, plan and runner that a command's options stand for.
struct BuildSession {
  using PlanFactory = std::function<planner::Plan(const config::Project&, const planner::PlanOptions&)>;
  explicit BuildSession(const ProjectOptions& options, const PlanFactory& make_plan = planner::plan_build);
  BuildSession(config::Project loaded_project, const ProjectOptions& options, const PlanFactory& make_plan);
  BuildSession(const BuildSession&) = delete;
  BuildSession& operator=(const BuildSession&) = delete;

  config::Project project;
  store::Store store;
  planner::Plan plan;
  executor::Runner runner;
};

config::Project load_project(const ProjectOptions& options);
store::Store open_store();
StringMap parse_settings(const ProjectOptions& options);
fs::path get_lock_file(const ProjectOptions& options, const config::Profile& profile);
// Empty if it does not exist. Throws for a file of another format.
store::LockFile read_lock_file_to_replace(const fs::path& file);

// Those of the profile, unless it is empty; the latest first.
std::vector<report::RunReport> load_profile_reports(const store::Store& store, const std::string& profile);

void print_json(const nlohmann::json& value);
void print_report(const report::RunReport& report, bool json);
// Runs `work`, which fills `report`, and prints the results. With `json` it also prints them if `work`
// throws.
void run_and_print(const std::function<void()>& work, const report::RunReport& report, bool json);
void run_and_print(executor::Runner& runner, bool json);

}  // namespace t4p::cli
