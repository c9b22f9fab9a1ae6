#pragma once

#include <memory>

#include "t4p/rootfs/dpkg.hpp"
#include "t4p/steps/execute.hpp"

namespace t4p::steps {

// Installs system packages in one root, into the step's staging directory.
class PackageManager {
 public:
  virtual ~PackageManager() = default;

  // Removes the packages that the board's user need not ask for, and the '?' of those that exist.
  virtual Packages select_packages(Packages packages) = 0;
  // Downloads and verifies what the root lacks of them and their dependencies.
  virtual std::vector<rootfs::ArchiveFile> download(const Packages& packages) = 0;
  // Installs the downloaded files, with no network.
  virtual void install() = 0;
  // `mounted_root` shows the root's files.
  virtual rootfs::Ownership read_ownership(const fs::path& mounted_root) = 0;
};

// The host's apt resolves and downloads, and the root's dpkg installs.
std::unique_ptr<PackageManager> make_apt_manager(const PackageIndex& index, const Root& root,
                                                 const StepContext& context);
// An imported root's own manager does both, through a script of data/root/managers.
std::unique_ptr<PackageManager> make_scripted_manager(const PackageManagerConfig& config, const Root& root,
                                                      const StepContext& context);

inline std::unique_ptr<PackageManager> make_package_manager(const PackageManagerConfig& config,
                                                            const Root& root, const StepContext& context) {
  return config.index ? make_apt_manager(*config.index, root, context)
                      : make_scripted_manager(config, root, context);
}

Strings list_package_names(const Packages& packages);

}  // namespace t4p::steps
