#pragma once

// Reads the Cargo workspaces of a source, and writes cargo's configuration for them. Paths are those in the
// root.

#include <set>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::steps {

// cargo's [source] table: the keys of each source, by its name.
using CargoSources = std::map<std::string, StringMap>;

struct CargoWorkspace {
  fs::path directory;
  bool has_lock_file = false;
  // From the project's configuration files, whose other tables can name programs to run.
  CargoSources sources;
  CargoSources registries;

  // The name of the source that replaces crates.io in the end; "crates-io" if none does.
  std::string get_default_source() const;
  bool vendors_its_crates() const;
};

// One per Cargo.lock, or if there is none, per Cargo.toml that is nearest to the top.
std::vector<CargoWorkspace> find_cargo_workspaces(const fs::path& root, const fs::path& top);

// "name version source checksum" for each crate that is not the project's own.
std::set<std::string> read_locked_crates(const fs::path& root, const fs::path& directory);

CargoSources read_cargo_sources(const fs::path& file);
std::string format_cargo_configuration(const CargoSources& sources, const CargoSources& registries,
                                       bool offline);

}  // namespace t4p::steps
