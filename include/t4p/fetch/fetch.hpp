#pragma once

#include <chrono>

#include "t4p/config/model.hpp"
#include "t4p/util/process.hpp"

namespace t4p::fetch {

struct Fetcher {
  fs::path cache;  // Downloads, kept by their hash and shared between processes.
  bool offline = false;
  OutputSink log;
  int max_attempts = 4;
  std::chrono::milliseconds retry_delay{1000};  // Doubles after each attempt.
  std::chrono::seconds stall_timeout{60};       // The maximum time without data from the server.
};

// The private certificate authority that the environment names, or null.
const char* get_certificate_file();

// Throws under --offline.
void require_network(const Fetcher& fetcher, const std::string& what);

// The verified file, in the cache. Each URL is downloaded once, to detect a new URL with an old sha256.
fs::path download(const config::Download& what, const Fetcher& fetcher);
// For a URL and a hash that are known to belong together.
fs::path download_by_hash(const config::Download& what, const Fetcher& fetcher);

// The keyring need not have a hash, since only the keys with the pinned fingerprints are trusted.
std::string read_keyring(const config::ArchiveKey& key, const Fetcher& fetcher);

// The source archive that a `pypi` source resolves to in the profile's index.
config::Download find_on_pypi(const config::Source& source, const config::Profile& profile,
                              const Fetcher& fetcher);

// What a recipe tells about how its steps use one source. The source's build scripts tell the rest.
struct BuildHints {
  enum class GitUse { detect, always, never };
  GitUse git_use = GitUse::detect;
  bool compares_mtimes = false;
  Strings directories;  // Where steps run, relative to the source.
  Strings scripts;      // The stems of the scripts that steps call.

  // For the cache key of a `git` source. hash_local covers the hints of a `path` source.
  std::string to_string() const;
};
BuildHints get_build_hints(const config::Recipe& recipe, const config::Source& source);

// The locations of t4p's own files, which may be inside a `path` source.
struct Exclusions {
  std::vector<fs::path> directories;  // Omitted, except for files that git tracks: the store, the cache.
  fs::path output_directory;          // Its per-profile subdirectories are omitted in the same way.

  // Makes the paths canonical, as the functions below require.
  Exclusions resolve() const;
};

struct GitResult {
  std::string commit;
  std::string metadata_hash;  // Of the tags and history in the result's .git; empty if it has none.
};

// Each of these fills `directory`, which is empty or absent. If the source's build runs git, the last two add
// a .git with the commit objects and tags of HEAD's history, and no file content but that of `directory`.
void fetch_url(const config::Source& source, const fs::path& directory, const Fetcher& fetcher);
GitResult fetch_git(const config::Source& source, const fs::path& directory, const Fetcher& fetcher,
                    const BuildHints& hints = {});
void copy_local(const config::Recipe& recipe, const config::Source& source, const Exclusions& exclusions,
                const fs::path& directory);

// A hash of what copy_local copies: names, content, links, executable bits and git metadata, and the order of
// modification times if the build compares them.
std::string hash_local(const config::Recipe& recipe, const config::Source& source,
                       const Exclusions& exclusions);

// Whether the recipe's build root needs the package `git`. Uses no network, so it is true for any wheel from
// a remote repository.
bool needs_git(const config::Recipe& recipe, const Exclusions& exclusions);

}  // namespace t4p::fetch
