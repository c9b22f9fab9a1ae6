#include "provenance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "handlers.hpp"
#include "package_manager.hpp"
#include "t4p/util/url.hpp"

namespace t4p::steps {

ProvenanceIndex::ProvenanceIndex(const BundleArtifacts& action, const StepContext& context,
                                 fs::path mounted_root)
    : action_(action),
      context_(context),
      root_(std::move(mounted_root)),
      owners_(make_package_manager(action.manager, action.root, context)->read_ownership(root_)) {
  const auto release = resolve_in_root(root_, "etc/os-release");
  for (auto line : split(release ? read_file(*release) : "", '\n')) {
    std::erase(line, '"');
    if (line.starts_with("ID=")) vendor_ = line.substr(3);
  }
}

wheel::Provenance ProvenanceIndex::find(const fs::path& path) const {
  const fs::path real = "/" / resolve_in_root(root_, path).value().lexically_relative(root_);
  for (const auto needed : action_.staged_files) {
    const fs::path out = context_.get(needed).directory.out();
    if (fs::exists(out / stage_directory / real.relative_path()))
      return {.licenses = list_directory(out / licenses_directory)};
  }
  const auto owner = owners_.packages.find(rootfs::to_merged_usr_path(real));
  if (owner == owners_.packages.end()) return {};
  const std::string& package = owner->second;
  const std::string& version = owners_.versions.at(package);
  return {package, version, list_licenses(package),
          fmt::format("pkg:{}/{}/{}@{}", action_.purl_type, url_encode(vendor_), url_encode(package),
                      url_encode(version))};
}

// As rpm and pacman lay them out.
std::vector<fs::path> ProvenanceIndex::list_license_directory(const std::string& package) const {
  auto files = list_directory(resolve_in_root(root_, "usr/share/licenses/" + package).value_or(""));
  std::erase_if(files, [](const auto& file) { return !fs::is_regular_file(fs::symlink_status(file)); });
  return files;
}

// Debian's copyright files refer to the common licenses in place of quoting them.
std::vector<fs::path> ProvenanceIndex::list_licenses(const std::string& package) const {
  const auto copyright = resolve_in_root(root_, "usr/share/doc/" + package + "/copyright");
  if (!copyright) return list_license_directory(package);
  std::vector<fs::path> files{*copyright};
  const std::string text = read_file(*copyright);
  for (const auto& common :
       list_directory(resolve_in_root(root_, "usr/share/common-licenses").value_or(""))) {
    const fs::path path = "/usr/share/common-licenses" / common.filename();
    if (!contains(text, path.native())) continue;
    const auto file = resolve_in_root(root_, path);
    if (file && std::ranges::count(files, *file) == 0) files.push_back(*file);
  }
  return files;
}

}  // namespace t4p::steps
