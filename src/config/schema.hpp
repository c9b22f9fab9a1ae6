#pragma once

// The structure of a file, as data. Each member has a counterpart in JSON Schema, `role` and `merging` aside.

#include "t4p/config/node.hpp"

namespace t4p::config {

struct TextRule {
  std::string what;       // "a package name"
  std::string hint;       // For text that does not match `pattern`.
  std::string pattern;    // A POSIX extended expression for the whole text; empty for any.
  std::string forbidden;  // An expression that no substring may match.
  Strings (*choices)() = nullptr;

  void check(const std::string& text, const Position& where) const;
};

struct Schema {
  enum class Role {
    data,
    code,       // Its reader substitutes, in the way that suits the language.
    condition,  // A `when`.
    variables,  // Substituted where they are used.
  };
  enum class Merging { usual, replaced_whole, appended_by_overrides };
  struct Field {
    std::string key;
    const Schema* schema;
  };

  // A value may have any of the types that are set: text, list, map.
  const TextRule* text = nullptr;
  const Schema* items = nullptr;
  std::vector<Field> fields;
  const TextRule* other_keys = nullptr;
  const Schema* other_values = nullptr;

  Strings required;
  Strings exactly_one_of;
  Strings alternatives;  // A file names one at most. If it inherits another, it inherits nothing of the map.
  std::vector<Strings> dependencies;  // The first key needs one of the others.
  Role role = Role::data;
  Merging merging = Merging::usual;

  const Schema* find_field(std::string_view key) const;
  // `child` must belong to a validated list or map.
  const Schema& get_child_schema(const Node& child) const;
};

// Text that has a ${{ }} passes, and is checked once it is substituted.
void validate(const Node& node, const Schema& schema);

enum class Layer { extension, override };
void merge(Node& base, const Node& over, const Schema& schema, Layer layer);

const Schema& get_profile_schema();
const Schema& get_recipe_schema();
const Schema& get_builtin_step_schema();
const TextRule& get_name_rule();

}  // namespace t4p::config
