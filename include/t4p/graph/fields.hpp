#pragma once

// Field-by-field traversal of a step's action. The cache key and the dependency list both come from it, so
// an input that is in the action cannot be missing from the key.

#include <chrono>
#include <concepts>
#include <ranges>
#include <tuple>
#include <variant>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::graph {

using StepIndex = size_t;

// An earlier step. The key gets the identity of its result.
struct Dependency {
  StepIndex index;
  int output = 0;  // Selects one part of that result; 0 is the whole.
  auto operator<=>(const Dependency&) const = default;
};
using Dependencies = std::vector<Dependency>;

// Something outside the store, such as a file. The key gets `compute_hash()`, which is not called at
// planning.
struct ExternalInput {
  std::string label;     // For `plan`: "src has changed".
  std::string cache_id;  // Equal inputs have the same one.
  std::function<std::string()> compute_hash;
  bool is_editable = false;  // The user may edit it during a build, so it is hashed again after the step.
};

// A value that an action needs, but that cannot change its result: a timeout, a location for error messages.
// Dependencies inside it still run first.
template <typename Value>
struct Unkeyed {
  Value value{};
  const Value& operator*() const { return value; }
  const Value* operator->() const { return &value; }
};

class FieldVisitor {
 public:
  virtual ~FieldVisitor() = default;
  virtual void visit_text(std::string_view text) = 0;
  virtual void visit_dependency(Dependency dependency) = 0;
  virtual void visit_external(const ExternalInput& input) = 0;

  std::string_view field_name;  // Of the action's own field that is being visited.
  std::string label;            // Names the current value for `plan`; empty for a plain setting.
  int depth = 0;
  bool is_keyed = true;
};

inline void visit_value(FieldVisitor& visitor, const std::string& text) {
  visitor.visit_text(text);
}
inline void visit_value(FieldVisitor& visitor, const fs::path& path) {
  visitor.visit_text(path.native());
}
void visit_value(FieldVisitor& visitor, std::integral auto number) {
  visitor.visit_text(std::to_string(number));
}
inline void visit_value(FieldVisitor& visitor, Dependency dependency) {
  visitor.visit_dependency(dependency);
}
inline void visit_value(FieldVisitor& visitor, const ExternalInput& input) {
  visitor.visit_external(input);
}
inline void visit_value(FieldVisitor& visitor, const StringMap& map) {
  const bool is_environment = visitor.field_name == "env";
  if (!is_environment) visit_value(visitor, map.size());
  for (const auto& [name, value] : map) {
    if (is_environment) visitor.label = "the variable " + name;
    visitor.visit_text(name + '\0' + value);
    visitor.label.clear();
  }
}

template <typename Value>
void visit_value(FieldVisitor& visitor, const std::vector<Value>& values) {
  visitor.visit_text("[");
  for (const auto& value : values) visit_value(visitor, value);
  visitor.label = "\n";  // The length is keyed, but explains nothing that the elements do not.
  visit_value(visitor, values.size());
  visitor.label.clear();
}

template <typename Value>
void visit_value(FieldVisitor& visitor, const std::optional<Value>& value) {
  visit_value(visitor, value.has_value());
  if (value) visit_value(visitor, *value);
}

// Each alternative names itself with a static member `kind`.
template <typename... Alternatives>
void visit_value(FieldVisitor& visitor, const std::variant<Alternatives...>& variant) {
  std::visit(
      [&](const auto& value) {
        visitor.visit_text(value.kind);
        visit_value(visitor, value);
      },
      variant);
}

template <typename Value>
void visit_value(FieldVisitor& visitor, const Unkeyed<Value>& unkeyed) {
  if constexpr (requires { visit_value(visitor, unkeyed.value); }) {
    const bool was_keyed = std::exchange(visitor.is_keyed, false);
    visit_value(visitor, unkeyed.value);
    visitor.is_keyed = was_keyed;
  }
}

// `names` is the comma-separated list of the fields' names.
void visit_fields(FieldVisitor& visitor, std::string_view names, const auto&... fields) {
  visitor.visit_text(names);
  ++visitor.depth;
  const auto visit_field = [&](const auto& field) {
    const size_t end = std::min(names.find(','), names.size());
    if (visitor.depth == 1) visitor.field_name = names.substr(0, end);
    names.remove_prefix(std::min(end + 2, names.size()));
    visit_value(visitor, field);
  };
  (visit_field(fields), ...);
  --visitor.depth;
}

}  // namespace t4p::graph

// Declares a struct's fields for traversal, in the struct's own namespace. The structured binding does not
// compile unless every field is named.
#define T4P_FIELDS(Type, ...)                                                      \
  inline void visit_value(t4p::graph::FieldVisitor& visitor, const Type& object) { \
    const auto& [__VA_ARGS__] = object;                                            \
    t4p::graph::visit_fields(visitor, #__VA_ARGS__, __VA_ARGS__);                  \
  }
