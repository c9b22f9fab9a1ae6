#pragma once

#include "t4p/rootfs/dpkg.hpp"
#include "t4p/steps/execute.hpp"
#include "t4p/wheel/bundler.hpp"

namespace t4p::steps {

// Finds the package and the license files of a library in a build root.
class ProvenanceIndex {
 public:
  ProvenanceIndex(const BundleArtifacts& action, const StepContext& context, fs::path mounted_root);
  wheel::Provenance find(const fs::path& path) const;

 private:
  std::vector<fs::path> list_license_directory(const std::string& package) const;
  std::vector<fs::path> list_licenses(const std::string& package) const;

  const BundleArtifacts& action_;
  const StepContext& context_;
  fs::path root_;
  rootfs::Ownership owners_;
  std::string vendor_ = "unknown";
};

}  // namespace t4p::steps
