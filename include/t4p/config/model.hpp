#pragma once

// Profiles and recipes after `extends`, `overrides` and `${{ }}` are resolved. Paths are absolute.

#include <cstdint>
#include <optional>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"
#include "t4p/util/target.hpp"

namespace t4p::config {

struct Download {
  std::string url;
  std::string sha256;
};

// The last part of the URL's path; "download" if it has none.
std::string get_url_file_name(const std::string& url);

struct ArchiveKey {
  fs::path file;  // Or:
  std::optional<Download> download;
  Strings fingerprints;  // Only these keys of the file are trusted.
};

struct Repository {
  std::string name;
  std::string url;
  std::string suite;  // apt's, like the next.
  Strings components;
  std::optional<ArchiveKey> key;  // Without one, the root's own keys are trusted.
};

struct DebianArchive {
  std::string suite;
  std::string architecture;
  std::string mirror;  // Empty: the host's own Debian mirror, or mmdebstrap's.
  Strings components;
  ArchiveKey key;
  std::string archive_mirror;            // Where the release is once it has left the mirror. May be empty.
  std::vector<Repository> repositories;  // Further archives, each with a key.
};

struct Package {
  std::string name;
  Location location;
};

// A root that t4p does not bootstrap.
struct ImportedRoot {
  enum class Kind { image, tarball, host };
  Kind kind = Kind::image;
  std::string image;
  fs::path file;  // The tarball, or:
  std::optional<Download> download;
  Strings directories;                   // Of the host, beyond its /usr.
  fs::path database;                     // The host's directory of installed packages.
  std::vector<Repository> repositories;  // In place of the root's own.
  Strings path;                          // Directories that come first in PATH.
};

// An official release.
struct RustRelease {
  std::string version;
  Download manifest;
};

// How much of this has really been run: "tested", "rehearsed" or "planned". Never inherited.
using Maturity = std::string;

struct Profile {
  std::string name;
  std::string description;
  Maturity maturity;
  fs::path file;
  Target target;
  DebianArchive system;  // For an imported root, only `architecture` holds, and `suite` if it is Debian.
  std::optional<ImportedRoot> imported;
  std::string manager = "apt";
  std::string manager_script;           // In data/root/managers.
  std::string purl_type;                // What package URLs call its packages.
  std::string install_command;          // What installs packages on the board.
  std::vector<Package> run_packages;    // What every root gets.
  std::vector<Package> build_packages;  // What every build root gets too.
  std::string pip_index;                // Empty: pip's own.
  std::string crates_index;             // Empty: crates.io.
  // Debian's own archive for this suite, from data/debian.yaml: the origin of native tools and source
  // packages.
  DebianArchive debian;
  std::string compiler_suite;  // Where the native replacements of further compilers come from.
  uint64_t memory = 0;         // Bytes of RAM and swap that a build needs; 0 if unstated.
  StringMap env;
  StringMap vars;
  Strings secrets;  // Names of environment variables that steps get from the host.
  Strings recipes;
  Strings never_bundle;  // Wildcards on sonames.
};

// Shell text. Values that are not plain words reach it through `env`, so that they stay text.
struct Script {
  std::string text;
  StringMap env;
};

struct Submodule {
  std::string path;  // From the top of the outermost repository.
  bool skip = false;
  std::string url;  // Replaces the recorded one.
};

struct Source {
  enum class Kind { debian, git, url, path, pypi };
  Kind kind = Kind::path;
  std::string origin;  // The package's name, the URL, the path or the requirement.
  std::string into;    // Below the source directory; empty for the directory itself.
  std::string suite;   // debian; the profile's by default.
  bool debian_patches = true;
  std::string tag, branch, commit;
  bool fetch_submodules = true;
  std::vector<Submodule> submodules;
  std::string sha256;
  std::string debian_pool;        // url: the directory of Debian's pool that is tried first.
  Strings include;                // path: wildcards for files to take although git ignores them.
  bool is_hash_verified = false;  // url: the URL and `sha256` are known to belong together.
  Location location;

