#include "recipe_planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "source_planner.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/steps/results.hpp"
#include "t4p/toolchain/native_tools.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::planner {
namespace {

const Strings builtin_step_names{"source", "packages",     "host-packages",    "pip",     "pip-run",
                                 "needs",  "requirements", "bundle",           "runtime", "audit",
                                 "test",   "compilers",    "native-compilers", "rust",    "crates"};

steps::Packages list_run_packages(const RecipeStates& states) {
  steps::Packages packages;
  std::set<std::string_view> names;
  for (const auto* state : states) {
    for (const auto& package : state->recipe->run_packages) {
      if (names.insert(package.name).second) packages.push_back(package);
    }
  }
  return packages;
}

// A recipe with a step that has the network runs cargo's downloads itself.
bool uses_rust(const Recipe& recipe) {
  if (std::ranges::any_of(recipe.steps, [](const auto& step) { return step.enabled && step.network; }))
    return false;
  const auto is_rust_package = [](const std::string& name) {
    return matches_any(toolchain::get_native_tool_catalog().rust_packages, name);
  };
  return recipe.rust || std::ranges::any_of(recipe.build_packages, is_rust_package, &config::Package::name) ||
         std::ranges::any_of(recipe.pip_packages, is_rust_package);
}

bool builds_wheel(const config::Step& command) {
  return command.enabled && command.builtin == "python-wheel";
}

bool may_make_wheels(const Recipe& recipe) {
  return std::ranges::any_of(recipe.artifacts, [](const auto& pattern) {
    return pattern.ends_with(".whl") || pattern.ends_with('*');
  });
}

Strings list_pip_run_requirements(const RecipeStates& states, Strings requirements = {}) {
  for (const auto* state : states) append(requirements, state->recipe->pip_run_packages);
  return requirements;
}

// For a patch or a command, whose name must not take a built-in step's id.
std::string get_unreserved_name(const std::string& name) {
  return contains(builtin_step_names, name) ? name + "-2" : name;
}

}  // namespace

Dependencies list_steps(const RecipeStates& states, Dependency RecipeState::* step) {
  Dependencies dependencies;
  dependencies.reserve(states.size());
  for (const auto* state : states) dependencies.push_back(state->*step);
  return dependencies;
}

Step make_step(const Recipe& recipe, const std::string& name, std::string summary, steps::Action action) {
  return {recipe.name + "/" + name, std::move(summary), std::move(action), &recipe};
}

RecipePlanner::RecipePlanner(const config::Project& project, const PlanOptions& options,
                             const Strings* recipes_to_build)
    : project_(project), system_(project.profile, options), recipes_to_build_(recipes_to_build) {
  resolve_needs();
}

Plan RecipePlanner::make_plan() && {
  if (!system_.profile.imported) add_package_check();
  for (auto& state : states_) state.root.sources = add_sources(system_, *state.recipe);
  system_.add_board_root();
  system_.add_build_root();
  for (auto& state : states_) add_preparation(state);
  system_.builder.start_build_phase();
  for (auto& state : states_) {
    add_commands(state);
    add_bundle(state);
    add_checks(state);
  }
  add_wheelhouse_test();
  return std::move(system_.builder).finish(std::move(deliveries_));
}

// A recipe comes after all that it needs, so one backward pass finds the indirect ones.
void RecipePlanner::resolve_needs() {
  std::map<std::string_view, std::vector<size_t>> variants_by_name;
  for (const auto& recipe : project_.recipes) {
    variants_by_name[recipe.name].push_back(states_.size());
    states_.push_back({&recipe});
  }
  std::vector<std::vector<const std::vector<size_t>*>> direct_needs(states_.size());
  for (size_t index = 0; index < states_.size(); ++index) {
    for (const auto& name : states_[index].recipe->needs)
      direct_needs[index].push_back(&variants_by_name.at(name));
    const std::string& variant = states_[index].recipe->variant;
    const auto select_variant = [&](const std::vector<size_t>& candidates) {
      for (size_t rank = 1; rank < candidates.size(); ++rank) {
        if (states_[candidates[rank]].recipe->variant == variant) return candidates[rank];
      }
      return candidates.front();
    };
    std::vector<char> is_needed(index + 1);
    is_needed[index] = 1;
    for (size_t other = index + 1; other-- > 0;) {
      if (is_needed[other] == 0) continue;
      for (const auto* candidates : direct_needs[other]) is_needed[select_variant(*candidates)] = 1;
      if (other != index) states_[index].needs.push_back(&states_[other]);
    }
    std::ranges::reverse(states_[index].needs);
  }
}

