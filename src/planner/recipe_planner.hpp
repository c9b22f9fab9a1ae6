#pragma once

#include "system_planner.hpp"

namespace t4p::planner {

using config::Recipe;

// One recipe, or one variant of it, and its steps so far.
struct RecipeState {
  const Recipe* recipe;
  std::vector<const RecipeState*> needs;  // Directly or not, in build order.
  Root root;
  Dependencies commands;
  Dependencies pip_build;
  Dependencies pip_run;
  Dependencies library_wheels;  // In a wheelhouse: its dependencies that may have shared libraries.
  std::optional<Dependency> declared_requirements;
  Dependency requirements{};  // Names the packages that its wheels need at run time.
  Dependency bundle{};
  Dependency audit{};
};
using RecipeStates = std::vector<const RecipeState*>;

Dependencies list_steps(const RecipeStates& states, Dependency RecipeState::* step);
Step make_step(const Recipe& recipe, const std::string& name, std::string summary = {},
               steps::Action action = {});

// Plans each recipe from its sources to its test.
class RecipePlanner {
 public:
  // `recipes_to_build` is set for `fetch`.
  RecipePlanner(const config::Project& project, const PlanOptions& options, const Strings* recipes_to_build);
  Plan make_plan() &&;

 protected:
  void resolve_needs();
  void add_package_check();
  bool is_git_optional() const;
  void add_preparation(RecipeState& state, const Dependencies& required_by = {});
  void add_needs(RecipeState& state);
  std::optional<Dependency> add_requirements(const RecipeState& state);
  void add_commands(RecipeState& state);
  static Dependencies list_runtime_dependencies(const RecipeState& state);
  void add_bundle(RecipeState& state);
  Root add_runtime(Step step, const RecipeStates& states);
  // Returns the root that it is audited in.
  Root add_audit(RecipeState& state, const RecipeStates& installed);
  void add_checks(RecipeState& state);
  void add_wheelhouse_test();
  const config::Project& project_;
  SystemPlanner system_;
  const Strings* recipes_to_build_;
  std::vector<RecipeState> states_;
  std::vector<Delivery> deliveries_;
  const steps::ExternalInputs bundle_tools_{steps::make_host_program_input("patchelf"),
                                            steps::make_shipped_input("data/audit.yaml")};
  const steps::ExternalInputs audit_tools_{
      steps::make_host_program_input("llvm-strip"), steps::make_host_program_input(T4P_LLVM_LIBRARY),
      steps::make_shipped_input("data/audit.yaml"), steps::make_shipped_input("data/manylinux.yaml"),
      steps::make_shipped_input("data/stable_abi.yaml")};
};

}  // namespace t4p::planner
