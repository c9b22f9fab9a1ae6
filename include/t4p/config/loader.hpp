#pragma once

#include "t4p/config/model.hpp"

namespace t4p::config {

// `profile` and each of `recipes` is a name, name@version or the path of a YAML file. With no recipes, the
// profile's own list is loaded. `settings` are the values of --set.
Project load_project(const std::string& profile, const Strings& recipes, const StringMap& settings);

// As load_project, but loads no recipe unless one is named.
Project load_named(const std::string& profile, const Strings& recipes, const StringMap& settings);

// These two do not check that each of `settings` is declared. The recipe is the first variant, without
// `needs`.
Profile load_profile(const std::string& profile, const StringMap& settings);
Recipe load_recipe(const std::string& recipe, const Profile& profile, const StringMap& settings);

// Leaves one build of each recipe: this variant where it has it, and else its first.
void keep_variant(Project& project, const std::string& variant);

// One error for each profile or recipe that is wrong for any target. A recipe may use the variables of any
// profile among the files.
std::vector<Error> check_files(const std::vector<fs::path>& files);

// Profile::debian for another suite, with that suite's keys: for a source that names its own.
DebianArchive get_debian_archive(const Profile& profile, const std::string& suite);

// The archive of all that Debian has published, up to the time at its end.
std::string get_debian_snapshot_url();

// With its first CPU.
std::vector<Target> list_default_targets();

// As JSON Schema, for editors. `kind` is "profile" or "recipe".
std::string render_json_schema(const std::string& kind);

// Just enough of a profile to make the native tools for a release and an architecture.
Profile make_worker_profile(const std::string& suite, const std::string& architecture);

struct Listing {
  std::string name;  // As it is typed: "torch", "torch@2.1.2".
  std::string version;
  std::string description;
  Maturity maturity;
  fs::path file;
  std::string declared_name;  // This and the rest are a recipe's.
  bool amends = false;
  bool makes_wheels = false;
};

// What names can stand for: ./profiles or ./recipes first, then those shipped.
std::vector<Listing> list_profiles();
std::vector<Listing> list_recipes();
// The recipe that a plain name stands for, if any.
std::optional<Listing> find_recipe_listing(const std::string& name);

// The files of both, unread.
std::vector<fs::path> list_catalog_files();

}  // namespace t4p::config
