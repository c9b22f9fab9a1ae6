// From wheels' Requires-Dist to the system packages that may meet them.

#include "handlers.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/wheel/metadata.hpp"
#include "workspace.hpp"

namespace t4p::steps {

// pip verifies the guess, in the test step.
Strings guess_packages(const Strings& requirements, const Target& target, const Strings& provided_names) {
  Strings packages;
  for (const auto& line : requirements) {
    const auto requirement = python::parse_requirement(line);
    if (requirement.applies_to(target) && !contains(provided_names, requirement.name))
      packages.push_back("?python3-" + requirement.name);
  }
  return sorted_unique(packages);
}

Strings guess_packages_for_wheels(const std::vector<fs::path>& wheels,
                                  const std::vector<fs::path>& dependencies, const Target& target) {
  Strings requirements;
  Strings provided_names;
  for (const auto& wheel : wheels) {
    const auto metadata = wheel::read_metadata(wheel);
    append(requirements, metadata.requires_dist);
    provided_names.push_back(metadata.name);
  }
  for (const auto& wheel : dependencies) provided_names.push_back(wheel::read_metadata(wheel).name);
  return guess_packages(requirements, target, provided_names);
}

StepResult execute_action(const ReadRequirements& action, const StepContext& context) {
  if (action.directories.empty()) return {.skipped = true, .data = BundleResult{}};
  const fs::path script = input_mount_point / action.script.path.filename();
  Workspace workspace(
      action.root, context,
      {.env = action.env,
       .binds = {{action.script.path, script}, {context.staging.out(), output_mount_point, true}}});
  for (const auto& directory : action.directories) {
    if (workspace.run({"python3", script, output_mount_point / "requirements"},
                      source_mount_point / directory) != 0)
      return {.note = "only a build can tell its requirements",
              .data = BundleResult{.requirements_known = false}};
  }
  Strings provided_names = action.provided_names;
  for (const auto& wheel : list_wheels(action.pip_wheels, context))
    provided_names.push_back(wheel::read_metadata(wheel).name);
  return {.data = BundleResult{guess_packages(split(read_file(context.staging.out() / "requirements"), '\n'),
                                              action.root.target, provided_names)}};
}

StepResult execute_action(const CopyWheels& action, const StepContext& context) {
  std::vector<fs::path> wheels;
  for (const auto& [wheel] : action.wheels)
    copy_atomically(wheel,
                    wheels.emplace_back(context.staging.out() / artifacts_directory / wheel.filename()));
  return {.data = BundleResult{guess_packages_for_wheels(wheels, {}, action.target)}};
}

}  // namespace t4p::steps
