#pragma once

// Each command's options, and the function that runs it.

#include "t4p/executor/runner.hpp"
#include "t4p/resolver/resolver.hpp"
#include "t4p/store/garbage_collector.hpp"

namespace t4p::cli {

// What selects and shapes a plan.
struct ProjectOptions {
  std::string profile;
  Strings recipes;  // Or requirements.
  resolver::Options resolver;
  Strings settings;  // NAME=VALUE
  std::string variant;
  std::string accel = "on";
  bool manylinux = false;
  bool locked = false;
  fs::path lock_file;
  std::string snapshot;
  executor::RunOptions run;
};

// Of `build`, `plan`, `fetch` and `lock`.
struct BuildOptions {
  ProjectOptions project;
  Strings profiles;  // Each becomes project.profile in turn.
  std::optional<std::chrono::seconds> time_limit;
  bool json = false;
};
using BuildCommand = ExitCode (*)(const BuildOptions&);
ExitCode run_build_command(const BuildOptions& options);
ExitCode run_plan_command(const BuildOptions& options);
ExitCode run_fetch_command(const BuildOptions& options);
ExitCode run_lock_command(const BuildOptions& options);
// Returns the highest exit code.
int run_for_each_profile(const BuildOptions& options, BuildCommand command);

// Of `audit` and `test`.
struct WheelOptions {
  ProjectOptions project;
  Strings wheels;
  std::string recipe;
  std::string host;  // A board, as ssh knows it.
  bool json = false;
};
ExitCode run_audit_command(const WheelOptions& options);
ExitCode run_test_command(const WheelOptions& options);

struct DeployOptions {
  std::string host;
  std::string profile;
  fs::path output_directory = "dist";
  std::string environment = "venv";  // On the board, from the home directory.
};
ExitCode run_deploy_command(const DeployOptions& options);

struct CheckOptions {
  Strings files;
};
ExitCode run_check_command(const CheckOptions& options);

struct ListOptions {
  bool json = false;
};
ExitCode run_list_command(const ListOptions& options);

struct LogsOptions {
  std::string step;
  std::string profile;
  bool follow = false;
};
ExitCode run_logs_command(const LogsOptions& options);

struct StatusOptions {
  std::string profile;
  bool json = false;
  bool cpu = false;
};
ExitCode run_status_command(const StatusOptions& options);

struct ShellOptions {
  ProjectOptions project;
  std::string step;
  fs::path patch;
};
ExitCode run_shell_command(const ShellOptions& options);

struct DoctorOptions {
  std::string profile;
};
ExitCode run_doctor_command(const DoctorOptions& options);

struct IndexOptions {
  fs::path directory;
};
ExitCode run_index_command(const IndexOptions& options);

struct NewProfileOptions {
  std::string name;
  std::string host;
  fs::path report;
};
ExitCode run_new_profile_command(const NewProfileOptions& options);

struct NewScriptOptions {};
ExitCode run_new_script_command(const NewScriptOptions& options);

struct NewRecipeOptions {
  ProjectOptions project;
  std::string name;
  config::Source source;
  std::string package;  // Of the latest wheelhouse, in place of a source.
};
ExitCode run_new_recipe_command(const NewRecipeOptions& options);

// Of `store export` and `store import`.
struct ArchiveOptions {
  fs::path archive;
  std::optional<uint64_t> max_size;
};
ExitCode run_export_command(const ArchiveOptions& options);
ExitCode run_import_command(const ArchiveOptions& options);

struct CleanOptions {
  store::RetentionLimits limits;
  bool json = false;
};
ExitCode run_clean_command(const CleanOptions& options);

struct WorkerOptions {
  ProjectOptions project;
  std::string suite;
  std::string architecture;
  std::string compiler;
  int step_job_count = 0;  // Not 0: it runs one whole step.
};
ExitCode run_worker_command(const WorkerOptions& options);

// Prints what `work` throws, and returns the exit code.
int run_and_report_errors(const std::function<int()>& work);

}  // namespace t4p::cli
