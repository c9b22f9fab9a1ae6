// A recipe's steps, and the built-in ones that they use.

#include <fmt/core.h>

#include <algorithm>

#include "catalog.hpp"
#include "data_tables.hpp"
#include "reading.hpp"

namespace t4p::config {
namespace {

void define_inputs(const Node& builtin, const Node& step, Scope& scope) {
  const Node& inputs = builtin["inputs"];
  for (const auto& input : inputs.children) scope.define("inputs." + input.key, input);
  for (const auto& given : step["with"].children) {
    if (inputs.find(given.key) == nullptr) {
      given.key_position.fail(fmt::format("{} has no input '{}'", step["uses"].text, given.key),
                              inputs.children.empty() ? "it has none" : suggest(given.key, inputs.keys()));
    }
    scope.define("inputs." + given.key, given.text);
  }
}

void add_packages(const Node& list, std::vector<Package>& packages) {
  for (auto& package : read_packages(list)) {
    if (std::ranges::count(packages, package.name, &Package::name) == 0)
      packages.push_back(std::move(package));
  }
}

// Returns what has to run before it, with the network.
std::optional<Script> read_builtin(const Node& node, Scope scope, Step& step, Recipe& recipe) {
  Node builtin = get_builtin_step(node["uses"].text);
  validate(builtin, get_builtin_step_schema());
  define_inputs(builtin, node, scope);
  apply_overrides(builtin, get_builtin_step_schema(), [&](const Node&) { return scope; });
  substitute(builtin, get_builtin_step_schema(), scope);

  step.run = expand_shell_script(builtin.at("run"), scope);
  step.builtin = node["uses"].text;
  step.env = builtin["env"].pairs();
  step.incremental = builtin["incremental"].flag(false);
  for (const auto& file : builtin["files"].children) step.files.push_back(require_file(file, "helper"));
  if (step.enabled) {
    add_packages(builtin["packages"]["build"], recipe.build_packages);
    add_packages(builtin["packages"]["host"], recipe.host_packages);
  }
  if (!builtin["fetch"]) return {};
  return expand_shell_script(builtin["fetch"], scope);
}

void add_step(const Node& node, Scope& scope, Recipe& recipe) {
  const Node& name = node["name"] ? node["name"] : node["uses"];
  Step step{.name = name ? name.text : fmt::format("step-{}", recipe.steps.size() + 1),
            .directory = node["directory"].text,
            .network = node["network"].flag(false),
            .enabled = scope.matches(node["when"]),
            .timeout = node["timeout"].duration()};
  if (std::ranges::count(recipe.steps, step.name, &Step::name) > 0) {
    (name ? name : node).fail("two steps are named '" + step.name + "'", "give each its own 'name'");
  }
  std::optional<Script> fetch;
  if (node["uses"]) {
    fetch = read_builtin(node, scope, step, recipe);
  } else {
    step.run = expand_shell_script(node["run"], scope);
  }
  step.env = merge_maps(step.env, node["env"].pairs());
  step.incremental = node["incremental"].flag(step.incremental);
  if (fetch) {
    Step& first = recipe.steps.emplace_back(step);
    first.name += "-fetch";
    first.run = *fetch;
    first.network = true;
    first.incremental = false;
    first.downloads = node["uses"].text;
  }
  recipe.steps.push_back(std::move(step));
}

}  // namespace

void read_steps(const Node& document, Scope& scope, Recipe& recipe) {
  if (document.find("steps") == nullptr) {
    Node uses = make_text_node("python-wheel");
    uses.key = "uses";
    add_step({.kind = Node::Kind::map, .children = {uses}}, scope, recipe);
  }
  for (const auto& step : document["steps"].children) add_step(step, scope, recipe);
}

}  // namespace t4p::config