  bool follows_upstream() const {
    return kind == Kind::git ? commit.empty() : kind == Kind::pypi && sha256.empty();
  }
};

// Its name, or its URL without credentials and query. Empty for a local path, which is private.
std::string get_public_origin(const Source& source);

struct Patch {
  std::string name;  // The file's base name.
  fs::path file;     // Or:
  std::optional<Download> download;
  int strip = 1;
  std::string directory;
  std::string target;            // The one file to patch, whatever the patch names.
  std::optional<Script> unless;  // The patch is skipped if this succeeds.
  bool system = false;
  Location location;
};

struct Step {
  std::string name;  // Unique in its recipe: `name`, `uses`, or "step-N".
  Script run;        // For `uses`, the built-in step's.
  StringMap env;
  std::string directory;
  bool incremental = false;
  bool network = false;
  bool enabled = true;              // False where its `when` does not match.
  bool varied = false;              // It sees the variant's target.
  std::string downloads;            // The name of the lasting directory that it finds in $T4P_DOWNLOADS.
  std::string builtin;              // The built-in step that it `uses`.
  std::vector<fs::path> files;      // A built-in step's helpers, which it finds in $T4P_FILES.
  std::chrono::seconds timeout{0};  // 0: none.
};

struct Test {
  bool python = false;  // Python code, not shell.
  Script script;
  std::chrono::seconds timeout{0};
};

// A finding of the audit that does not reject the wheel.
struct AcceptedFinding {
  std::string check;
  Strings files;  // Wildcards on paths in the wheel.
  std::string reason;
  Location location;
};

// What a package of a wheelhouse has beyond a recipe. The lists name other recipes of the project.
struct WheelhouseMember {
  std::optional<Download> published_wheel;  // In place of a build.
  bool is_inferred = false;                 // It has no recipe of its own, and is built in isolation.
  bool is_delivered = false;                // Otherwise it only serves builds or tests.
  bool is_tool = false;                     // It runs on the host.
  Strings build_environment;
  Strings system_modules;  // Python modules of system packages that the build environment has too.
  Strings dependencies;    // At run time, directly or not.
  Strings test_environment;
  bool tests_read_source = false;
  std::string origin;  // Separates the caches of packages that share a name.
};

struct Recipe {
  std::string name;
  std::string variant;           // Empty if it has none. Each variant is a Recipe of its own.
  std::optional<Target> target;  // The variant's, if it is not the profile's.
  std::string version;
  std::string description;
  fs::path file;
  Strings needs;  // The `name` of each recipe that it needs directly.
  std::vector<Source> sources;
  std::vector<Package> build_packages;  // With those of its built-in steps.
  std::vector<Package> run_packages;
  std::vector<Package> host_packages;  // Debian's, for the host's architecture.
  Strings pip_packages;                // Lines of a requirements file, to build with.
  Strings pip_run_packages;
  std::optional<RustRelease> rust;
  StringMap env;  // Over the profile's.
  std::vector<Patch> patches;
  std::vector<Step> steps;
  Strings artifacts;
  bool has_default_artifacts = false;
  Strings secrets;  // With the profile's.
  std::vector<Test> tests;
  Strings never_bundle;     // With the profile's.
  Strings guarded_symbols;  // Wildcards: code that runs only after a check of the CPU.
  Strings waived_features;  // Of the target's required ones.
  std::vector<AcceptedFinding> accepted_findings;
  uint64_t memory_per_job = 0;
  uint64_t disk = 0;  // What its steps need in the store.
  Maturity maturity;
  bool amends = false;  // It has no source, and applies to the package of its name in a wheelhouse.
  std::optional<WheelhouseMember> member;
};

struct Project {
  Profile profile;
  std::vector<Recipe> recipes;  // Those asked for and all they need, each after what it needs.

  Strings command_line_values;  // From --set, longest first. Published files do not show them.
  std::string wheelhouse;       // If it was resolved from requirements: the name of their pin.

  // The recipe's variant of this name, or else its first.
  const Recipe* find(const std::string& name, const std::string& variant) const;
};

}  // namespace t4p::config
