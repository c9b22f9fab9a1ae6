// Copies and hashes a `path` source.

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "build_scripts.hpp"
#include "git_metadata.hpp"
#include "local_listing.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/hash.hpp"
#include "tree.hpp"

namespace t4p::fetch {
namespace {

using Kind = LocalEntry::Kind;
using GitUse = BuildHints::GitUse;

// The entries below `directory`, with their paths relative to it.
auto list_entries_below(const LocalListing& listing, const std::string& directory) {
  const std::string prefix = directory.empty() ? "" : directory + "/";
  std::vector<std::pair<std::string, const LocalEntry*>> entries;
  for (auto entry = listing.entries.lower_bound(prefix);
       entry != listing.entries.end() && entry->first.starts_with(prefix); ++entry)
    entries.emplace_back(entry->first.substr(prefix.size()), &entry->second);
  return entries;
}

BuildScripts read_build_scripts(const LocalListing& listing, const fs::path& directory,
                                const BuildHints& hints) {
  Strings names;
  for (auto& [name, entry] : list_entries_below(listing, directory)) {
    if (entry->is_file() || (entry->kind == Kind::link && access(entry->path.c_str(), R_OK) == 0 &&
                             fs::is_regular_file(entry->path)))
      names.push_back(std::move(name));
  }
  return {names,
          [&](const std::string& name) { return read_file(listing.entries.at(directory / name).path); },
          hints};
}

// The directories whose copy gets a .git. Without one, git in a submodule would report the superproject's
// version.
Strings list_versioned_directories(const LocalListing& listing, const BuildScripts& scripts,
                                   const BuildHints& hints) {
  Strings directories;
  if (!scripts.runs_git()) return directories;
  for (const auto& [directory, checkout] : listing.checkouts) {
    bool is_versioned = false;
    if (directory.empty()) {
      // A vendored project must not get the version of the checkout around it.
      is_versioned = checkout->get_root() == listing.root ||
                     (checkout->is_tracked(listing.root) && !listing.entries.contains("PKG-INFO") &&
                      !scripts.ignores_parent_checkout());
    } else {
      const auto is_inside = [&](const std::string& path) {
        return (path + "/").starts_with(directory + "/");
      };
      is_versioned = hints.git_use == GitUse::always || std::ranges::any_of(hints.directories, is_inside) ||
                     read_build_scripts(listing, directory, {}).runs_git();
    }
    if (is_versioned && git_repository_head_unborn(checkout->get_repository()) != 1)
      directories.push_back(directory);
  }
  return directories;
}

struct Repository {
  std::string directory;
  GitMetadata metadata;
  Strings tracked_files;
};

std::vector<Repository> read_repositories(const LocalListing& listing, const BuildScripts& scripts,
                                          const BuildHints& hints) {
  std::vector<Repository> repositories;
  for (const auto& directory : list_versioned_directories(listing, scripts, hints)) {
    const WorkingTree* checkout = listing.checkouts.at(directory);
    const auto head = create_git_object(git_reference_free, git_repository_head, checkout->get_repository());
    HeadState state{.commit = git_oid_tostr_s(git_reference_target(head.get()))};
    if (directory.empty() && checkout->get_root() != listing.root)
      state.prefix = listing.root.lexically_relative(checkout->get_root());
    if (git_reference_is_branch(head.get()) != 0 && scripts.uses_branch_name())
      state.branch = git_reference_shorthand(head.get());
    state.is_dirty = checkout->is_dirty();
    Strings tracked_files;
    for (const auto& [name, entry] : list_entries_below(listing, directory)) {
      if (entry->tracked_by == checkout && entry->kind != Kind::directory) tracked_files.push_back(name);
    }
    repositories.emplace_back(directory, GitMetadata(checkout->get_repository(), state), tracked_files);
  }
  return repositories;
}

// Each file's position in the order of modification times. Equal times have equal ranks.
std::map<std::string, int64_t> rank_mtimes(const LocalListing& listing) {
  using namespace std::chrono_literals;
  std::map<std::string, std::chrono::nanoseconds> mtimes;
  std::map<const WorkingTree*, std::vector<std::chrono::nanoseconds*>> mtimes_by_checkout;
  for (const auto& [name, entry] : listing.entries) {
    if (entry.is_file()) mtimes_by_checkout[entry.tracked_by].push_back(&(mtimes[name] = entry.mtime));
  }
  // `git clone` writes files in path order within moments. Which of them share a clock tick is random, so
  // they all count as simultaneous.
  const auto is_separate_write = [](const auto* previous, const auto* next) {
    return *next < *previous || *next - *previous > 50ms;
  };
  for (const auto& [checkout, times] : mtimes_by_checkout) {
    if (checkout == nullptr || std::ranges::adjacent_find(times, is_separate_write) != times.end()) continue;
    for (auto* time : times) *time = *times.front();
  }
  auto sorted = mtimes | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(sorted);
  std::map<std::string, int64_t> ranks;
  for (const auto& [name, mtime] : mtimes)
    ranks[name] = std::ranges::lower_bound(sorted, mtime) - sorted.begin();
  return ranks;
}

bool source_needs_git(const config::Recipe& recipe, const config::Source& source,
                      const Exclusions& exclusions) {
  const BuildHints hints = get_build_hints(recipe, source);
  if (hints.git_use != GitUse::detect) return hints.git_use == GitUse::always;
  try {
    if (source.kind == config::Source::Kind::path) {
      const LocalListing listing = list_local_source(recipe, source, exclusions);
      return !listing.checkouts.empty() &&
             !list_versioned_directories(listing, read_build_scripts(listing, "", hints), hints).empty();
    }
    if (source.kind != config::Source::Kind::git) return false;
    if (is_local(source.origin))
      return Snapshot({source.origin, source.tag, source.branch, source.commit}, {}, {}).is_git_used(hints);
  } catch (const Error&) {
    return false;  // The source's step reports it.
  }
  return std::ranges::any_of(recipe.artifacts, [](const auto& pattern) { return pattern.ends_with(".whl"); });
}

}  // namespace

void copy_local(const config::Recipe& recipe, const config::Source& source, const Exclusions& exclusions,
                const fs::path& directory) {
  const LocalListing listing = list_local_source(recipe, source, exclusions);
  const auto ranks = rank_mtimes(listing);
  create_source_directory(directory);
  for (const auto& [name, entry] : listing.entries) {
    throw_if_stopped();
    const fs::path copy = directory / name;
    if (entry.kind == Kind::directory) {
      create_source_directory(copy);
    } else if (entry.kind == Kind::link) {
      fs::create_symlink(entry.link_target, copy);
    } else {
      fs::copy_file(entry.path, copy);
      set_source_mode(copy, entry.kind == Kind::executable);
      set_source_mtime(copy, ranks.at(name));
    }
  }
  const BuildHints hints = get_build_hints(recipe, source);
  const BuildScripts scripts = read_build_scripts(listing, "", hints);
  for (const auto& repository : read_repositories(listing, scripts, hints))
    repository.metadata.write_to(directory / repository.directory, repository.tracked_files);
}

std::string hash_local(const config::Recipe& recipe, const config::Source& source,
                       const Exclusions& exclusions) {
  const LocalListing listing = list_local_source(recipe, source, exclusions);
  Sha256 hash;
  for (const auto& [name, entry] : listing.entries) {
    throw_if_stopped();
    hash.field(name).field(std::string(1, std::to_underlying(entry.kind)));
    hash.field(entry.is_file() ? sha256_file(entry.path) : entry.link_target);
  }
  const BuildHints hints = get_build_hints(recipe, source);
  const BuildScripts scripts = read_build_scripts(listing, "", hints);
  if (scripts.compares_mtimes()) {
    for (const auto& [name, rank] : rank_mtimes(listing)) hash.field(std::to_string(rank));
  }
  for (const auto& repository : read_repositories(listing, scripts, hints)) {
    hash.field(repository.directory).field(repository.metadata.compute_hash());
    for (const auto& name : repository.tracked_files) hash.field(name);
  }
  return hash.hex();
}

bool needs_git(const config::Recipe& recipe, const Exclusions& exclusions) {
  return std::ranges::any_of(
      recipe.sources, [&](const auto& source) { return source_needs_git(recipe, source, exclusions); });
}

}  // namespace t4p::fetch
