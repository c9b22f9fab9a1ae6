#include "t4p/config/t4p_files.hpp"

#include <algorithm>
#include "catalog.hpp"

namespace t4p::config {
namespace {

// Decided by the top-level keys, so that a file with an error in it still counts.
bool has_format(const Node& document, const Schema& schema) {
  const auto known_count = std::ranges::count_if(
      document.children, [&](const Node& entry) { return schema.find_field(entry.key) != nullptr; });
  const bool has_defining_key = document["extends"] || document["amend"] ||
                                !document["source"].children.empty() || document["target"]["arch"] ||
                                document["overrides"] || is_in_base_directory(*document.position.file);
  return has_defining_key && 2 * known_count > std::ssize(document.children);
}

void collect_referenced_files(const Node& node, std::vector<fs::path>& files) {
  if (node.key == "file" && node.kind == Node::Kind::text) files.push_back(node.path());
  for (const auto& child : node.children) collect_referenced_files(child, files);
}

void collect_t4p_files(const fs::path& directory, const Schema& schema, std::vector<fs::path>& files) {
  for (const auto& file : list_directory(directory)) {
    if (file.filename() == "base" && fs::is_directory(fs::symlink_status(file)))
      collect_t4p_files(file, schema, files);
    if ((file.extension() != ".yaml" && file.extension() != ".yml") || !fs::is_regular_file(file)) continue;
    try {
      const Node document = read_yaml(file);
      if (!has_format(document, schema)) continue;
      files.push_back(file);
      collect_referenced_files(document, files);
    } catch (const Error&) {
      continue;  // YAML that t4p cannot read belongs to the project.
    }
  }
}

}  // namespace

std::vector<fs::path> list_t4p_files(const fs::path& directory) {
  std::vector<fs::path> files;
  collect_t4p_files(directory / "profiles", get_profile_schema(), files);
  collect_t4p_files(directory / "recipes", get_recipe_schema(), files);
  std::erase_if(files, [&](const fs::path& file) {
    return !matches_any({"profiles/*", "recipes/*"}, file.lexically_relative(directory));
  });
  return files;
}

Strings list_profile_names() {
  Strings names;
  for (const auto& file : Catalog::profiles().list_files()) names.push_back(file.stem());
  return names;
}

}  // namespace t4p::config
