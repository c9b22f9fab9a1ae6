#pragma once

// From a valid tree to one with no overrides, conditions or references left in its data.

#include "schema.hpp"
#include "scope.hpp"

namespace t4p::config {

// Overrides can change variables, so the scope is rebuilt after each.
using ScopeFactory = std::function<Scope(const Node& document)>;

// Checks the names in every branch, matching or not, then merges the overrides that match.
void apply_overrides(Node& document, const Schema& schema, const ScopeFactory& make_scope);
void apply_override(Node& document, Node branch, const Schema& schema);
void check_names(const Node& document, const Schema& schema, const Scope& scope);

// Substitutes in all but code, and checks the results.
void substitute(Node& node, const Schema& schema, Scope& scope);

// A top-level text, substituted unless it depends on the target; empty if the key is absent.
std::string get_static_text(const Node& document, std::string_view key);

// Returns the path in `name`. `what` names the kind of file in the error if it does not exist.
fs::path require_file(const Node& name, const std::string& what);

}  // namespace t4p::config