void RecipePlanner::add_package_check() {
  steps::CheckPackages action{system_.get_target_index()};
  for (const auto& recipe : project_.recipes) {
    action.packages.append_range(recipe.build_packages);
    action.packages.append_range(recipe.run_packages);
  }
  system_.builder.add({"system/resolve", "check that every package exists", std::move(action)});
}

// A lock file of release 0.1 does not pin git.
bool RecipePlanner::is_git_optional() const {
  const auto& lock_file = system_.options.lock_file;
  return lock_file && std::ranges::none_of(std::views::keys(lock_file->files), [](const auto& name) {
           return matches_any({"git[-_][0-9]*"}, name);
         });
}

void RecipePlanner::add_preparation(RecipeState& state, const Dependencies& required_by) {
  const Recipe& recipe = *state.recipe;
  steps::Packages packages = recipe.build_packages;
  packages.append_range(list_run_packages(state.needs));
  if (system_.is_native() && system_.profile.manager == "apt") packages.append_range(recipe.host_packages);
  if (fetch::needs_git(recipe, system_.options.exclusions))
    packages.push_back({is_git_optional() ? "?git" : "git", {}});
  const bool has_own_packages = !packages.empty();
  Root root = system_.add_packages(make_step(recipe, "packages"), system_.build_root, std::move(packages),
                                   required_by);
  root = system_.add_compilers(recipe, std::move(root), has_own_packages);
  if (!system_.is_native() && !recipe.host_packages.empty())
    root.system.insert(root.system.begin(),
                       system_.add_host_packages(make_step(recipe, "host-packages"), recipe.host_packages));
  root.sources = std::move(state.root.sources);
  state.pip_build =
      system_.add_pip(make_step(recipe, "pip"), list_pip_run_requirements(state.needs, recipe.pip_packages));
  state.pip_run = system_.add_pip(make_step(recipe, "pip-run"),
                                  list_pip_run_requirements(state.needs, recipe.pip_run_packages));
  for (const auto& patch : recipe.patches) {
    root.work.push_back(system_.builder.add(make_step(
        recipe, get_unreserved_name(patch.name), patch.system ? "patch the build root" : "patch the source",
        steps::ApplyPatch{root,
                          recipe.env,
                          patch.name,
                          make_file_or_download(patch.file, patch.download),
                          patch.strip,
                          (patch.system ? "/" : steps::source_mount_point) / patch.directory,
                          patch.target,
                          patch.unless,
                          {patch.location}})));
  }
  if (uses_rust(recipe))
    root.work.push_back(
        system_.builder.add(make_step(recipe, "crates", "fetch the Rust crates",
                                      steps::FetchCrates{root, {{system_.profile.crates_index}}})));
  state.root = std::move(root);
}

void RecipePlanner::add_needs(RecipeState& state) {
  Strings names = state.recipe->needs;
  if (!state.pip_build.empty()) names.emplace_back("the wheels from pip");
  if (names.empty()) return;
  steps::InstallNeeds action{state.root, list_steps(state.needs, &RecipeState::audit),
                             list_steps(state.needs, &RecipeState::bundle)};
  action.wheels.append_range(state.pip_build);
  state.root.work.push_back(system_.builder.add(
      make_step(*state.recipe, "needs", "install " + join(names, ", "), std::move(action))));
}

// Returns no step where only a build can tell the requirements.
std::optional<Dependency> RecipePlanner::add_requirements(const RecipeState& state) {
  const Recipe& recipe = *state.recipe;
  steps::ReadRequirements action{.root = state.root,
                                 .env = recipe.env,
                                 .script = {get_share_directory() / "data/steps/read_requirements.py"},
                                 .pip_wheels = state.pip_run};

  for (const auto& command : recipe.steps) {
    if (!may_make_wheels(recipe) || !builds_wheel(command)) continue;
    action.directories.push_back(command.directory);
    for (const auto& [name, value] : command.env) action.env[name] = value;
  }
  if (contains(*recipes_to_build_, recipe.name) || (may_make_wheels(recipe) && action.directories.empty()))
    return std::nullopt;
  for (const auto* needed : state.needs)
    action.provided_names.push_back(python::normalize_name(needed->recipe->name));
  return system_.builder.add(
      make_step(recipe, "requirements", "read the run-time requirements from the source", std::move(action)));
}

