#include <algorithm>

#include "recipe_planner.hpp"
#include "source_planner.hpp"
#include "t4p/steps/results.hpp"

namespace t4p::planner {
namespace {

// Plans one package after the other, since a package's root can depend on the wheels of earlier ones.
class WheelhousePlanner : RecipePlanner {
 public:
  WheelhousePlanner(const config::Project& project, const PlanOptions& options)
      : RecipePlanner(project, options, nullptr) {}

  Plan make_wheelhouse_plan(bool tests_whole_set) && {
    system_.add_board_root();
    system_.add_build_root();
    system_.builder.start_build_phase();
    for (auto& state : states_) {
      add_member(state);
      planned_[state.recipe->name] = &state;
    }
    RecipeStates delivered;
    for (const auto& state : states_) {
      if (get_member(state).is_delivered) delivered.push_back(&state);
    }
    for (const auto* state : delivered) add_member_test(*state);
    if (tests_whole_set && !delivered.empty()) add_set_test(delivered);
    return std::move(system_.builder).finish(std::move(deliveries_));
  }

 private:
  // A recipe that is only needed by another one has the defaults.
  static const config::WheelhouseMember& get_member(const RecipeState& state) {
    static const config::WheelhouseMember defaults;
    return state.recipe->member ? *state.recipe->member : defaults;
  }

  // Omits those that are not planned yet.
  RecipeStates find_states(const Strings& names) const {
    RecipeStates states;
    for (const auto& name : names) {
      if (planned_.contains(name)) states.push_back(planned_.at(name));
    }
    return states;
  }

  void add_member(RecipeState& state) {
    const Recipe& recipe = *state.recipe;
    const auto& member = get_member(state);
    RecipeStates installed = find_states(member.is_inferred ? member.dependencies : Strings{});
    std::erase_if(installed, [](const auto* other) { return is_pure_published_wheel(*other); });
    if (is_pure_published_wheel(state)) installed.clear();
    state.library_wheels = list_steps(installed, &RecipeState::audit);
    if (member.published_wheel) {
      state.requirements = state.bundle = system_.builder.add(make_step(
          recipe, "wheel", "take the published wheel",
          steps::FetchWheel{*member.published_wheel,
                            member.is_tool ? std::nullopt : std::optional(system_.profile.target)}));
    } else {
      add_build(state);
    }
    state.audit = state.bundle;
    if (member.is_tool || (is_pure_published_wheel(state) && !member.is_delivered)) return;
    installed.append_range(state.needs);
    installed.push_back(&state);
    audit_roots_[&state] = add_audit(state, installed);
  }

  static bool is_pure_published_wheel(const RecipeState& state) {
    const auto& wheel = get_member(state).published_wheel;
    return wheel && wheel->url.ends_with("-any.whl");
  }

  void add_build(RecipeState& state) {
    const Recipe& recipe = *state.recipe;
    const auto& member = get_member(state);
    const RecipeStates environment = find_states(member.build_environment);
    state.root.sources = add_sources(system_, recipe);
    add_preparation(state, list_steps(environment, &RecipeState::requirements));
    if (member.is_inferred) {
      // Without the package's own layers, so that packages with equal requirements share it.
      steps::CreateEnvironment action{.root = system_.build_root, .system_modules = member.system_modules};
      // A pure wheel has an audit step only if it is delivered, which must not change this key.
      for (const auto* other : environment)
        (get_member(*other).is_tool ? action.tool_wheels : action.wheels)
            .push_back(is_pure_published_wheel(*other) ? other->bundle : other->audit);
      state.root.work.push_back(system_.builder.add(make_step(
          recipe, "environment", "install the build requirements: " + join(member.build_environment, ", "),
          std::move(action))));
      state.root.path.insert(state.root.path.begin(), steps::build_environment_directory / "bin");
    }
    add_commands(state);
    add_bundle(state);
  }

  void add_member_test(const RecipeState& state) {
    const Recipe& recipe = *state.recipe;
    const auto& member = get_member(state);
    RecipeStates others =
        find_states(member.tests_read_source ? member.test_environment : member.dependencies);
    for (const auto* needed : state.needs) {
      if (!std::ranges::contains(others, needed)) others.push_back(needed);
    }
    steps::TestWheels test{.root = audit_roots_.at(&state),
                           .input_artifacts = {state.audit},
                           .runtime_dependencies = list_steps(others, &RecipeState::audit),
                           .pip_wheels = state.pip_run,
                           .tests = recipe.tests,
                           .wheelhouse = {{.sees_system_modules = !member.is_inferred,
                                           .is_published = member.published_wheel.has_value()}}};
    if (!others.empty()) {
      others.push_back(&state);
      test.root.system = add_runtime(make_step(recipe, "test-runtime"), others).system;
    }
    if (member.tests_read_source) test.root.sources = state.root.sources;
    deliveries_.push_back({&recipe, state.bundle.index, state.audit.index,
                           system_.add_test(make_step(recipe, "test"), std::move(test)).index});
  }

  void add_set_test(const RecipeStates& delivered) {
    steps::TestWheels test{.root = add_runtime({"wheelhouse/runtime"}, delivered),
                           .wheelhouse = {{.is_whole_set = true}}};
    // An amendment's `test` replaces the import, which may need hardware.
    for (const auto* state : delivered) {
      const bool replaces_import =
          state->recipe->amends && !state->recipe->tests.empty() && !get_member(*state).tests_read_source;
      (replaces_import ? test.pip_wheels : test.runtime_dependencies).push_back(state->audit);
      if (state->recipe->target) test.root.target = get_emulated_target(*state->recipe->target);
    }
    for (const auto& delivery : deliveries_) test.preceding_tests.value.push_back({delivery.test});
    system_.add_test({"wheelhouse/test", "install all wheels with pip, check them, and import them together"},
                     std::move(test));
  }

  std::map<std::string, const RecipeState*> planned_;
  std::map<const RecipeState*, Root> audit_roots_;
};

}  // namespace

Plan plan_wheelhouse(const config::Project& project, const PlanOptions& options, bool tests_whole_set) {
  return WheelhousePlanner(project, options).make_wheelhouse_plan(tests_whole_set);
}

}  // namespace t4p::planner
