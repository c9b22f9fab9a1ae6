#pragma once

// Selects the files of a `path` source.

#include "working_tree.hpp"

namespace t4p::fetch {

struct LocalEntry {
  enum class Kind : char { directory = 'd', link = 'l', file = 'f', executable = 'x' };
  Kind kind = Kind::file;
  fs::path path;  // On the host.
  std::string link_target;
  std::chrono::nanoseconds mtime;
  const WorkingTree* tracked_by = nullptr;

  bool is_file() const { return kind == Kind::file || kind == Kind::executable; }
};

struct LocalListing {
  fs::path root;
  std::map<std::string, LocalEntry> entries;  // By relative path, which is also git's order.
  // By relative path: the source's own checkout under "", then submodules and nested checkouts.
  std::map<std::string, const WorkingTree*> checkouts;
  std::map<fs::path, WorkingTree> working_trees;  // Owns the above.
};

// No link in the result leaves the source: such a link is replaced by its target, or is an error.
LocalListing list_local_source(const config::Recipe& recipe, const config::Source& source,
                               const Exclusions& exclusions);

}  // namespace t4p::fetch
