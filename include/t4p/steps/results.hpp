#pragma once

// What a finished step tells later steps, beside its files.

#include <variant>

#include "t4p/rootfs/apt.hpp"
#include "t4p/store/checkpoint_store.hpp"
#include "t4p/wheel/metadata.hpp"

namespace t4p::steps {

// A layer of a root, or the native tools.
struct LayerResult {
  std::vector<rootfs::ArchiveFile> files;  // The packages that it adds.
  Strings requested_packages;
  std::string package_set;   // A hash of its packages and those of the layers below.
  Strings environment;       // An image's NAME=VALUE lines.
  Strings host_directories;  // Mounted under a root from the host.
};

struct ToolchainResult {
  bool native_compiler_verified = false;
};

struct CompilersResult {
  std::vector<rootfs::ArchiveFile> files;  // The host's packages.
  Strings fallbacks;                       // One message per compiler that runs under emulation.
};

// Describes the source for the SBOM and the manifest.
struct SourceResult {
  std::string name, version, sha256;
  std::vector<rootfs::ArchiveFile> files;  // Of a Debian source package.
};

struct PatchResult {
  std::string sha256;  // Of the patch as it was applied.
};

struct PipResult {
  Strings pins;  // "name==1.0 --hash=sha256:..."
};

struct BundleResult {
  Strings required_packages;  // What the board needs for these wheels. A '?' marks a guessed name.
  bool requirements_known = true;
  Strings trusted_files;                  // In the wheels: libraries from the target's own archive.
  std::vector<wheel::Metadata> metadata;  // Of each wheel, without its text.
};

struct AuditResult {
  StringMap artifact_hashes;  // By file name.
  Strings checks;
  std::vector<StringMap> accepted_findings;
};

struct TestResult {
  Strings install_commands;
};

struct StepResult {
  std::string identity;  // Stands for this result in later keys. Empty: the step's own key does.
  std::string note;      // For the user: what it pinned, found or decided.
  bool skipped = false;
  std::string pin_answer;   // For a step that follows upstream.
  std::string content_key;  // See store::Record.
  std::variant<std::monostate, LayerResult, ToolchainResult, CompilersResult, SourceResult, PatchResult,
               PipResult, BundleResult, AuditResult, TestResult>
      data;
};

std::string serialize_result(const StepResult& result);
StepResult parse_result(const std::string& text);

// A finished step.
struct Checkpoint {
  std::string key;
  store::StepDirectory directory;
  StepResult result;

  template <typename Data>
  const Data& get() const {
    return std::get<Data>(result.data);
  }
  // `output` is as in graph::Dependency.
  std::string get_identity(int output = 0) const;
  // The packages that it took from an archive.
  std::vector<rootfs::ArchiveFile> list_archive_files() const;
};

// By step index.
using Checkpoints = std::vector<std::optional<Checkpoint>>;

// Below a checkpoint's out/.
inline const fs::path artifacts_directory = "artifacts";
// In a build root.
inline const fs::path source_mount_point = "/build/src";
inline const fs::path build_environment_directory = "/build/env";

}  // namespace t4p::steps
