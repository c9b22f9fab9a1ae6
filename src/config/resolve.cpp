#include "resolve.hpp"

#include <fmt/core.h>

namespace t4p::config {
namespace {

void check_conditions(const Node& when, const Scope& scope) {
  if (when.children.empty())
    when.fail("'" + when.key + "' has no condition", "add one, such as {arch: armv7l}");
  for (const auto& condition : when.children) {
    if (condition.key == "not" && when.key != "not") continue;
    if (scope.is_defined(condition.key)) continue;
    condition.key_position.fail("unknown condition '" + condition.key + "'",
                                suggest(condition.key, scope.list_names()));
  }
}

void check_references(const Node& node, const Schema& schema, const Scope& scope) {
  if (schema.role == Schema::Role::condition) check_conditions(node, scope);
  for (const auto& piece : split_references(node)) {
    if (!piece.name.empty()) scope.check_reference(piece.name, node);
  }
  for (const auto& child : node.children) check_references(child, schema.get_child_schema(child), scope);
}

void check_variable_names(const Node& document, const Scope& scope) {
  static const Strings reserved_names{"name", "version", "profile",      "arch",      "cpu",
                                      "bits", "suite",   "architecture", "multiarch", "python",
                                      "not",  "host",    "manager",      "variant",   "gpus"};
  for (const auto& variable : document["vars"].children) {
    if (!contains(reserved_names, variable.key)) continue;
    variable.key_position.fail("'" + variable.key + "' is a built-in name", "give the variable another name");
  }
  for (const auto& branch : document["overrides"].children) {
    for (const auto& variable : branch["vars"].children) {
      if (scope.is_defined("vars." + variable.key)) continue;
      variable.key_position.fail("an override cannot declare the variable '" + variable.key + "'",
                                 "give it a default under the file's own 'vars'");
    }
  }
}

}  // namespace

void check_names(const Node& document, const Schema& schema, const Scope& scope) {
  check_variable_names(document, scope);
  check_references(document, schema, scope);
}

void apply_override(Node& document, Node branch, const Schema& schema) {
  branch.erase("when");
  merge(document, branch, schema, Layer::override);
}

void apply_overrides(Node& document, const Schema& schema, const ScopeFactory& make_scope) {
  Scope scope = make_scope(document);
  check_names(document, schema, scope);
  const Node overrides = document["overrides"];
  document.erase("overrides");
  for (const auto& branch : overrides.children) {
    if (!scope.matches(branch["when"])) continue;
    apply_override(document, branch, schema);
    scope = make_scope(document);
  }
}

void substitute(Node& node, const Schema& schema, Scope& scope) {
  if (schema.role != Schema::Role::data) return;
  if (contains(node.text, "${{")) {
    node = scope.expand_node(node);
    schema.text->check(node.text, node.position);
  }
  for (auto& child : node.children) substitute(child, schema.get_child_schema(child), scope);
}

std::string get_static_text(const Node& document, std::string_view key) {
  Scope scope;
  scope.declare(document["vars"]);
  for (const char* name : {"name", "version"}) {
    if (document[name]) scope.define(name, document[name]);
  }
  try {
    return scope.expand(document[key]);
  } catch (const Error&) {
    return document[key].text;  // It depends on the target.
  }
}

fs::path require_file(const Node& name, const std::string& what) {
  fs::path file = name.path();
  std::error_code ignored_error;
  if (fs::is_regular_file(file, ignored_error)) return file;
  Strings siblings;
  for (const auto& other : list_directory(file.parent_path())) {
    if (other != file && other.extension() == file.extension()) siblings.push_back(other.filename());
  }
  const std::string hint = suggest(file.filename().string(), siblings);
  name.fail(fmt::format("there is no {} file {}", what, file.string()),
            hint.empty() && name.position.file ? "a relative path starts at the file that holds it" : hint);
}

}  // namespace t4p::config
