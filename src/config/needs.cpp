#include <fmt/core.h>

#include <algorithm>

#include "catalog.hpp"
#include "reading.hpp"

namespace t4p::config {
namespace {

constexpr size_t longest_needs_chain = 200;

std::string describe(const Recipe& recipe) {
  return recipe.version.empty() ? recipe.file.string() : recipe.version + " in " + recipe.file.string();
}

class NeedsWalk {
 public:
  explicit NeedsWalk(const RecipeContext& context) : setting_(context) {}

  // Returns the recipe's name.
  std::string visit(const Node& reference) {
    const fs::path file = catalog_.find(reference);
    if (const auto done = finished_.find(file); done != finished_.end()) return done->second;
    const Node document = catalog_.read(file);
    std::vector<LoadedRecipe> variants;
    for (const auto& variant : list_variant_names(document))
      variants.push_back(read_recipe(document, setting_, variant));
    const std::string name = variants.front().recipe.name;
    check_newcomer(variants.front().recipe, reference);
    chain_.push_back(name);
    for (auto& loaded : variants) {
      for (const auto& need : loaded.needs) {
        const std::string needed = visit(need);
        if (!contains(loaded.recipe.needs, needed)) loaded.recipe.needs.push_back(needed);
      }
    }
    chain_.pop_back();
    std::ranges::move(variants, std::back_inserter(ordered));
    return finished_[file] = name;
  }

  std::vector<LoadedRecipe> ordered;

 private:
  void check_newcomer(const Recipe& recipe, const Node& reference) {
    const std::string& first = descriptions_.try_emplace(recipe.name, describe(recipe)).first->second;
    if (first != describe(recipe)) {
      reference.fail(
          fmt::format("two versions of '{}' are requested: {} and {}", recipe.name, first, describe(recipe)),
          "one build takes one recipe of each name; name the same one everywhere");
    }
    if (contains(chain_, recipe.name)) {
      reference.fail(fmt::format("recipes need each other: {} -> {}", join(chain_, " -> "), recipe.name),
                     "remove one of these needs");
    }
    if (chain_.size() == longest_needs_chain) {
      reference.fail(fmt::format("more than {} recipes need one the next", longest_needs_chain),
                     "shorten the chain");
    }
  }

  const RecipeContext& setting_;
  Catalog catalog_ = Catalog::recipes();
  std::map<fs::path, std::string> finished_;
  std::map<std::string, std::string> descriptions_;
  Strings chain_;
};

}  // namespace

std::vector<LoadedRecipe> read_with_needs(const std::vector<Node>& references, const RecipeContext& context) {
  NeedsWalk walk(context);
  for (const auto& reference : references) walk.visit(reference);
  return std::move(walk.ordered);
}

}  // namespace t4p::config
