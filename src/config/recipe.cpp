#include <fmt/core.h>

#include <algorithm>

#include "reading.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::config {
namespace {

void drop_unmatched_entries(Node& document, Scope& scope) {
  for (const char* key : {"needs", "source", "patches", "test"}) {
    Node* list = document.find(key);
    if (list == nullptr || list->kind != Node::Kind::list) continue;
    std::erase_if(list->children, [&](const Node& entry) { return !scope.matches(entry["when"]); });
  }
}

std::optional<RustRelease> read_rust_release(const Node& map) {
  if (!map) return std::nullopt;
  std::string server = map["server"] ? read_url(map["server"]) : "https://static.rust-lang.org";
  if (server.ends_with('/')) server.pop_back();
  std::string sha256 = map["sha256"].text;
  std::ranges::transform(sha256, sha256.begin(), ::tolower);
  const std::string& version = map["version"].text;
  return RustRelease{version, {server + "/dist/channel-rust-" + version + ".toml", sha256}};
}

std::vector<Source> read_sources(const Node& document, const RecipeContext& context) {
  if (document["amend"].flag(false)) {
    for (const char* key : {"source", "needs", "variants", "version"}) {
      if (document[key])
        document[key].fail(fmt::format("a recipe with `amend: true` takes no `{}`", key),
                           "remove one of the two");
    }
    return {};
  }
  if (context.placeholder && !document["source"]) return {};  // An override may bring it.
  const Node& node = document.at("source");
  if (node.kind == Node::Kind::map) return {read_source(node, document["version"].text, context)};
  std::vector<Source> sources;
  for (const auto& entry : node.children) {
    const Source source = read_source(entry, document["version"].text, context);
    if (!context.placeholder && std::ranges::count(sources, source.into, &Source::into) > 0) {
      entry.fail("two sources go into the same directory", "give each its own 'into'");
    }
    sources.push_back(source);
  }
  if (sources.empty() && !context.placeholder) {
    node.fail("no source applies to the profile " + context.profile.name, "add one whose 'when' matches");
  }
  return sources;
}

Test read_test(const Node& test, Scope& scope) {
  const bool python = static_cast<bool>(test["python"]);
  return {python,
          python ? expand_python_script(test["python"], scope) : expand_shell_script(test["run"], scope),
          test["timeout"].duration()};
}

}  // namespace

StringMap merge_maps(const StringMap& base, StringMap over) {
  over.insert(base.begin(), base.end());
  return over;
}

std::vector<Package> read_packages(const Node& list) {
  std::vector<Package> packages;
  packages.reserve(list.children.size());
  for (const auto& entry : list.children) packages.push_back({entry.text, entry.position.location()});
  return packages;
}

Scope make_recipe_scope(const Node& document, const RecipeContext& context, const std::string& variant) {
  const Profile& profile = context.profile;
  Scope scope;
  scope.define("name", document.at("name"));
  if (document["version"]) scope.define("version", document["version"]);
  scope.define("profile", profile.name);
  scope.define("variant", variant);
  scope.define("host", host::get_machine());
  scope.define("manager", profile.manager);
  scope.define("gpus", [gpus = document["variants"][variant]["target"]["gpus"], &profile](Scope& in) {
    Node list = gpus ? in.expand_node(gpus) : gpus;
    for (auto& entry : list.children) entry = in.expand_node(entry);
    return join(gpus ? read_gpus(list) : profile.target.gpus, ";");
  });
  scope.define("arch", profile.target.arch.name);
  scope.define("cpu", profile.target.cpu.name);
  scope.define("bits", std::to_string(profile.target.arch.bits));
  scope.define("suite", profile.system.suite);
  scope.define("architecture", profile.system.architecture);
  scope.define("multiarch", profile.target.multiarch);
  scope.define("python", profile.target.python);
  scope.declare(document["vars"]);
  for (const auto& [name, value] : profile.vars) scope.define("vars." + name, value);
  scope.assign(context.values);
  return scope;
}

LoadedRecipe read_recipe(Node document, const RecipeContext& context, const std::string& variant) {
  const auto make_scope = [&](const Node& tree) { return make_recipe_scope(tree, context, variant); };
  apply_overrides(document, get_recipe_schema(), make_scope);
  Scope scope = make_scope(document);
  drop_unmatched_entries(document, scope);
  substitute(document, get_recipe_schema(), scope);

  Recipe recipe{
      .name = document["name"].text,
      .variant = variant,
      .version = document["version"].text,
      .description = document["description"].text,
      .file = *document.position.file,
      .sources = read_sources(document, context),
      .build_packages = read_packages(document["packages"]["build"]),
      .run_packages = read_packages(document["packages"]["run"]),
      .host_packages = read_packages(document["packages"]["host"]),
      .pip_packages = document["packages"]["pip"].texts(),
      .pip_run_packages = document["packages"]["pip_run"].texts(),
      .rust = read_rust_release(document["rust"]),
      .env = merge_maps(context.profile.env, document["env"].pairs()),
      .artifacts = document.find("artifacts") ? document["artifacts"].texts() : Strings{"dist/*.whl"},
      .has_default_artifacts = document.find("artifacts") == nullptr,
      .secrets = context.profile.secrets,
      .never_bundle = context.profile.never_bundle,
      .guarded_symbols = document["guarded_symbols"].texts(),
      .waived_features = document["waived_features"].texts(),
      .memory_per_job = document["memory_per_job"].bytes(),
      .disk = document["disk"].bytes(),
      .maturity = read_maturity(document),
      .amends = document["amend"].flag(false)};
  append(recipe.secrets, document["secrets"].texts());
  for (const auto& variable : document["vars"].children) {
    if (is_secret_name(variable.key))
      register_if_secret(variable.key, scope.get_value(variable.key, variable));
  }
  append(recipe.never_bundle, document["never_bundle"].texts());
  for (const auto& entry : document["accepted_findings"].children) {
    recipe.accepted_findings.push_back(
        {entry["check"].text, entry["files"].texts(), entry["reason"].text, entry.position.location()});
  }
  for (const auto& patch : document["patches"].children)
    recipe.patches.push_back(read_patch(patch, scope, context));
  read_steps(document, scope, recipe);
  if (!variant.empty()) apply_variant(document["variants"][variant], context, recipe);
  for (const auto& test : document["test"].children) recipe.tests.push_back(read_test(test, scope));

  LoadedRecipe loaded{.recipe = std::move(recipe), .variables = document["vars"].keys()};
  for (const auto& need : document["needs"].children) {
    const Node& reference = need.kind == Node::Kind::map ? need["recipe"] : need;
    if (context.can_verify(reference)) loaded.needs.push_back(reference);
  }
  return loaded;
}

}  // namespace t4p::config
