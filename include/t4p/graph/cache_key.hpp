#pragma once

#include "t4p/graph/fields.hpp"

namespace t4p::graph {

// Calls visit_value on one action.
using Traversal = std::function<void(FieldVisitor&)>;

struct CacheKey {
  std::string text;
  StringMap parts;  // A short hash of each input, by its label: "the variable CC".
};

// Supplies what a key takes from outside the action.
struct KeyResolver {
  std::function<std::string(Dependency)> get_identity;
  std::function<std::string(Dependency)> get_step_id;
  std::function<std::string(const ExternalInput&)> get_hash;
};

// The hash of the action's serialization.
CacheKey compute_key(const Traversal& traverse, const KeyResolver& resolver);

// Equal for two actions of one plan that will get the same key. Reads no file.
std::string compute_structural_key(const Traversal& traverse);

// Sorted, without duplicates.
std::vector<StepIndex> list_dependencies(const Traversal& traverse);

}  // namespace t4p::graph
