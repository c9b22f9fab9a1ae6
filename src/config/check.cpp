// Validates a file whose format and target are not given.

#include <algorithm>

#include "catalog.hpp"
#include "data_tables.hpp"
#include "reading.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/util/parallel.hpp"

namespace t4p::config {
namespace {

// Keys that only one format has decide; then the directory; then what the file extends.
bool is_profile(const Node& document, Strings seen = {}) {
  const fs::path& file = *document.position.file;
  int profile_key_balance = 0;
  for (const auto& key : document.keys()) {
    profile_key_balance += static_cast<int>(get_profile_schema().find_field(key) != nullptr) -
                           static_cast<int>(get_recipe_schema().find_field(key) != nullptr);
  }
  if (profile_key_balance != 0) return profile_key_balance > 0;
  const fs::path directory =
      (is_in_base_directory(file) ? file.parent_path() : file).parent_path().filename();
  if (directory == "profiles" || directory == "recipes") return directory == "profiles";
  const Node& parent = document["extends"];
  if (parent.text.empty() || contains(seen, file.string())) return false;
  seen.push_back(file);
  try {
    return is_profile(read_yaml(Catalog::profiles().find_parent(parent, file)), seen);
  } catch (const Error&) {
    return false;  // Reading it as a recipe reports what is wrong.
  }
}

// Returns the profile's variables.
StringMap check_profile(Node child) {
  const Node document = Catalog::profiles().resolve_extends(std::move(child));
  if (is_in_base_directory(*document.position.file)) return document["vars"].pairs();
  const LoadedProfile loaded = read_profile(document, {});
  Catalog recipes = Catalog::recipes();
  for (const auto& reference : loaded.recipes) recipes.find(reference);
  return loaded.profile.vars;
}

RecipeContext make_placeholder_context(const StringMap& variables) {
  const Node suite = make_text_node(list_suite_names().back());
  const Node architecture = make_text_node(list_architecture_names().front());
  return {.profile = {.name = "any",
                      .target = {.arch = find_arch(make_text_node(list_arch_names().front())),
                                 .cpu = {.name = list_cpu_names().front()},
                                 .python = get_suite_python(suite),
                                 .multiarch = get_multiarch(architecture)},
                      .system = {.suite = suite.text, .architecture = architecture.text},
                      .debian = {.suite = suite.text},
                      .vars = variables},
          .placeholder = true};
}

// Returns whether it needs other recipes.
bool check_branch(Node recipe, const RecipeContext& context, Catalog& recipes) {
  recipe.erase("overrides");
  for (auto& list : recipe.children) {
    if (list.kind != Node::Kind::list) continue;
    for (auto& entry : list.children) entry.erase("when");
  }
  bool has_needs = false;
  for (const auto& variant : list_variant_names(recipe)) {
    for (const auto& need : read_recipe(recipe, context, variant).needs)
      has_needs |= !recipes.find(need).empty();
  }
  return has_needs;
}

void check_recipe(Node child, RecipeContext context, Catalog recipes) {
  const Node document = recipes.resolve_extends(std::move(child));
  const fs::path& file = *document.position.file;
  if (is_in_base_directory(file)) return;
  // The recipe's own defaults are what is being checked.
  for (const auto& name : document["vars"].keys()) context.profile.vars.erase(name);
  check_names(document, get_recipe_schema(), make_recipe_scope(document, context, ""));
  const auto& overrides = document["overrides"].children;
  if (!document["amend"].flag(false) &&
      std::ranges::none_of(overrides, [](const Node& branch) { return branch.find("source") != nullptr; })) {
    const Node& source = document.at("source");
    if (source.children.empty())
      source.fail("the list of sources is empty", "add one, such as 'path: ./src'");
  }
  bool has_needs = check_branch(document, context, recipes);
  for (const auto& branch : overrides) {
    Node variant = document;
    apply_override(variant, branch, get_recipe_schema());
    has_needs |= check_branch(variant, context, recipes);
  }
  if (has_needs) read_with_needs({make_text_node(file)}, context);
}

}  // namespace

std::vector<Error> check_files(const std::vector<fs::path>& files) {
  std::vector<std::optional<Error>> errors_by_file(files.size());
  const auto check_each = [&](const std::function<void(size_t)>& check) {
    parallel_for(files.size(), [&](size_t index) {
      try {
        check(index);
      } catch (const Error& error) {
        errors_by_file[index] = error;
      }
    });
  };
  std::vector<Node> recipes(files.size());
  std::vector<StringMap> profile_variables(files.size());
  check_each([&](size_t index) {
    Node child =
        read_yaml(resolve_parent_directory(require_file(make_text_node(files[index]), "profile or recipe")));
    if (is_profile(child)) {
      profile_variables[index] = check_profile(std::move(child));
    } else {
      recipes[index] = std::move(child);
    }
  });
  StringMap variables;
  for (auto& profile_values : profile_variables) variables.merge(profile_values);
  const RecipeContext context = make_placeholder_context(variables);
  const Catalog catalog = Catalog::recipes();
  check_each([&](size_t index) {
    if (recipes[index]) check_recipe(std::move(recipes[index]), context, catalog);
  });
  std::vector<Error> errors;
  for (const auto& error : errors_by_file) {
    if (error) errors.push_back(*error);
  }
  return errors;
}

}  // namespace t4p::config
