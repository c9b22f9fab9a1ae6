#include "t4p/resolver/resolution.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "t4p/util/hash.hpp"

namespace t4p::resolver {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Package, id, name, version, origin, url, sha256, path, commit,
                                                amendment, is_delivered, is_tool, dependencies,
                                                build_environment, test_environment, test_command,
                                                system_packages, host_packages, system_modules, env, notes,
                                                error)

namespace {

// These values become file names, and a lock file may have been edited.
void validate(const Package& package, const std::set<std::string>& ids) {
  const bool has_file = package.origin == "wheel" || package.origin == "sdist";
  const auto is_known = [&](const std::string& id) { return ids.contains(id); };
  if (package.id.empty() || matches_any({"*[!A-Za-z0-9._+@-]*", ".*"}, package.id) ||
      matches_any({"*[!0-9a-f]*"}, package.sha256 + package.commit) ||
      (has_file && package.sha256.size() != 64) || !std::ranges::all_of(package.dependencies, is_known) ||
      !std::ranges::all_of(package.build_environment, is_known))
    throw Error(ExitCode::bad_input,
                "the package '" + package.id + "' has an invalid id, hash or dependency");
}

}  // namespace

bool Package::has_same_build(const Package& other) const {
  const auto describe_build = [](Package package) {
    package.notes.clear();
    return nlohmann::json(package);
  };
  return describe_build(*this) == describe_build(other);
}

fs::path Package::get_download(const fs::path& download_directory) const {
  if (!commit.empty()) return download_directory / ("git-" + commit);
  return sha256.empty() ? fs::path() : download_directory / sha256;
}

Resolution Resolution::parse(const std::string& text) {
  try {
    const auto json = nlohmann::json::parse(text);
    Resolution resolution{text, json.at("packages").get<std::vector<Package>>(),
                          json.at("files").get<StringMap>(), json.at("variables").get<StringMap>()};
    std::set<std::string> ids;
    for (const auto& package : resolution.packages) ids.insert(package.id);
    for (const auto& package : resolution.packages) validate(package, ids);
    return resolution;
  } catch (const nlohmann::json::exception& error) {
    throw Error(ExitCode::bad_input, std::string("the pinned requirements are invalid: ") + error.what());
  }
}

std::string Resolution::find_changed_input() const {
  for (const auto& [file, hash] : files) {
    if ((fs::is_regular_file(file) ? sha256_file(file) : "") != hash) return file;
  }
  for (const auto& [name, hash] : variables) {
    if (sha256(get_environment_variable(name)) != hash) return "$" + name;
  }
  return {};
}

std::string make_portable_text(const Resolution& resolution) {
  auto json = nlohmann::json::parse(resolution.text);
  json["variables"] = StringMap{};  // The hash of a password could be reversed.
  for (auto& package : json["packages"]) package.erase("key");
  return json.dump();
}

StringMap Resolution::find_blocked_packages(const std::set<std::string>& failed) const {
  StringMap causes;
  // Run-time dependencies may come later in the list.
  for (size_t count = SIZE_MAX; std::exchange(count, causes.size()) != causes.size();) {
    for (const auto& package : packages) {
      if (failed.contains(package.id)) continue;
      for (const auto* ids : {&package.build_environment, &package.dependencies, &package.test_environment}) {
        for (const auto& id : *ids) {
          if (failed.contains(id)) causes.emplace(package.id, id);
          if (causes.contains(id)) causes.emplace(package.id, causes.at(id));
        }
      }
    }
  }
  return causes;
}

}  // namespace t4p::resolver