void RecipePlanner::add_commands(RecipeState& state) {
  const Recipe& recipe = *state.recipe;
  // The requirements are read after the commands that may edit them, unless those need other recipes built.
  bool reads_requirements = recipes_to_build_ != nullptr;
  const auto read_requirements = [&] {
    if (std::exchange(reads_requirements, false)) state.declared_requirements = add_requirements(state);
  };
  if (!state.needs.empty() || std::ranges::none_of(recipe.steps, builds_wheel)) read_requirements();
  add_needs(state);
  // Staged files end up in wheels too. Other artifacts are not stripped after the audit.
  const bool keeps_symbols = recipe.artifacts.empty() || may_make_wheels(recipe);
  for (const auto& command : recipe.steps) {
    if (builds_wheel(command)) read_requirements();
    steps::RunCommand action{.root = state.root,
                             .env = command.env,
                             .script = command.run,
                             .directory = command.directory,
                             .network = command.network,
                             .download_cache = command.downloads,
                             .secret_names = sorted_unique(recipe.secrets),
                             .keeps_symbols = keeps_symbols,
                             .uses_compiler_cache = {system_.options.accel},
                             .incremental = {command.incremental},
                             .timeout = {command.timeout}};
    action.env.insert_range(recipe.env);

    if (command.varied && recipe.target) action.root.target = get_emulated_target(*recipe.target);
    for (const auto& file : command.files) action.files.push_back({file});
    const Dependency step =
        system_.builder.add(make_step(recipe, get_unreserved_name(command.name),
                                      command.network ? "run, with the network" : "run", std::move(action)),
                            command.enabled);
    if (!command.enabled) continue;
    state.root.work.push_back(step);
    state.commands.push_back(step);
  }
}

Dependencies RecipePlanner::list_runtime_dependencies(const RecipeState& state) {
  Dependencies dependencies = list_steps(state.needs, &RecipeState::audit);
  dependencies.append_range(state.pip_run);
  dependencies.append_range(state.library_wheels);
  return dependencies;
}

void RecipePlanner::add_bundle(RecipeState& state) {
  const Recipe& recipe = *state.recipe;
  steps::BundleArtifacts action{.root = state.root,
                                .commands = state.commands,
                                .env = recipe.env,
                                .target = system_.profile.target,
                                .manager = {.name = system_.profile.manager,
                                            .script = system_.profile.manager_script,
                                            .profile_file = {system_.profile.file}},
                                .purl_type = system_.profile.purl_type,
                                .recipe_name = recipe.name,
                                .recipe_version = recipe.version,
                                .patterns = recipe.artifacts,
                                .collects_default_wheels = recipe.has_default_artifacts,
                                .command_directories = {""},
                                .never_bundle = recipe.never_bundle,
                                .runtime_dependencies = list_runtime_dependencies(state),
                                .staged_files = list_steps(state.needs, &RecipeState::bundle),
                                .secret_names = sorted_unique(recipe.secrets),
                                .guesses_packages = !recipe.member,
                                .tools = bundle_tools_};
  for (const auto& command : recipe.steps) {
    if (command.enabled && !contains(action.command_directories, command.directory))
      action.command_directories.push_back(command.directory);
  }
  for (const auto& source : recipe.sources) {
    const bool has_url = source.kind == config::Source::Kind::git || source.kind == config::Source::Kind::url;
    action.source_urls.push_back(
        has_url ? mask_values(redact(config::get_public_origin(source)), project_.command_line_values) : "");
  }
  const std::string summary =
      recipe.artifacts.empty() ? "collect the staged files"
                               : "collect " + join(recipe.artifacts, ", ") + " and bundle shared libraries";
  state.bundle = system_.builder.add(make_step(recipe, "bundle", summary, std::move(action)));
  state.requirements = state.declared_requirements.value_or(state.bundle);
}

