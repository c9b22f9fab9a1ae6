#pragma once

// Runs data/resolver, and keeps its answers in the store.

#include <chrono>
#include <functional>

#include "t4p/config/loader.hpp"
#include "t4p/resolver/resolution.hpp"
#include "t4p/store/store.hpp"

namespace t4p::resolver {

struct Options {
  Strings requirement_files;
  Strings constraint_files;
  std::string index_url;
  Strings extra_index_urls;
};

// Whether a command-line argument is a requirement, a directory or an archive, and not a recipe to build.
bool is_requirement(const std::string& argument);

// The directories of the verified package lists; empty for a root that has none.
struct Indexes {
  fs::path binaries;
  fs::path sources;
};

class Resolver {
 public:
  struct Context {
    const store::Store& store;
    std::string profile;
    StringMap settings;
    bool offline = false;
    std::function<Indexes()> fetch_indexes;
  };

  // `arguments` are requirements or recipes.
  Resolver(const Strings& arguments, Options options, Context context);

  // Returns the store's resolution. If its inputs have changed, the new one keeps the versions that still
  // fit.
  Resolution resolve(bool refresh);

  // Takes a lock file's resolution, which `learn` does not change.
  Resolution take_locked(const std::string& text);

  // `outcomes` is what a build has shown of each package, as JSON. Resolves again, unless they are known.
  Resolution learn(const Resolution& resolution, const std::string& outcomes);

  // Whether a build has confirmed the resolution.
  bool is_confirmed() const { return !outcomes_hash_.empty(); }

  const config::Profile& get_profile() const { return profile_; }
  const std::string& get_pin_name() const { return pin_name_; }
  const std::string& get_lock_name() const { return lock_name_; }

 private:
  Resolution run(const std::string& previous, const std::string& outcomes, bool only_downloads);
  void download_missing_files(const Resolution& resolution);
  void save(const Resolution& resolution) const;

  Options options_;
  Context context_;
  config::Profile profile_;
  Strings requirements_;
  std::string recipes_;  // Those that can serve a requirement, as JSON.
  std::string lock_name_;
  std::string pin_name_;
  std::string outcomes_hash_;
  std::optional<Indexes> indexes_;
  bool is_locked_ = false;
  std::chrono::system_clock::time_point start_time_ = std::chrono::system_clock::now();
  bool reuses_facts_ = true;
};

// The resolution of the latest run with this pin name.
Resolution load_resolution(const store::Store& store, const std::string& pin_name);

}  // namespace t4p::resolver
