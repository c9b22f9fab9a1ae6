#pragma once

// The types that actions are made of, and what each contributes to a cache key.

#include "t4p/fetch/fetch.hpp"
#include "t4p/graph/fields.hpp"
#include "t4p/rootfs/apt.hpp"
#include "t4p/util/url.hpp"

namespace t4p {

T4P_FIELDS(Arch, name, bits, qemu)
T4P_FIELDS(Cpu, name, qemu_model, llvm_model, llvm_features, native_flags, cpuinfo)
T4P_FIELDS(Board, cpuinfo, device_tree)
T4P_FIELDS(Target, arch, cpu, python, multiarch, page_size, cflags, gpus, required_features, board)

}  // namespace t4p

namespace t4p::config {

T4P_FIELDS(Script, text, env)

// The hash identifies the content, so the URL's credentials and query are not keyed.
inline void visit_value(graph::FieldVisitor& visitor, const Download& download) {
  const auto& [url, sha256] = download;
  graph::visit_fields(visitor, "url, sha256", get_public_url(url), sha256);
}

inline void visit_value(graph::FieldVisitor& visitor, const Package& package) {
  const auto& [name, location] = package;
  if (visitor.is_keyed) visitor.label = "the package " + name;
  visitor.visit_text(name);
  visitor.label.clear();
}

inline void visit_value(graph::FieldVisitor& visitor, const Test& test) {
  const auto& [python, script, timeout] = test;
  graph::visit_fields(visitor, "python, script", python, script);
}

inline void visit_value(graph::FieldVisitor& visitor, const AcceptedFinding& finding) {
  const auto& [check, files, reason, location] = finding;
  graph::visit_fields(visitor, "check, files, reason", check, files, reason);
}

inline void visit_value(graph::FieldVisitor& visitor, const Submodule& submodule) {
  const auto& [path, skip, url] = submodule;
  graph::visit_fields(visitor, "path, skip, url", path, skip, get_public_url(url));
}

}  // namespace t4p::config

namespace t4p::fetch {

inline void visit_value(graph::FieldVisitor& visitor, const BuildHints& hints) {
  visitor.visit_text(hints.to_string());
}

}  // namespace t4p::fetch

namespace t4p::steps {

using graph::Dependencies;
using graph::Dependency;
using graph::ExternalInput;
using graph::Unkeyed;
using ExternalInputs = std::vector<ExternalInput>;
using Packages = std::vector<config::Package>;

// Keyed without its credentials and query, so that a new password rebuilds nothing.
struct Url {
  std::string text;
};
inline void visit_value(graph::FieldVisitor& visitor, const Url& url) {
  visitor.visit_text(get_public_url(url.text));
}

// Keyed by its name and content.
struct InputFile {
  fs::path path;
};
ExternalInput make_file_input(const fs::path& file);
inline void visit_value(graph::FieldVisitor& visitor, const InputFile& file) {
  visitor.visit_external(make_file_input(file.path));
}

// One of t4p's own files or directories, by its path below the share directory.
ExternalInput make_shipped_input(const std::string& name);
// A program on the host's PATH, or a library by its absolute path. Keyed by size and modification time, which
// a package upgrade changes and which take no time to read.
ExternalInput make_host_program_input(const std::string& name);

// A file that is either local or downloaded.
struct FileOrDownload {
  std::optional<InputFile> file;
  std::optional<config::Download> download;
};
T4P_FIELDS(FileOrDownload, file, download)

struct SigningKey {
  FileOrDownload keyring;
  Strings fingerprints;
};
T4P_FIELDS(SigningKey, keyring, fingerprints)

// A FetchIndex step, and where its packages are downloaded from. The index's hashes decide their content.
struct PackageIndex {
  Dependency step;
  Unkeyed<rootfs::Mirrors> mirrors;
};
T4P_FIELDS(PackageIndex, step, mirrors)

struct SourceLayer {
  Dependency step;
  std::string directory;  // Below the source directory.
};
T4P_FIELDS(SourceLayer, step, directory)

// What a step's commands see: their "/", from the bottom layer up, and the machine that they appear to run
// on.
struct Root {
  Dependencies system;  // Layers of packages. The tool overlay lies above these.
  std::vector<SourceLayer> sources;
  Dependencies work;  // Patches and earlier commands.
  std::optional<Dependency> native_tools;
  std::optional<Dependency> toolchain;
  std::optional<Dependency> native_compilers;
  std::string compiler_search_path;  // The directories of the compilers that CC and its like name.

  // On a host of the target's architecture: a copy of the root's own GCC that workers have too.
  Unkeyed<std::optional<Dependency>> worker_tools;
  Target target;
  Strings path;          // Directories that come first in PATH.
  ExternalInputs tools;  // qemu and t4p's own helpers.
};
T4P_FIELDS(Root, system, sources, work, native_tools, toolchain, native_compilers, compiler_search_path,
           worker_tools, target, path, tools)

// An official release. Its manifest has the hashes of its archives.
struct RustRelease {
  std::string version;
  config::Download manifest;
  std::string host_triple;  // Where rustc runs.
  std::string target_triple;
};
T4P_FIELDS(RustRelease, version, manifest, host_triple, target_triple)

struct Repository {
  std::string name;
  Url url;
  std::string suite;
  Strings components;
  std::optional<SigningKey> key;
};
T4P_FIELDS(Repository, name, url, suite, components, key)

// Selects and configures a PackageManager.
struct PackageManagerConfig {
  std::string name;                   // "apt", "dnf"
  std::optional<PackageIndex> index;  // For a bootstrapped root. The rest is for an imported one.
  std::string script;                 // In data/root/managers.
  std::vector<Repository> repositories;
  bool is_host_root = false;
  std::optional<StringMap> locked_files;  // The only files that it may install, with their hashes.
  Unkeyed<fs::path> profile_file;
};
T4P_FIELDS(PackageManagerConfig, name, index, script, repositories, is_host_root, locked_files, profile_file)

}  // namespace t4p::steps
