#include "cargo_project.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "t4p/util/error.hpp"

namespace t4p::steps {
namespace {

// An empty table for a file that is absent. cargo reports a malformed one itself.
toml::table read_toml(const std::optional<fs::path>& file) {
  try {
    return file && fs::is_regular_file(*file) ? toml::parse(read_file(*file)) : toml::table{};
  } catch (const toml::parse_error&) {
    return {};
  }
}

// Keeps the values that `sources` has already.
void merge_sources(CargoSources& sources, const toml::table* table, const Strings& allowed_keys) {
  if (table == nullptr) return;
  for (const auto& [name, entry] : *table) {
    for (const auto& key : allowed_keys) {
      if (const auto value = toml::node_view(entry)[key].value<std::string>())
        sources[std::string(name)].emplace(key, *value);
    }
  }
}

const Strings cargo_source_keys{"replace-with", "registry", "local-registry", "directory", "git", "branch",
                                "tag",          "rev"};

CargoWorkspace read_workspace(const fs::path& root, const fs::path& directory) {
  CargoWorkspace workspace{directory, resolve_in_root(root, directory / "Cargo.lock").has_value()};
  for (fs::path parent = directory; parent.has_relative_path(); parent = parent.parent_path()) {
    for (const char* name : {".cargo/config", ".cargo/config.toml"}) {
      const toml::table configuration = read_toml(resolve_in_root(root, parent / name));
      merge_sources(workspace.sources, configuration["source"].as_table(), cargo_source_keys);
      merge_sources(workspace.registries, configuration["registries"].as_table(), {"index"});
    }
  }
  return workspace;
}

}  // namespace

std::string CargoWorkspace::get_default_source() const {
  std::string name = "crates-io";
  // Bounded, since the replacements may form a cycle.
  for (size_t count = 0;
       count < sources.size() && sources.contains(name) && sources.at(name).contains("replace-with"); ++count)
    name = sources.at(name).at("replace-with");
  return name;
}

bool CargoWorkspace::vendors_its_crates() const {
  const auto source = sources.find(get_default_source());
  return source != sources.end() &&
         (source->second.contains("directory") || source->second.contains("local-registry"));
}

std::vector<CargoWorkspace> find_cargo_workspaces(const fs::path& root, const fs::path& top) {
  std::set<fs::path> locked;
  std::map<int, std::set<fs::path>> manifests_by_depth;
  const fs::path mounted_top = resolve_in_root(root, top).value();
  for (auto entry = fs::recursive_directory_iterator(mounted_top);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    // The second marks a vendored crate.
    if (fs::is_directory(entry->symlink_status()) &&
        (path.filename() == ".git" || fs::exists(fs::symlink_status(path / ".cargo-checksum.json"))))
      entry.disable_recursion_pending();
    if (path.filename() != "Cargo.toml") continue;
    const fs::path directory = (top / path.lexically_relative(mounted_top)).parent_path();
    manifests_by_depth[entry.depth()].insert(directory);
    if (resolve_in_root(root, directory / "Cargo.lock")) locked.insert(directory);
  }
  if (locked.empty() && !manifests_by_depth.empty()) locked = manifests_by_depth.begin()->second;
  std::vector<CargoWorkspace> workspaces;
  workspaces.reserve(locked.size());
  for (const auto& directory : locked) workspaces.push_back(read_workspace(root, directory));
  return workspaces;
}

std::set<std::string> read_locked_crates(const fs::path& root, const fs::path& directory) {
  const toml::table lock_file = read_toml(resolve_in_root(root, directory / "Cargo.lock"));
  std::set<std::string> crates;
  const auto* packages = lock_file["package"].as_array();
  for (size_t index = 0; packages != nullptr && index < packages->size(); ++index) {
    const auto get_text = [&](const char* key) -> std::string {
      return lock_file["package"][index][key].value_or("");
    };
    if (!get_text("source").empty())
      crates.insert(fmt::format("{} {} {} {}", get_text("name"), get_text("version"), get_text("source"),
                                get_text("checksum")));
  }
  return crates;
}

CargoSources read_cargo_sources(const fs::path& file) {
  CargoSources sources;
  const toml::table configuration = read_toml(file);
  merge_sources(sources, configuration["source"].as_table(), cargo_source_keys);
  return sources;
}

std::string format_cargo_configuration(const CargoSources& sources, const CargoSources& registries,
                                       bool offline) {
  const auto make_table = [](const CargoSources& entries) {
    toml::table table;
    for (const auto& [name, keys] : entries) {
      toml::table entry;
      entry.insert(keys.begin(), keys.end());
      table.insert(name, std::move(entry));
    }
    return table;
  };
  std::ostringstream text;
  text << toml::table{{"net", toml::table{{"offline", offline}}},
                      {"source", make_table(sources)},
                      {"registries", make_table(registries)}}
       << '\n';
  return text.str();
}

}  // namespace t4p::steps
