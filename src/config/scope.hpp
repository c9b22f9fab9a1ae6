#pragma once

// The names that ${{ }} and `when` can refer to.

#include "t4p/config/model.hpp"
#include "t4p/config/node.hpp"

namespace t4p::config {

// Text split at its references: "a${{ b }}c" is {"a", "b"}, {"c", ""}.
struct Piece {
  std::string literal;
  std::string name;
};
std::vector<Piece> split_references(const Node& node);

// Where in its file the text of `node` refers to `name`.
Position locate_reference(const Node& node, const std::string& name);

// Values are computed on first use, so that they can refer to each other in any order.
class Scope {
 public:
  using ValueFunction = std::function<std::string(Scope&)>;

  // A later definition replaces an earlier one. A variable X is defined as "vars.X".
  void define(const std::string& name, const std::string& literal);
  void define(const std::string& name, const Node& text);
  void define(const std::string& name, ValueFunction compute);
  // Declares the entries of a `vars` map.
  void declare(const Node& vars);
  // Sets the declared variables among `values`, and ignores the others.
  void assign(const StringMap& values);

  bool is_defined(const std::string& name) const { return entries_.contains(get_full_name(name)); }
  Strings list_names() const;
  void check_reference(const std::string& name, const Node& referrer) const;

  std::string get_value(const std::string& name, const Node& referrer);
  std::string expand(const Node& text);
  Node expand_node(Node text);
  bool matches(const Node& when);

 private:
  struct Entry {
    ValueFunction compute;
    std::optional<std::string> value;
  };
  std::string get_full_name(const std::string& name) const;

  std::map<std::string, Entry> entries_;
  Strings in_progress_;
  size_t bytes_substituted_ = 0;
};

// Shell text in which each value arrives as one piece of text, never as code.
Script expand_shell_script(const Node& text, Scope& scope);
// Python text; a value that could end a string is refused.
Script expand_python_script(const Node& text, Scope& scope);

}  // namespace t4p::config