Root RecipePlanner::add_runtime(Step step, const RecipeStates& states) {
  step.summary = "make a clean root with only the run-time packages";
  return system_.add_packages(std::move(step), system_.board_root, list_run_packages(states),
                              list_steps(states, &RecipeState::requirements));
}

Root RecipePlanner::add_audit(RecipeState& state, const RecipeStates& installed) {
  const Recipe& recipe = *state.recipe;
  const Target& target = recipe.target ? *recipe.target : system_.profile.target;
  const bool is_published = recipe.member && recipe.member->published_wheel;
  Root runtime = add_runtime(make_step(recipe, "runtime"), installed);
  state.audit = system_.builder.add(make_step(
      recipe, "audit", "audit for the " + target.cpu.name + (is_published ? "" : ", then strip and compress"),
      steps::AuditArtifacts{runtime.system, state.bundle, list_runtime_dependencies(state), target,
                            recipe.variant, recipe.guarded_symbols, recipe.waived_features,
                            recipe.accepted_findings, system_.options.manylinux, is_published,
                            audit_tools_}));
  runtime.target = get_emulated_target(target);
  return runtime;
}

void RecipePlanner::add_checks(RecipeState& state) {
  const Recipe& recipe = *state.recipe;
  RecipeStates installed = state.needs;
  installed.push_back(&state);
  Root runtime = add_audit(state, installed);
  const Dependency test =
      system_.add_test(make_step(recipe, "test"), {std::move(runtime),
                                                   {state.audit},
                                                   list_steps(state.needs, &RecipeState::audit),
                                                   state.pip_run,
                                                   recipe.tests});
  deliveries_.push_back({&recipe, state.bundle.index, state.audit.index, test.index});
}

void RecipePlanner::add_wheelhouse_test() {
  RecipeStates first_variants;
  for (const auto& state : states_) {
    if (first_variants.empty() || first_variants.back()->recipe->name != state.recipe->name)
      first_variants.push_back(&state);
  }
  // The last recipe's test covers the whole set if it needs all the others.
  if (first_variants.empty() || first_variants.back()->needs.size() + 1 == first_variants.size()) return;
  steps::TestWheels test{
      .runtime_dependencies = list_steps(first_variants, &RecipeState::audit),
      .pip_wheels = system_.add_pip({"wheelhouse/pip-run"}, list_pip_run_requirements(first_variants))};
  // Last, so that no wheel is delivered after this test has rejected the set.
  for (const auto& delivery : deliveries_) test.preceding_tests.value.push_back({delivery.test});
  test.root = add_runtime({"wheelhouse/runtime"}, first_variants);
  // Only a variant's own CPU is sure to run its wheel.
  for (const auto* state : first_variants) {
    if (state->recipe->target) test.root.target = get_emulated_target(*state->recipe->target);
  }
  system_.add_test({"wheelhouse/test", "install all wheels together, and import them in one process"},
                   std::move(test));
}

Plan plan_build(const config::Project& project, const PlanOptions& options) {
  if (!project.wheelhouse.empty()) return plan_wheelhouse(project, options, true);
  return RecipePlanner(project, options, nullptr).make_plan();
}

Plan plan_fetch(const config::Project& project, const PlanOptions& options, const Strings& recipes_to_build) {
  Plan plan = RecipePlanner(project, options, &recipes_to_build).make_plan();
  keep_steps(plan, [&](StepIndex index) {
    const steps::Action& action = plan.steps[index].action;
    if (const auto* command = std::get_if<steps::RunCommand>(&action)) return command->network;
    return !std::holds_alternative<steps::InstallNeeds>(action) &&
           !std::holds_alternative<steps::BundleArtifacts>(action) &&
           !std::holds_alternative<steps::AuditArtifacts>(action) &&
           !std::holds_alternative<steps::TestWheels>(action);
  });
  return plan;
}

Plan plan_sources(const config::Project& project, const PlanOptions& options) {
  SystemPlanner system(project.profile, options);
  for (const auto& recipe : project.recipes) add_sources(system, recipe);
  return std::move(system.builder).finish();
}

}  // namespace t4p::planner
