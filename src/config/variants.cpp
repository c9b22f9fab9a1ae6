// A recipe's variants.

#include <algorithm>

#include "reading.hpp"
#include "t4p/config/loader.hpp"

namespace t4p::config {
namespace {

void check_variant_conditions(const Node& node, const Strings& names) {
  const Node& requested = node.key == "when" || node.key == "not" ? node["variant"] : Node{};
  for (const Node& name : requested.kind == Node::Kind::text ? std::vector{requested} : requested.children) {
    if (contains(names, name.text) || contains(name.text, "${{")) continue;
    name.fail("the recipe has no variant '" + name.text + "'",
              names.empty() ? "declare it under 'variants'" : suggest(name.text, names));
  }
  for (const auto& child : node.children) check_variant_conditions(child, names);
}

}  // namespace

Strings list_variant_names(const Node& document) {
  const Strings names = document["variants"].keys();
  check_variant_conditions(document, names);
  return names.empty() ? Strings{""} : names;
}

void apply_variant(const Node& variant, const RecipeContext& context, Recipe& recipe) {
  auto step = recipe.steps.begin();
  if (const Node& from = variant["from"]) {
    step = std::ranges::find_if(recipe.steps, [&](const Step& each) {
      return each.name == from.text || (!each.downloads.empty() && each.name == from.text + "-fetch");
    });
    if (step == recipe.steps.end()) {
      Strings names;
      for (const auto& each : recipe.steps) names.push_back(each.name);
      from.fail("the recipe has no step '" + from.text + "'", suggest(from.text, names));
    }
  }
  for (; step != recipe.steps.end(); ++step) {
    step->env = merge_maps(variant["env"].pairs(), step->env);
    step->varied = true;
  }
  if (variant["target"] && !context.placeholder) {
    recipe.target = context.profile.target;
    read_hardware(variant["target"], *recipe.target);
  }
}

const Recipe* Project::find(const std::string& name, const std::string& variant) const {
  const Recipe* found = nullptr;
  for (const auto& recipe : recipes) {
    if (recipe.name == name && (found == nullptr || recipe.variant == variant)) found = &recipe;
  }
  return found;
}

void keep_variant(Project& project, const std::string& variant) {
  std::vector<Recipe> chosen;
  Strings names;
  for (const auto& recipe : project.recipes) {
    if (project.find(recipe.name, variant) == &recipe) chosen.push_back(recipe);
    if (!recipe.variant.empty()) names.push_back(recipe.variant);
  }
  if (!variant.empty() && !contains(names, variant)) {
    throw Error(ExitCode::bad_input, "--variant: no recipe has the variant '" + variant + "'",
                suggest(variant, sorted_unique(names)));
  }
  project.recipes = std::move(chosen);
}

}  // namespace t4p::config
