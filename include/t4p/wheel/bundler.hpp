#pragma once

#include <functional>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::wheel {

// Where a library of the build root comes from.
struct Provenance {
  std::string package;  // Empty if it is not from the target's archive.
  std::string version;
  std::vector<fs::path> licenses;  // Paths on the host.
  std::string purl;                // The package's URL, for the SBOM.
};

// One of the sources that a wheel was built from.
struct SourceComponent {
  std::string name;
  std::string version;
  std::string url;
  std::string sha256;
};

struct BundleRequest {
  fs::path wheel;
  Target target;
  fs::path root;         // The root that it was built in.
  Strings library_path;  // Directories in that root to search before the loader's own.
  Strings never_bundle;
  std::vector<fs::path> runtime_dependencies;  // Wheels whose libraries are used, never copied.
  std::function<Provenance(const fs::path& path_in_root)> provenance;
  fs::path temporary_directory;  // An existing directory for temporary files.
  fs::path output_directory;     // The directory for the new wheel.
  Strings extra_requirements;    // Requires-Dist lines to add, such as "numpy<2".
  std::vector<SourceComponent> sources;
  std::string tool_version;
};

struct BundledLibrary {
  std::string file;  // In the wheel.
  Provenance origin;
};

struct BundleResult {
  fs::path wheel;
  std::vector<BundledLibrary> bundled;
  Strings system_libraries;  // Paths in the root of the libraries that it loads and does not bundle.
};

// Keeps symbols for the audit, adds a CycloneDX SBOM (PEP 770), and retags an `any` wheel that has compiled
// code.
BundleResult bundle_wheel(const BundleRequest& request);

// Writes the final wheel into `output_directory`: stripped, compressed, with an updated RECORD.
// `extra_platform`, if not empty, is added to its tags. Files for another machine than `arch` stay unchanged.
fs::path finalize_wheel(const fs::path& wheel, const Arch& arch, const std::string& extra_platform,
                        const fs::path& temporary_directory, const fs::path& output_directory);

}  // namespace t4p::wheel
