#pragma once

// A resolution is the answer to a set of requirements: every package to deliver or to build with.

#include <set>

#include "t4p/config/model.hpp"

namespace t4p::resolver {

// The lists of packages have their ids.
struct Package {
  std::string id;
  std::string name;
  std::string version;
  std::string origin;  // recipe, wheel, sdist, path, git or unavailable.
  std::string url;
  std::string sha256;
  std::string path;  // A directory; for git, the one in the checkout. A recipe's name or file.
  std::string commit;
  std::string amendment;  // The name or file of a recipe with `amend`.
  bool is_delivered = false;
  bool is_tool = false;
  Strings dependencies;
  Strings build_environment;
  Strings test_environment;
  std::string test_command;
  Strings system_packages;
  Strings host_packages;
  Strings system_modules;
  StringMap env;
  Strings notes;
  std::string error;  // Why it cannot be built.

  // Whether its steps are the same.
  bool has_same_build(const Package& other) const;
  fs::path get_download(const fs::path& download_directory) const;  // Empty if it has none.
};

struct Resolution {
  // Throws bad_input for a text that is not one.
  static Resolution parse(const std::string& text);

  // The first file or variable that has changed since; empty if there is none.
  std::string find_changed_input() const;

  // For each package that needs one of `failed`, directly or not: the id of that one.
  StringMap find_blocked_packages(const std::set<std::string>& failed) const;

  std::string text;               // The resolver's JSON, which has more than these fields.
  std::vector<Package> packages;  // Each after those of its build environment.
  StringMap files;                // The hashes of its inputs.
  StringMap variables;
};

// For a lock file: without what describes this machine or its environment.
std::string make_portable_text(const Resolution& resolution);

// The recipe of a package that has none.
fs::path get_default_recipe_file();

// Makes a recipe of each package but the `omitted` ones.
config::Project make_project(const Resolution& resolution, const std::set<std::string>& omitted,
                             const std::string& profile, const StringMap& settings,
                             const fs::path& download_directory);

}  // namespace t4p::resolver
