#include "t4p/rootfs/dpkg.hpp"
#include "t4p/toolchain/native_tools.hpp"
#include "t4p/util/host.hpp"

namespace t4p::toolchain {
namespace {

// Omits the programs of their dependencies, such as the host's compiler.
Strings list_package_programs(const Strings& packages, const fs::path& debs, const OutputSink& log) {
  Strings names;
  for (const auto& deb : list_directory(debs)) {
    if (!contains(packages, split(deb.filename().string(), '_').front())) continue;
    const fs::path sandbox_path = sandbox::host_work / "package.deb";
    std::string listing;
    sandbox::run_on_host({.argv = {"sh", "-c", "dpkg-deb --fsys-tarfile $0 | tar --list", sandbox_path},
                          .binds = {{deb, sandbox_path}}},
                         [&](std::string_view chunk) { listing += chunk; });
    for (const fs::path path : split(listing, '\n')) {
      if (path.parent_path().filename() == "bin") names.push_back(path.filename());
    }
  }
  log("programs: " + join(sorted_unique(names), " ") + "\n");
  return names;
}

// Programs name the loader by a path that each distribution lays out in its own way.
void link_loader(const fs::path& layer) {
  const fs::path libraries = "/usr/lib/" + host::get_multiarch();
  for (const char* directory : {"lib64", "usr/lib64"}) {
    fs::remove_all(layer / directory);
    for (const auto& file : list_directory(layer / libraries.relative_path())) {
      if (!file.filename().string().starts_with("ld-linux")) continue;
      fs::create_directories(layer / directory);
      fs::create_symlink(libraries / file.filename(), layer / directory / file.filename());
    }
  }
}

}  // namespace

void make_host_layer(const Strings& packages, const fs::path& debs, const fs::path& layer,
                     const OutputSink& log) {
  rootfs::unpack_packages(debs, layer, log);
  const Strings programs = list_package_programs(packages, debs, log);
  for (const auto& program : list_directory(layer / "usr/bin")) {
    if (!contains(programs, program.filename().string())) fs::remove_all(program);
  }
  for (const fs::path pattern : get_native_tool_catalog().excluded_from_host_layer) {
    for (const auto& entry : list_directory(layer / pattern.parent_path())) {
      if (matches_any({pattern.filename()}, entry.filename())) fs::remove_all(entry);
    }
  }
  link_loader(layer);
}

}  // namespace t4p::toolchain
