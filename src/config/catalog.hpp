#pragma once

// Finds profiles and recipes by name or path, and reads them with all that they extend.

#include "schema.hpp"

namespace t4p::config {

class Catalog {
 public:
  static Catalog profiles() { return {"profile", get_profile_schema()}; }
  static Catalog recipes() { return {"recipe", get_recipe_schema()}; }

  // `reference` is a name, name@version or a path.
  fs::path find(const Node& reference);
  // For a plain name.
  std::optional<fs::path> find_by_name(const std::string& name) const;

  // The file that `child` extends. Searches base/ too, and never returns `child`.
  fs::path find_parent(const Node& reference, const fs::path& child);
  // Returns the validated document with `extends` merged in.
  Node read(const fs::path& file) { return resolve_extends(read_yaml(file)); }
  Node resolve_extends(Node child);
  // The files that names resolve to, without those that an earlier directory shadows.
  std::vector<fs::path> list_files() const;

 private:
  Catalog(std::string kind, const Schema& schema);
  fs::path find_file(const Node& reference) const;
  fs::path find_named(const Node& reference, const fs::path& child);
  const Node& read_parent(const Node& reference, const fs::path& child);

  std::string kind_;
  const Schema& schema_;
  std::vector<fs::path> directories_;
  std::map<fs::path, Node> parents_;
  Strings in_progress_;
};

// A node without a position, as for a command-line argument.
Node make_text_node(const std::string& text);

// Files there exist to be extended, and need not be complete.
bool is_in_base_directory(const fs::path& file);

// Resolves links in the directory but not in the file name, so that each file has one path.
fs::path resolve_parent_directory(const fs::path& file);

}  // namespace t4p::config
