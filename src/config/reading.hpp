#pragma once

// From the trees that a Catalog reads to the types of model.hpp.

#include "resolve.hpp"

namespace t4p::config {

struct LoadedProfile {
  Profile profile;
  std::vector<Node> recipes;
};

struct LoadedRecipe {
  Recipe recipe;  // Its `needs` are still empty.
  std::vector<Node> needs;
  Strings variables;
};

// The profile and variable values for which a recipe is read.
struct RecipeContext {
  Profile profile;
  StringMap values;  // From --set.
  // The profile is a placeholder for `t4p check`: paths that depend on it need not exist.
  bool placeholder = false;

  bool can_verify(const Node& text) const { return !(placeholder && text.substituted); }
};

LoadedProfile read_profile(Node document, const StringMap& settings);
bool is_imported(const Node& system);
// One empty name for a recipe without variants.
Strings list_variant_names(const Node& document);
LoadedRecipe read_recipe(Node document, const RecipeContext& context, const std::string& variant);
Scope make_recipe_scope(const Node& document, const RecipeContext& context, const std::string& variant);

// The recipes that `references` name and all that they need, each after what it needs.
std::vector<LoadedRecipe> read_with_needs(const std::vector<Node>& references, const RecipeContext& context);

// These take substituted nodes.
Maturity read_maturity(const Node& document);
void read_system(const Node& document, Scope& scope, Profile& profile);
// The keys of a `target` that a variant can change too. Absent ones leave `target` as it is.
void read_hardware(const Node& node, Target& target);
Strings read_gpus(const Node& list);
void apply_variant(const Node& variant, const RecipeContext& context, Recipe& recipe);
// Also registers its password for redaction.
std::string read_url(const Node& node);
Download read_download(const Node& map);

std::vector<Package> read_packages(const Node& list);
Source read_source(const Node& node, const std::string& version, const RecipeContext& context);
Patch read_patch(const Node& node, Scope& scope, const RecipeContext& context);
// Adds the steps, and the packages of the built-in ones.
void read_steps(const Node& document, Scope& scope, Recipe& recipe);

// The entries of `over` win.
StringMap merge_maps(const StringMap& base, StringMap over);

}  // namespace t4p::config
