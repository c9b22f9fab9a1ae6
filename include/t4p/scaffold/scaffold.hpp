#pragma once

// Generates the initial YAML of a profile or a recipe.

#include <functional>

#include "t4p/config/model.hpp"

namespace t4p::scaffold {

// The script that describes the machine on which it runs.
fs::path get_board_script();

// `report` holds that script's output.
std::string generate_profile(const fs::path& report);

// Read from a project's files. Any field may be empty.
struct ProjectMetadata {
  std::string name, version, description;
  Strings build_packages, pip_packages;
  std::string version_variable;  // Overrides the version that the build would take from git.
};
// Whether the profile's release has this package.
using PackageFilter = std::function<bool(const std::string& name)>;
ProjectMetadata read_project_metadata(const fs::path& directory, const Target& target,
                                      const PackageFilter& is_available);

// A recipe with `amend`, which names the system packages that a wheelhouse has inferred.
std::string generate_amendment(const std::string& name, const Strings& packages, const Strings& notes);

// Without a name, the recipe is called "source".
std::string generate_recipe(const config::Source& source, const ProjectMetadata& metadata);

}  // namespace t4p::scaffold
