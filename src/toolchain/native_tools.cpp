#include "t4p/toolchain/native_tools.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "providers.hpp"
#include "relocation.hpp"
#include "t4p/rootfs/dpkg.hpp"
#include "t4p/util/host.hpp"

namespace t4p::toolchain {
namespace {

std::vector<fs::path> list_used_programs(const fs::path& root, const std::string& multiarch) {
  Strings names{"distcc",           "distccd",         "perl", "python3", "true", multiarch + "-gcc",
                multiarch + "-g++", multiarch + "-cpp"};
  for (const auto& [package, programs] : get_native_tool_catalog().programs) append(names, programs);
  for (const auto& tool : get_native_tool_catalog().binutils) names.push_back(multiarch + "-" + tool);
  std::vector<fs::path> programs;
  for (const auto& name : names) {
    if (const auto program = resolve_in_root(root, "usr/bin/" + name)) programs.push_back(*program);
  }
  for (const char* name : {"cc1", "cc1plus", "lto1", "collect2", "lto-wrapper"}) {
    programs.push_back(root / find_cross_program_directory(root, multiarch) / name);
  }

  return programs;
}

// dpkg has no option for its own architecture. It is a constant, and each supported name has five letters.
void set_dpkg_architecture(const fs::path& root, const std::string& architecture) {
  const std::string host_name = host::get_debian_architecture() + '\0';
  for (const auto& name : get_native_tool_catalog().programs.at("dpkg")) {
    const fs::path program = root / "usr/bin" / name;
    std::string content = read_file(program);
    for (size_t offset = 0; (offset = content.find(host_name, offset)) != std::string::npos; ++offset)
      architecture.copy(&content[offset], host_name.size() - 1);
    const fs::perms permissions = fs::status(program).permissions();
    write_file(program, content);
    fs::permissions(program, permissions);
  }
}

void prepare_python(const fs::path& root, const Target& target, const OutputSink& log) {
  const fs::path python = native_tools_mount_point / "usr/bin/python3";
  // It finds the target's pure-Python packages after its own.
  write_file(
      root / "usr/lib/python3/dist-packages/target.pth",
      fmt::format("/usr/local/lib/python{}/dist-packages\n/usr/lib/python3/dist-packages\n", target.python));
  const TempDirectory empty(root.parent_path());
  write_file(empty.path() / ".t4p/machine", target.arch.name);
  const sandbox::Job job{.argv = {python, "-m", "compileall", "-qq", "-j0", "-x", "/tests?/",
                                  native_tools_mount_point / "usr/lib"},
                         .binds = {{root, native_tools_mount_point, true},
                                   {get_share_directory() / "libexec", "/.t4p/libexec"}}};
  // Exit code 1 only means that some file did not compile.
  if (sandbox::run_in_root(empty.path(), job, log) > 1)
    throw Error(ExitCode::step_failed, "the native tools do not run");
}

}  // namespace

const NativeToolCatalog& get_native_tool_catalog() {
  static const NativeToolCatalog catalog = [] {
    const YAML::Node file = YAML::LoadFile(get_share_directory() / "data/native_tools.yaml");
    return NativeToolCatalog{
        file["support"].as<Strings>(),       file["programs"].as<std::map<std::string, Strings>>(),
        file["binutils"].as<Strings>(),      file["while_installing"].as<Strings>(),
        file["perl_scripts"].as<Strings>(),  file["excluded_from_host_layer"].as<Strings>(),
        file["allocator"].as<std::string>(), file["rust_packages"].as<Strings>()};
  }();
  return catalog;
}

fs::path find_cross_program_directory(const fs::path& root, const std::string& multiarch,
                                      const std::string& major) {
  for (const char* parent :
       {"usr/libexec/gcc-cross", "usr/lib/gcc-cross", "usr/libexec/gcc", "usr/lib/gcc"}) {
    for (const auto& version : list_directory(root / parent / multiarch)) {
      if ((major.empty() || version.filename() == major) && fs::exists(version / "cc1"))
        return version.lexically_relative(root);
    }
  }
  throw Error(ExitCode::step_failed, "the native tools' root has no cross compiler for " + multiarch);
}

Strings list_native_tool_packages(const Target& target) {
  Strings packages = get_native_tool_catalog().support;
  append(packages, {get_native_tool_catalog().allocator, "g++-" + get_package_suffix(target.multiarch)});
  for (const auto& [package, programs] : get_native_tool_catalog().programs) packages.push_back(package);
  return packages;
}

void create_native_tools(const Target& target, const std::string& architecture, const fs::path& debs,
                         const fs::path& root, const OutputSink& log) {
  // The target's root has the libraries and headers that these packages hold.
  for (const auto& deb : list_directory(debs)) {
    if (matches_any({"*-cross_*_all.deb"}, deb.filename())) fs::remove(deb);
  }
  rootfs::unpack_packages(debs, root, log);
  set_dpkg_architecture(root, architecture);
  trim_unpacked_root(root, native_tools_mount_point, target.multiarch);
  relocate_programs(root, native_tools_mount_point, list_used_programs(root, target.multiarch), log);
  prepare_python(root, target, log);
}

}  // namespace t4p::toolchain
