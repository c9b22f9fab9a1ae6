#include "schema.hpp"

#include <fmt/core.h>
#include <regex.h>
#include <algorithm>

namespace t4p::config {
namespace {

// POSIX's engine: std::regex is slow to build, and overflows the stack on long text.
class Regex {
 public:
  explicit Regex(const std::string& pattern) {
    if (regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) throw std::logic_error(pattern);
  }
  Regex(const Regex&) = delete;
  Regex& operator=(const Regex&) = delete;
  ~Regex() { regfree(&compiled_); }
  bool search_text(const std::string& text) const {
    return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

bool search_pattern(const std::string& pattern, const std::string& text) {
  thread_local std::map<std::string, Regex> compiled;
  return compiled.try_emplace(pattern, pattern).first->second.search_text(text);
}

bool accepts_map(const Schema& schema) {
  return !schema.fields.empty() || schema.other_values != nullptr;
}

Strings list_field_names(const Schema& schema) {
  Strings names;
  for (const auto& field : schema.fields) names.push_back(field.key);
  return names;
}

[[noreturn]] void fail_type(const Node& node, const Schema& schema) {
  const std::string subject = node.key.empty() ? "this entry" : "'" + node.key + "'";
  if (!node) node.fail(subject + " has no value", "write \"\" for empty text, and put null and ~ in quotes");
  Strings types;
  if (schema.text != nullptr) types.emplace_back("text");
  if (schema.items != nullptr) types.emplace_back("a list");
  if (accepts_map(schema)) types.emplace_back("a map");
  std::string hint = "put text that starts with '[' or '{', or that has ': ', in quotes";
  if (!schema.fields.empty()) {
    hint = "its keys are: " + join(list_field_names(schema), ", ");
  } else if (accepts_map(schema)) {
    hint = "write 'NAME: value' lines";
  } else if (schema.text == nullptr) {
    hint = "write [a, b], or start each entry with '- '";
  }
  node.fail(subject + " must be " + join(types, " or "), hint);
}

void validate_key_combination(const Node& map, const Schema& schema) {
  for (const auto& key : schema.required) map.at(key);
  const Node* chosen = nullptr;
  const Strings& exclusive_keys = schema.alternatives.empty() ? schema.exactly_one_of : schema.alternatives;
  const std::string alternatives = join(exclusive_keys, ", ");
  for (const auto& entry : map.children) {
    if (!contains(exclusive_keys, entry.key)) continue;
    if (chosen != nullptr) {
      entry.key_position.fail(fmt::format("'{}' cannot go with '{}'", entry.key, chosen->key),
                              "keep one of: " + alternatives);
    }
    chosen = &entry;
  }
  if (chosen == nullptr && !schema.exactly_one_of.empty())
    map.fail("a key is missing", "add one of: " + alternatives);
  for (const auto& keys : schema.dependencies) {
    const Node* entry = map.find(keys.front());
    const Strings needed(keys.begin() + 1, keys.end());
    if (entry == nullptr || std::ranges::any_of(needed, [&](const auto& key) { return map.find(key); }))
      continue;
    const std::string names = join(needed, "' or '");
    entry->key_position.fail(fmt::format("'{}' needs '{}'", entry->key, names),
                             fmt::format("add '{}', or remove '{}'", names, entry->key));
  }
}

void validate_map(const Node& map, const Schema& schema) {
  for (const auto& entry : map.children) {
    if (schema.find_field(entry.key) == nullptr) {
      if (schema.other_values == nullptr) {
        entry.key_position.fail("unknown key '" + entry.key + "'",
                                suggest(entry.key, list_field_names(schema)));
      }
      schema.other_keys->check(entry.key, entry.key_position);
    }
    validate(entry, schema.get_child_schema(entry));
  }
  validate_key_combination(map, schema);
}

std::string find_alternative(const Node& map, const Schema& schema) {
  for (const auto& key : schema.alternatives) {
    if (map.find(key) != nullptr) return key;
  }
  return {};
}

}  // namespace

void TextRule::check(const std::string& text, const Position& where) const {
  const auto fail_rule = [&](const std::string& error_hint) {
    where.fail(fmt::format("'{}' is not {}", text, what), error_hint);
  };
  if (choices != nullptr && !contains(choices(), text)) fail_rule(suggest(text, choices()));
  if (!pattern.empty() && !search_pattern("^(" + pattern + ")$", text)) fail_rule(hint);
  if (!forbidden.empty() && search_pattern(forbidden, text)) fail_rule(hint);
}

const Schema* Schema::find_field(std::string_view key) const {
  for (const auto& known : fields) {
    if (known.key == key) return known.schema;
  }
  return nullptr;
}

const Schema& Schema::get_child_schema(const Node& child) const {
  if (child.key.empty()) return *items;
  const Schema* known = find_field(child.key);
  return known != nullptr ? *known : *other_values;
}

void validate(const Node& node, const Schema& schema) {
  // A list or map whose entries are all commented out is empty.
  const bool is_empty_collection = !node && schema.text == nullptr;
  if (node.kind == Node::Kind::text && schema.text != nullptr) {
    if (!contains(node.text, "${{")) schema.text->check(node.text, node.position);
  } else if (accepts_map(schema) && (node.kind == Node::Kind::map || is_empty_collection)) {
    validate_map(node, schema);
  } else if (schema.items != nullptr && (node.kind == Node::Kind::list || is_empty_collection)) {
    for (const auto& item : node.children) validate(item, *schema.items);
  } else {
    fail_type(node, schema);
  }
}

void merge(Node& base, const Node& over, const Schema& schema, Layer layer) {
  if (accepts_map(schema) && schema.merging != Schema::Merging::replaced_whole) {
    base.kind = Node::Kind::map;
    if (layer == Layer::extension) base.position = over.position;
    const std::string chosen = find_alternative(over, schema);
    const std::string inherited = find_alternative(base, schema);
    if (!chosen.empty() && !inherited.empty() && chosen != inherited) base.children.clear();
    for (const auto& entry : over.children) {
      if (Node* old = base.find(entry.key)) {
        merge(*old, entry, schema.get_child_schema(entry), layer);
      } else {
        base.children.push_back(entry);
      }
    }
  } else if (layer == Layer::override && schema.merging == Schema::Merging::appended_by_overrides) {
    base.kind = Node::Kind::list;
    base.children.insert(base.children.end(), over.children.begin(), over.children.end());
  } else {
    base = over;
  }
}

}  // namespace t4p::config
