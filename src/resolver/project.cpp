// Turns a resolution into recipes, so that later stages need no second path.

#include <algorithm>

#include "t4p/config/loader.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/resolver/resolution.hpp"

namespace t4p::resolver {
namespace {

// cibuildwheel's placeholders, in a test whose root has the source.
config::Test make_project_test(std::string command) {
  for (const std::string placeholder : {"{project}", "{package}"}) {
    for (size_t index = 0; (index = command.find(placeholder)) != std::string::npos;)
      command.replace(index, placeholder.size(), "/build/src");
  }
  return {.script = {command, {}}};
}

config::Source make_source(const Package& package, const fs::path& download_directory) {
  using Kind = config::Source::Kind;
  if (package.origin == "sdist")
    return {.kind = Kind::url, .origin = package.url, .sha256 = package.sha256, .is_hash_verified = true};
  return {.kind = Kind::path,
          .origin = fs::weakly_canonical(
              fs::absolute(package.get_download(download_directory) / package.path / "."))};
}

void add_inferred_settings(const Package& package, const fs::path& download_directory,
                           config::Recipe& recipe) {
  config::WheelhouseMember& member = recipe.member.value();
  recipe.name = package.id;
  // A directory's version changes without a new resolution.
  if (package.origin != "path") recipe.version = package.version;
  recipe.pip_packages.clear();  // The resolver has put them into the build environment.
  if (package.origin == "wheel") {
    member.published_wheel = {package.url, package.sha256};
    return;
  }
  recipe.sources = {make_source(package, download_directory)};
  member.origin = package.url.empty() ? recipe.sources.front().origin : package.url;
  recipe.env.insert_range(package.env);
  for (const auto& name : package.system_packages) recipe.build_packages.push_back({name, {}});
  for (const auto& name : package.host_packages) recipe.host_packages.push_back({name, {}});
  member.tests_read_source = !package.test_command.empty() && recipe.tests.empty();
  if (member.tests_read_source) recipe.tests = {make_project_test(package.test_command)};
}

}  // namespace

fs::path get_default_recipe_file() {
  return get_share_directory() / "data/resolver/package.yaml";
}

config::Project make_project(const Resolution& resolution, const std::set<std::string>& omitted,
                             const std::string& profile, const StringMap& settings,
                             const fs::path& download_directory) {
  Strings references{get_default_recipe_file()};
  for (const auto& package : resolution.packages) {
    if (package.origin == "recipe" && !omitted.contains(package.id)) references.push_back(package.path);
    if (!package.amendment.empty()) references.push_back(package.amendment);
  }
  config::Project project = config::load_named(profile, references, settings);
  std::vector<config::Recipe> amendments;
  std::ranges::copy_if(project.recipes, std::back_inserter(amendments), &config::Recipe::amends);
  std::erase_if(project.recipes, [](const auto& recipe) { return recipe.amends; });
  for (const auto& package : resolution.packages) {
    if (omitted.contains(package.id)) continue;
    const config::WheelhouseMember member{.is_inferred = package.origin != "recipe",
                                          .is_delivered = package.is_delivered,
                                          .is_tool = package.is_tool,
                                          .build_environment = package.build_environment,
                                          .system_modules = package.system_modules,
                                          .dependencies = package.dependencies,
                                          .test_environment = package.test_environment};
    if (!member.is_inferred) {
      for (auto& variant : project.recipes) {
        if (variant.name == package.id) variant.member = member;
      }
      continue;
    }
    const auto amendment = std::ranges::find(amendments, package.name, [](const config::Recipe& recipe) {
      return python::normalize_name(recipe.name);
    });
    config::Recipe& recipe = project.recipes.emplace_back(
        package.amendment.empty() || amendment == amendments.end() ? amendments.front() : *amendment);
    recipe.member = member;
    add_inferred_settings(package, download_directory, recipe);
  }
  return project;
}

}  // namespace t4p::resolver
