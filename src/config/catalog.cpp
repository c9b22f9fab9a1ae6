#include "catalog.hpp"

#include <fmt/core.h>

#include <set>

#include "resolve.hpp"

namespace t4p::config {
namespace {

constexpr size_t max_extends_depth = 32;
constexpr std::string_view base_prefix = "base/";

bool has_yaml_suffix(const std::string& text) {
  return text.ends_with(".yaml") || text.ends_with(".yml");
}

bool is_file(const fs::path& path) {
  std::error_code ignored_error;
  return fs::is_regular_file(path, ignored_error);
}

}  // namespace

Node make_text_node(const std::string& text) {
  return {.kind = Node::Kind::text, .text = text};
}

bool is_in_base_directory(const fs::path& file) {
  const std::string directory = file.parent_path();
  return directory.ends_with("/profiles/base") || directory.ends_with("/recipes/base");
}

fs::path resolve_parent_directory(const fs::path& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
}

Catalog::Catalog(std::string kind, const Schema& schema) : kind_(std::move(kind)), schema_(schema) {
  for (const auto& root : {fs::current_path(), get_share_directory()}) {
    directories_.push_back(fs::weakly_canonical(root / (kind_ + "s")));
  }
}

std::vector<fs::path> Catalog::list_files() const {
  std::vector<fs::path> files;
  std::set<std::string> seen;
  for (const auto& directory : directories_) {
    for (auto& file : list_directory(directory)) {
      const std::string name = file.filename();
      if (!name.ends_with(".yaml") || name.starts_with('.') || !is_file(file)) continue;
      if (seen.insert(name).second) files.push_back(std::move(file));
    }
  }
  return files;
}

fs::path Catalog::find(const Node& reference) {
  const bool is_path = has_yaml_suffix(reference.text) || contains(reference.text, "/");
  return is_path ? find_file(reference) : find_named(reference, {});
}

std::optional<fs::path> Catalog::find_by_name(const std::string& name) const {
  for (const auto& directory : directories_) {
    if (is_file(directory / (name + ".yaml"))) return directory / (name + ".yaml");
  }
  return std::nullopt;
}

fs::path Catalog::find_parent(const Node& reference, const fs::path& child) {
  const bool is_path = has_yaml_suffix(reference.text) ||
                       (contains(reference.text, "/") && !reference.text.starts_with(base_prefix));
  return is_path ? find_file(reference) : find_named(reference, child);
}

fs::path Catalog::find_file(const Node& reference) const {
  return resolve_parent_directory(require_file(reference, kind_));
}

// `child` is the file that extends the reference, if one does.
fs::path Catalog::find_named(const Node& reference, const fs::path& child) {
  const std::string& name = reference.text;
  const size_t at_index = name.find('@');
  Strings choices;
  for (const auto& directory : directories_) {
    std::vector<fs::path> candidates{directory / (name + ".yaml")};
    if (!child.empty()) candidates.push_back(directory / base_prefix / (name + ".yaml"));
    for (const auto& file : candidates) {
      if (is_file(file) && file != child) return file;
    }
    fs::path unversioned_file = directory / (name.substr(0, at_index) + ".yaml");
    if (at_index == std::string::npos || !is_file(unversioned_file) || unversioned_file == child) continue;
    const std::string version = get_static_text(read(unversioned_file), "version");
    if (version == name.substr(at_index + 1)) return unversioned_file;
    if (!version.empty()) choices.push_back(name.substr(0, at_index + 1) + version);
  }
  for (const auto& file : list_files()) {
    if (file != child) choices.push_back(file.stem());
  }
  const std::string hint = suggest(name, sorted_unique(choices));
  reference.fail(fmt::format("there is no {} named '{}'", kind_, name),
                 hint.empty() ? fmt::format("put it in ./{}s, or give its path", kind_) : hint);
}

const Node& Catalog::read_parent(const Node& reference, const fs::path& child) {
  const auto check_cycle = [&](const fs::path& next) {
    if (!contains(in_progress_, next.string())) return;
    reference.fail(
        fmt::format("files extend each other: {} -> {}", join(in_progress_, " -> "), next.string()),
        "remove one 'extends'");
  };
  // Finding name@version reads files too, so the child is checked before the search.
  check_cycle(child);
  if (in_progress_.size() == max_extends_depth) {
    reference.fail(fmt::format("a chain of 'extends' has more than {} files", max_extends_depth),
                   "shorten the chain");
  }
  in_progress_.push_back(child);
  const fs::path file = find_parent(reference, child);
  check_cycle(file);
  if (!parents_.contains(file)) parents_.emplace(file, read(file));
  in_progress_.pop_back();
  return parents_.at(file);
}

Node Catalog::resolve_extends(Node child) {
  validate(child, schema_);
  if (!child["extends"]) return child;
  Node merged = read_parent(child["extends"], *child.position.file);
  merged.erase("maturity");
  merge(merged, child, schema_, Layer::extension);
  merged.erase("extends");
  return merged;
}

}  // namespace t4p::config
