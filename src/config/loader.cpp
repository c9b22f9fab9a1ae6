#include "t4p/config/loader.hpp"

#include <algorithm>

#include "catalog.hpp"
#include "reading.hpp"
#include "t4p/util/parallel.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::config {
namespace {

void check_settings(const StringMap& settings, const Strings& declared) {
  for (const auto& [name, value] : settings) {
    if (contains(declared, name)) continue;
    throw Error(ExitCode::bad_input,
                "--set: neither the profile nor a recipe declares the variable '" + name + "'",
                declared.empty() ? "declare it under 'vars'" : suggest(name, sorted_unique(declared)));
  }
}

void register_secrets(const Project& project) {
  const auto register_all = [](const StringMap& variables) {
    for (const auto& [name, value] : variables) register_if_secret(name, value);
  };
  register_all(project.profile.vars);
  for (const auto& recipe : project.recipes) {
    register_all(recipe.env);
    for (const auto& step : recipe.steps) register_all(step.env);
    for (const auto& name : recipe.secrets) {
      if (const char* value = std::getenv(name.c_str())) register_secret(value);
    }
  }
}

LoadedProfile read_named_profile(const std::string& profile, const StringMap& settings) {
  for (const auto& [name, value] : settings) register_if_secret(name, value);
  Catalog profiles = Catalog::profiles();
  return read_profile(profiles.read(profiles.find(make_text_node(profile))), settings);
}

Project load(const std::string& profile, const Strings& recipes, const StringMap& settings,
             bool with_defaults) {
  LoadedProfile loaded = read_named_profile(profile, settings);
  if (!recipes.empty() || !with_defaults) loaded.recipes.clear();
  for (const auto& recipe : recipes) loaded.recipes.push_back(make_text_node(recipe));

  Project project{.profile = loaded.profile};
  Strings declared;
  for (const auto& [name, value] : project.profile.vars) declared.push_back(name);
  for (auto& each : read_with_needs(loaded.recipes, {.profile = project.profile, .values = settings})) {
    append(declared, each.variables);
    project.recipes.push_back(std::move(each.recipe));
  }
  check_settings(settings, declared);
  register_secrets(project);
  for (const auto& [name, value] : settings) project.command_line_values.push_back(value);
  std::ranges::sort(project.command_line_values, std::greater{}, &std::string::size);
  return project;
}

Listing read_listing(Catalog catalog, const fs::path& file) {
  const Node document = catalog.read(file);
  return {.name = file.stem(),
          .version = get_static_text(document, "version"),
          .description = get_static_text(document, "description"),
          .maturity = read_maturity(document),
          .file = file,
          .declared_name = get_static_text(document, "name"),
          .amends = document["amend"].flag(false),
          .makes_wheels = !document["artifacts"] ||
                          std::ranges::any_of(document["artifacts"].texts(),
                                              [](const auto& pattern) { return pattern.ends_with(".whl"); })};
}

std::vector<Listing> list(const Catalog& catalog) {
  const auto files = catalog.list_files();
  std::vector<Listing> listings(files.size());
  parallel_for(files.size(), [&](size_t index) { listings[index] = read_listing(catalog, files[index]); });
  return listings;
}

}  // namespace

Project load_project(const std::string& profile, const Strings& recipes, const StringMap& settings) {
  return load(profile, recipes, settings, true);
}

Project load_named(const std::string& profile, const Strings& recipes, const StringMap& settings) {
  return load(profile, recipes, settings, false);
}

Profile load_profile(const std::string& profile, const StringMap& settings) {
  return read_named_profile(profile, settings).profile;
}

Recipe load_recipe(const std::string& recipe, const Profile& profile, const StringMap& settings) {
  Catalog recipes = Catalog::recipes();
  const Node document = recipes.read(recipes.find(make_text_node(recipe)));
  return read_recipe(document, {.profile = profile, .values = settings}, list_variant_names(document).front())
      .recipe;
}

std::optional<Listing> find_recipe_listing(const std::string& name) {
  const Catalog recipes = Catalog::recipes();
  const auto file = name.contains('/') ? std::nullopt : recipes.find_by_name(name);
  return file.transform([&](const fs::path& path) { return read_listing(recipes, path); });
}

std::vector<fs::path> list_catalog_files() {
  auto files = Catalog::profiles().list_files();
  for (const auto& file : Catalog::recipes().list_files()) files.push_back(file);
  return files;
}

std::vector<Listing> list_profiles() {
  return list(Catalog::profiles());
}

std::vector<Listing> list_recipes() {
  return list(Catalog::recipes());
}

}  // namespace t4p::config
