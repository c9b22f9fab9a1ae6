#pragma once

#include "plan_builder.hpp"

namespace t4p::planner {

using steps::Root;

// Plans the steps that recipes share: indexes, native tools and roots.
class SystemPlanner {
 public:
  SystemPlanner(const config::Profile& target_profile, const PlanOptions& plan_options);

  // Each adds its step on first use.
  steps::PackageIndex get_target_index();
  steps::PackageIndex get_source_index(const std::string& suite);
  steps::PackageManagerConfig get_package_manager();

  Dependency add_native_tools();
  // A root with Python and pip, as on a board.
  void add_board_root();
  // The board's root with compilers, and the toolchain.
  void add_build_root();

  // These take a step that has only its id and recipe, and perhaps a summary.
  // Returns `root` with one more layer.
  Root add_packages(Step step, Root root, steps::Packages packages, const Dependencies& required_by = {});
  Dependency add_host_packages(Step step, steps::Packages packages);
  // Adds no step if there are no requirements.
  Dependencies add_pip(Step step, Strings requirements);
  Dependency add_test(Step step, steps::TestWheels action);

  // Returns `root` with the steps that give the recipe native compilers, or its Rust release.
  Root add_compilers(const config::Recipe& recipe, Root root, bool has_own_packages);

  bool is_native() const { return options.host_machine == profile.target.arch.name; }

  const config::Profile& profile;
  const PlanOptions& options;
  PlanBuilder builder;
  Root board_root;
  Root build_root;

 private:
  steps::PackageIndex get_index(const std::string& id, const config::DebianArchive& archive,
                                bool for_sources);
  steps::PackageIndex get_host_index();
  steps::PackageIndex get_compiler_index();
  Dependency add_bootstrap();
  Dependency add_import(const config::ImportedRoot& imported);
  std::string describe_toolchain_step() const;
  bool can_replace_compilers() const;
  steps::RustRelease make_rust_release(const config::RustRelease& release, bool runs_on_host) const;

  std::map<std::string, steps::PackageIndex> indexes_;  // By step id.
};

// Without the properties that only the audit reads, so that changing those compiles nothing.
Target get_emulated_target(Target target);

}  // namespace t4p::planner
