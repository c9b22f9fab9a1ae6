#pragma once

// A YAML tree in which every scalar is text, and every key and value has its source position.

#include <memory>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::config {

// A Location that is cheap to copy. A null `file` means the command line.
struct Position {
  std::shared_ptr<const fs::path> file;
  int line = 0;
  int column = 0;

  Location location() const;
  [[noreturn]] void fail(const std::string& message, const std::string& hint = {}) const;
};

struct Node {
  enum class Kind { nothing, text, list, map };
  Kind kind = Kind::nothing;
  std::string text;
  Position position;
  std::vector<Node> children;
  std::string key;  // Its key in the parent map.
  Position key_position;
  bool substituted = false;  // The text came from a ${{ }}.

  explicit operator bool() const { return kind != Kind::nothing; }
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  // An empty node where the key is absent.
  const Node& operator[](std::string_view name) const;
  // Fails where the key is absent.
  const Node& at(std::string_view name) const;
  void erase(std::string_view name);

  Strings keys() const;
  Strings texts() const;
  StringMap pairs() const;
  bool flag(bool otherwise) const {
    return kind == Kind::text ? text.starts_with('t') || text.starts_with('T') : otherwise;
  }
  // "512M" or "1.5G" in bytes; 0 for an empty node.
  uint64_t bytes() const;
  // "90m"; 0 for an empty node.
  std::chrono::seconds duration() const { return parse_duration(text).value_or(std::chrono::seconds()); }
  // The text as an absolute path, resolved relative to the node's file.
  fs::path path() const;

  [[noreturn]] void fail(const std::string& message, const std::string& hint = {}) const {
    position.fail(message, hint);
  }
};

// Anchors, aliases and merge keys are resolved. The root is always a map.
Node read_yaml(const fs::path& file);

}  // namespace t4p::config
