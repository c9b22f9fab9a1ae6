#pragma once

// An action is all that a step's result depends on: its serialization is the step's cache key, and `execute`
// gets nothing else. docs/extending.md says how to add one.

#include "t4p/steps/inputs.hpp"

namespace t4p::steps {

// Dependency::output for only the packages that a step's wheels need at run time.
constexpr int required_packages_output = 1;

// Downloads and verifies an apt archive's package lists, or takes them from a lock file.
struct FetchIndex {
  static constexpr auto kind = "index";
  std::string suite;
  std::string architecture;
  Strings components;
  Url mirror;
  Url archive_mirror;
  std::vector<Repository> repositories;
  SigningKey key;
  bool for_sources = false;
  std::optional<std::string> locked_entries;  // As in a Packages or Sources file.
};
T4P_FIELDS(FetchIndex, suite, architecture, components, mirror, archive_mirror, repositories, key,
           for_sources, locked_entries)

// Fails for a package that the index lacks, before any root is made.
struct CheckPackages {
  static constexpr auto kind = "resolve";
  PackageIndex index;
  Packages packages;
};
T4P_FIELDS(CheckPackages, index, packages)

struct UnpackNativeTools {
  static constexpr auto kind = "native-tools";
  PackageIndex index;
  std::string multiarch;
  std::string architecture;  // Debian's.
  std::string python;
  ExternalInputs tools;
  Unkeyed<Arch> arch;  // What `uname` says while Python's bytecode is compiled.
};
T4P_FIELDS(UnpackNativeTools, index, multiarch, architecture, python, tools, arch)

// Makes a layer with Debian's programs for the host's architecture, to go under a root.
struct UnpackHostPackages {
  static constexpr auto kind = "host-packages";
  PackageIndex index;
  Packages packages;
  ExternalInputs tools;
};
T4P_FIELDS(UnpackHostPackages, index, packages, tools)

// Here and in InstallPackages, `root` only runs the packages' scripts. Their result depends neither on the
// CPU model nor on native tools, so boards of one architecture share their layers.
struct Bootstrap {
  static constexpr auto kind = "bootstrap";
  PackageIndex index;
  Packages packages;
  std::string arch;
  ExternalInputs tools;
  Unkeyed<Root> root;
  Unkeyed<fs::path> profile_file;
};
T4P_FIELDS(Bootstrap, index, packages, arch, tools, root, profile_file)

struct InstallPackages {
  static constexpr auto kind = "packages";
  PackageManagerConfig manager;
  Dependencies base_layers;
  Packages packages;         // A name that starts with '?' is installed only if it exists.
  Dependencies required_by;  // Steps that name further packages.
  ExternalInputs tools;
  Unkeyed<Root> root;
};
T4P_FIELDS(InstallPackages, manager, base_layers, packages, required_by, tools, root)

struct ImageOrigin {
  static constexpr auto kind = "image";
  std::string name;
};
T4P_FIELDS(ImageOrigin, name)

struct TarballOrigin {
  static constexpr auto kind = "tarball";
  FileOrDownload tarball;
};
T4P_FIELDS(TarballOrigin, tarball)

struct HostOrigin {
  static constexpr auto kind = "host";
  Strings directories;
  Strings required_directories;  // Those that the profile lists.
  ExternalInput listing;
};
T4P_FIELDS(HostOrigin, directories, required_directories, listing)

struct ImportRoot {
  static constexpr auto kind = "import";
  std::variant<ImageOrigin, TarballOrigin, HostOrigin> origin;
  std::string suite;  // The Debian release that it has to be; may be empty.
  std::string arch;
  std::string qemu_model;
  Unkeyed<Root> root;  // Only checks that its bash runs.
  Unkeyed<fs::path> profile_file;
};
T4P_FIELDS(ImportRoot, origin, suite, arch, qemu_model, root, profile_file)

// Records the defaults of the root's compiler, and checks that the native one compiles as it does.
struct ProbeToolchain {
  static constexpr auto kind = "toolchain";
  Root root;
  Unkeyed<fs::path> profile_file;
};
T4P_FIELDS(ProbeToolchain, root, profile_file)

// Describes the root's compilers that the native tools do not replace.
struct FindCompilers {
  static constexpr auto kind = "compilers";
  Root root;
  std::optional<RustRelease> rust_release;
};
T4P_FIELDS(FindCompilers, root, rust_release)

// Unpacks a native replacement for each of those, and verifies it. Recipes with the same compilers share the
// result.
struct ReplaceCompilers {
  static constexpr auto kind = "native-compilers";
  Dependency found;
  Dependency toolchain;
  PackageIndex index;
  Target target;
  std::optional<RustRelease> rust_release;
  ExternalInputs tools;
  Unkeyed<Root> root;  // Runs the probes.
};
T4P_FIELDS(ReplaceCompilers, found, toolchain, index, target, rust_release, tools, root)

// Makes a layer with a Rust release for the target's own architecture.
struct InstallRust {
  static constexpr auto kind = "rust";
  RustRelease release;
};
T4P_FIELDS(InstallRust, release)

// Makes a layer with a project's crates, and configures cargo to use only those.
struct FetchCrates {
  static constexpr auto kind = "crates";
  Root root;
  Unkeyed<Url> index;  // Cargo.lock has the crates' hashes.
};
T4P_FIELDS(FetchCrates, root, index)

struct DebianSource {
  static constexpr auto kind = "debian";
  PackageIndex index;
  config::Package package;
  bool with_patches = true;
};
T4P_FIELDS(DebianSource, index, package, with_patches)

struct GitSource {
  static constexpr auto kind = "git";
  Url url;
  std::string tag, branch, commit;
  bool with_submodules = true;
  std::vector<config::Submodule> submodules;
  fetch::BuildHints hints;
};
T4P_FIELDS(GitSource, url, tag, branch, commit, with_submodules, submodules, hints)

struct UrlSource {
  static constexpr auto kind = "url";
  config::Download download;
  Unkeyed<bool> is_hash_verified;
  Unkeyed<std::string> debian_pool;  // A directory on Debian's mirror that may have the same file.
  Unkeyed<rootfs::Mirrors> debian_mirrors;
};
T4P_FIELDS(UrlSource, download, is_hash_verified, debian_pool, debian_mirrors)

struct PypiSource {
  static constexpr auto kind = "pypi";
  std::string requirement;
  std::string sha256;
  Url index;
  std::string python;
};
T4P_FIELDS(PypiSource, requirement, sha256, index, python)

struct PathSource {
  static constexpr auto kind = "path";
  ExternalInput content;
  Unkeyed<std::function<void(const fs::path& destination)>> copy;  // Copies exactly what `content` hashes.
};
T4P_FIELDS(PathSource, content, copy)

struct FetchSource {
  static constexpr auto kind = "source";
  std::variant<DebianSource, GitSource, UrlSource, PypiSource, PathSource> origin;
  std::string directory;  // Below the source directory.
  Unkeyed<Location> location;
};
T4P_FIELDS(FetchSource, origin, directory, location)

struct ApplyPatch {
  static constexpr auto kind = "patch";
  Root root;
  Environment env;
  std::string name;
  FileOrDownload patch;
  int strip = 1;
  fs::path directory;  // Absolute, in the root.
  std::string target_file;
  std::optional<config::Script> unless;
  Unkeyed<Location> location;
};
T4P_FIELDS(ApplyPatch, root, env, name, patch, strip, directory, target_file, unless, location)

// Downloads wheels with the root's pip. Their hashes, which the step pins, decide the result.
struct DownloadWheels {
  static constexpr auto kind = "pip";
  Strings requirements;
  Url index;
  std::string platform;  // The root's architecture, release and Python.
  Unkeyed<Root> root;
};
T4P_FIELDS(DownloadWheels, requirements, index, platform, root)

// Takes one published wheel, which later steps treat like a bundled one.
struct FetchWheel {
  static constexpr auto kind = "wheel";
  config::Download download;
  std::optional<Target> target;  // Absent for a tool, which runs on the host.
};
T4P_FIELDS(FetchWheel, download, target)

// Makes a layer with a virtual environment, at build_environment_directory.
struct CreateEnvironment {
  static constexpr auto kind = "environment";
  Root root;
  Dependencies wheels;
  Dependencies tool_wheels;
  Strings system_modules;
};
T4P_FIELDS(CreateEnvironment, root, wheels, tool_wheels, system_modules)

// Installs other recipes' results, and pip's wheels, into a build root.
struct InstallNeeds {
  static constexpr auto kind = "needs";
  Root root;
  Dependencies wheels;
  Dependencies staged_files;
};
T4P_FIELDS(InstallNeeds, root, wheels, staged_files)

struct RunCommand {
  static constexpr auto kind = "run";
  Root root;
  Environment env;
  config::Script script;
  std::string directory;
  bool network = false;
  std::string download_cache;  // The name of the persistent directory in $T4P_DOWNLOADS; may be empty.
  std::vector<InputFile> files;
  Strings secret_names;        // The values come from t4p's environment, and are not keyed.
  bool keeps_symbols = false;  // Until after the audit.
  Unkeyed<bool> uses_compiler_cache;
  Unkeyed<bool> incremental;
  Unkeyed<std::chrono::seconds> timeout;
};
T4P_FIELDS(RunCommand, root, env, script, directory, network, download_cache, files, secret_names,
           keeps_symbols, uses_compiler_cache, incremental, timeout)

// For `fetch` and `lock`: reads a project's run-time requirements without building it.
struct ReadRequirements {
  static constexpr auto kind = "requirements";
  Root root;
  Environment env;
  Strings directories;  // Of the recipe's python-wheel steps.
  InputFile script;
  Dependencies pip_wheels;
  Strings provided_names;  // Of the recipes that it needs.
};
T4P_FIELDS(ReadRequirements, root, env, directories, script, pip_wheels, provided_names)

// Collects what a recipe's commands made, and bundles shared libraries into its wheels.
struct BundleArtifacts {
  static constexpr auto kind = "bundle";
  Root root;
  Dependencies commands;  // The layers of `root` that commands made.
  Environment env;
  Target target;
  PackageManagerConfig manager;
  std::string purl_type;
  std::string recipe_name;
  std::string recipe_version;
  Strings patterns;
  bool collects_default_wheels = false;  // The recipe has no `artifacts`.
  Strings command_directories;
  Strings never_bundle;
  Dependencies runtime_dependencies;  // Steps whose wheels these need.
  Dependencies staged_files;          // The bundle steps of the needed recipes.
  Strings source_urls;                // As the SBOM shows them, in the order of root.sources.
  Strings secret_names;
  bool guesses_packages = true;  // For its wheels' requirements. A wheelhouse has wheels for those.
  ExternalInputs tools;
};
T4P_FIELDS(BundleArtifacts, root, commands, env, target, manager, purl_type, recipe_name, recipe_version,
           patterns, collects_default_wheels, command_directories, never_bundle, runtime_dependencies,
           staged_files, source_urls, secret_names, guesses_packages, tools)

// For `t4p test`: takes wheels from anywhere.
struct CopyWheels {
  static constexpr auto kind = "wheels";
  std::vector<InputFile> wheels;
  Target target;
};
T4P_FIELDS(CopyWheels, wheels, target)

// Audits wheels, then strips and compresses them.
struct AuditArtifacts {
  static constexpr auto kind = "audit";
  Dependencies root_layers;
  Dependency bundle;
  Dependencies runtime_dependencies;
  Target target;
  std::string variant;
  Strings guarded_symbols;
  Strings waived_features;
  std::vector<config::AcceptedFinding> accepted_findings;
  bool adds_manylinux_tag = false;
  bool is_published = false;  // It stays as it is, so that its published hash holds.
  ExternalInputs tools;
};
T4P_FIELDS(AuditArtifacts, root_layers, bundle, runtime_dependencies, target, variant, guarded_symbols,
           waived_features, accepted_findings, adds_manylinux_tag, is_published, tools)

// How the wheels of a wheelhouse are installed for a test.
struct WheelhouseTest {
  bool sees_system_modules = false;
  bool is_published = false;  // Only its main modules are imported.
  bool is_whole_set = false;  // pip installs and checks it. `pip_wheels` are not imported.
};
T4P_FIELDS(WheelhouseTest, sees_system_modules, is_published, is_whole_set)

// Installs wheels in a clean root and runs tests on the board's CPU model.
struct TestWheels {
  static constexpr auto kind = "test";
  Root root;
  Dependencies input_artifacts;       // Those under test.
  Dependencies runtime_dependencies;  // Other recipes' wheels.
  Dependencies pip_wheels;
  std::vector<config::Test> tests;
  std::string install_command;  // With `base_packages`, for the printed install lines.
  Strings base_packages;
  Unkeyed<Dependencies> preceding_tests;
  std::optional<WheelhouseTest> wheelhouse;
};
T4P_FIELDS(TestWheels, root, input_artifacts, runtime_dependencies, pip_wheels, tests, install_command,
           base_packages, preceding_tests, wheelhouse)

using Action =
    std::variant<FetchIndex, CheckPackages, UnpackNativeTools, UnpackHostPackages, Bootstrap, InstallPackages,
                 ImportRoot, ProbeToolchain, FindCompilers, ReplaceCompilers, InstallRust, FetchCrates,
                 FetchSource, ApplyPatch, DownloadWheels, FetchWheel, CreateEnvironment, InstallNeeds,
                 RunCommand, ReadRequirements, BundleArtifacts, CopyWheels, AuditArtifacts, TestWheels>;

std::string get_kind(const Action& action);
void visit_action(graph::FieldVisitor& visitor, const Action& action);
// The root that its commands see; null if it runs none there.
const Root* find_root(const Action& action);

// What an action does, for `plan` and the manifest. Secrets are masked.
struct Description {
  Strings sources;
  Strings packages;
  Strings commands;
  Environment env;
  std::string directory;
};
Description describe(const Action& action);

}  // namespace t4p::steps
