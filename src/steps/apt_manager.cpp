#include "handlers.hpp"
#include "package_manager.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

class AptManager : public PackageManager {
 public:
  AptManager(const PackageIndex& index, const Root& root, const StepContext& context)
      : apt_(open_index(index, context)), root_(root), context_(context) {}

  Packages select_packages(Packages packages) override {
    const sandbox::Overlay mounted = mount_layers(root_.system, context_);
    fs::copy_file(mounted.path() / rootfs::dpkg_status, status_file_);
    const PackageVersions installed = rootfs::read_installed_packages(mounted.path());
    std::optional<Strings> available_names;
    std::erase_if(packages, [&](config::Package& package) {
      const bool is_optional = package.name.starts_with('?');
      if (is_optional) package.name.erase(0, 1);
      if (installed.contains(package.name)) return true;
      if (is_optional && !available_names) available_names = apt_.list_package_names();
      if (!is_optional || contains(*available_names, package.name)) return false;
      if (apt_.is_locked()) context_.log(package.name + " is not in the lock file, so it is not installed\n");
      return true;
    });
    return packages;
  }

  std::vector<rootfs::ArchiveFile> download(const Packages& packages) override {
    return apt_.gather(packages, status_file_, download_directory_);
  }

  void install() override {
    Workspace(root_, context_,
              {.mode = Workspace::Mode::install,
               .upper = context_.staging.layer(),
               .binds = {{download_directory_, input_mount_point}}})
        .run_shipped({"install-packages.sh", "more"});
  }

  rootfs::Ownership read_ownership(const fs::path& mounted_root) override {
    return {rootfs::read_file_owners(mounted_root), rootfs::read_installed_packages(mounted_root)};
  }

 private:
  rootfs::Apt apt_;
  const Root& root_;
  const StepContext& context_;
  fs::path status_file_ = context_.scratch / "status";
  fs::path download_directory_ = context_.scratch / "debs";
};

}  // namespace

std::unique_ptr<PackageManager> make_apt_manager(const PackageIndex& index, const Root& root,
                                                 const StepContext& context) {
  return std::make_unique<AptManager>(index, root, context);
}

}  // namespace t4p::steps
