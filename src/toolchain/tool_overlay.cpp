#include "t4p/toolchain/tool_overlay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "providers.hpp"
#include "t4p/rootfs/dpkg.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/toolchain/compiler.hpp"
#include "t4p/toolchain/launcher.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/host.hpp"

namespace t4p::toolchain {
namespace {

const fs::path host_python = native_tools_mount_point / "usr/bin/python3";

void add_compiler_programs(const ToolOverlay& overlay, const fs::path& root) {
  const Toolchain& toolchain = *overlay.toolchain;
  const fs::path cross = find_cross_program_directory(overlay.native_tools->root, overlay.target.multiarch);
  write_compiler_programs(*overlay.native_tools, overlay.target.multiarch, toolchain.gcc, overlay.layer);
  for (const auto& tool : get_native_tool_catalog().binutils) {
    const std::string name = "usr/bin/" + overlay.target.multiarch + "-" + tool;
    shadow_file(root, name, resolve_in_root(overlay.native_tools->root, name), overlay.layer);
  }
  // The linker's native tool loads this plug-in for the target's other compilers too.
  shadow_file(root, toolchain.gcc.program_directory / "liblto_plugin.so",
              resolve_in_root(overlay.native_tools->root, cross / "liblto_plugin.so"), overlay.layer);
}

// Runs after add_compiler_programs, whose hard links these launchers replace.
void add_strip_launchers(const ToolOverlay& overlay, const fs::path& root, bool with_native_tools) {
  for (const std::string tool : {"strip", "objcopy"}) {
    const auto file = resolve_in_root(root, "/usr/bin/" + tool);
    if (!file) continue;
    const fs::path path = remove_prefix_path(root, *file);
    const fs::path target_program = preserve_target_program(root, path, overlay.layer);
    const bool is_native = with_native_tools && resolve_in_root(overlay.native_tools->root, path);
    Launcher(is_native ? prefix_path(native_tools_mount_point, path) : target_program)
        .add_rule("target-program", {target_program})
        .add_rule("strips", {tool})
        .write_script(prefix_path(overlay.layer, path));
  }
}

// Stands for the files below native_tools_mount_point, which the compiler cache does not hash.
std::string compute_cache_identity(const ToolOverlay& overlay) {
  StringMap packages = get_compiler_packages(*overlay.native_tools);
  // GCC folds constants and optimizes loops with these.
  for (const auto& entry : overlay.native_tools->versions) {
    if (matches_any({"libgmp*", "libmpfr*", "libmpc*", "libisl*"}, entry.first)) packages.insert(entry);
  }
  return Sha256().field(overlay.toolchain->identity).field(compute_compiler_identity(packages)).hex();
}

}  // namespace

void ToolOverlay::add_basics(sandbox::Job& job) const {
  Launcher(native_tools ? host_python : "python3").write_script(layer / ".t4p/bin/t4p-host-python");
  if (native_tools) job.binds.push_back({native_tools->root, native_tools_mount_point});
  if (!toolchain) return;
  // Each loader expands $LIB to its architecture's directory.
  write_file(layer / "etc/ld.so.preload", "/.t4p/$LIB/preload.so\n");
  for (const auto& directory : Strings{"lib/" + target.multiarch, "lib64", "lib"})
    copy_atomically(toolchain->preload, layer / ".t4p" / directory / "preload.so");
  if (!sandbox::runs_natively(target))
    create_link("/.t4p/libexec/native_shim.so", layer / ".t4p/lib" / host::get_multiarch() / "preload.so");
}

void ToolOverlay::add_native_python(sandbox::Job& job) const {
  if (!native_tools) return;
  const fs::path launcher = job.env["T4P_NATIVE_PYTHON"] = "/.t4p/native-python";
  Launcher(host_python)
      .add_rule("first",
                {"-IS", "/.t4p/data/native_python.py", target.multiarch, std::to_string(target.arch.bits)})
      .write_script(prefix_path(layer, launcher));
}

void ToolOverlay::add_install_tools() const {
  // install-packages.sh compiles everything at the end.
  Launcher(native_tools ? native_tools_mount_point / "usr/bin/true" : "true")
      .write_script(layer / ".t4p/bin/py3compile");
  if (!native_tools) return;
  const fs::path substitutes = layer / ".t4p/substitutes/usr/bin";
  for (const auto& package : get_native_tool_catalog().while_installing) {
    for (const auto& name : get_native_tool_catalog().programs.at(package)) {
      for (const auto& directory : {layer / ".t4p/bin", substitutes})
        create_link(native_tools_mount_point / "usr/bin" / name, directory / name);
    }
  }
  create_link(native_tools_mount_point / "usr/bin/true",
              substitutes / ("python" + target.python + ":py_compile.py"));
  for (const auto& script : get_native_tool_catalog().perl_scripts) {
    Launcher(native_tools_mount_point / "usr/bin/perl")
        .add_rule(
            "first",
            {"-I" + (native_tools_mount_point / "usr/lib" / host::get_multiarch() / "perl-base").string()})
        .write_script(substitutes / ("perl:" + script));
  }
}

bool ToolOverlay::use_equal_compiler(const NativeTools& tools, const fs::path& root, sandbox::Job& job) {
  if (!std::ranges::includes(rootfs::read_installed_packages(root), get_compiler_packages(tools)))
    return false;
  native_tools = tools;
  job.binds.push_back({tools.root, native_tools_mount_point});
  return true;
}

void ToolOverlay::add_tools(const fs::path& root) const {
  if (!native_tools) return;
  const StringMap installed = rootfs::read_installed_packages(root);
  for (const auto& [package, names] : get_native_tool_catalog().programs) {
    const auto target_package = installed.find(package);
    if (target_package == installed.end() ||
        rootfs::get_upstream_version(target_package->second) !=
            rootfs::get_upstream_version(native_tools->versions.at(package))) {
      continue;
    }
    for (const auto& name : names) {
      const fs::path path = "/usr/bin/" + name;
      const auto native_tool = resolve_in_root(native_tools->root, path);
      if (!native_tool || !resolve_in_root(root, path)) continue;
      if (name == "make") {
        Launcher(prefix_path(native_tools_mount_point, path))
            .add_rule("target-program", {preserve_target_program(root, path, layer)})
            .add_rule("env", {"MAKE_HOST=" + toolchain->make_host, "MAKE=make"})
            .write_script(prefix_path(layer, path));
      } else if (fs::file_size(*native_tool) < 4096 &&
                 read_file(*native_tool).starts_with("#!/usr/bin/python3")) {
        Launcher(host_python)
            .add_rule("first", {prefix_path(native_tools_mount_point, path)})
            .write_script(prefix_path(layer, path));
      } else {
        shadow_file(root, path, native_tool, layer);
      }
    }
  }
}

void ToolOverlay::add_compilers(const fs::path& root, bool with_native_tools,
                                const CompilerCacheConfig& cache_config, sandbox::Job& job) const {
  if (with_native_tools) add_compiler_programs(*this, root);
  add_strip_launchers(*this, root, with_native_tools);
  cache_config.configure_job(job);

  std::set<fs::path> replaced_programs;
  if (native_compilers) {
    job.binds.push_back({native_compilers->root, native_compilers_mount_point});
    for (const auto& compiler : native_compilers->compilers) {
      Launcher launcher = get_provider(compiler).create_launcher(
          compiler, {target, root, native_compilers->root, layer, job.env});
      // Their links and assemblies may use the native tools.
      cache_config.configure_launcher(
          launcher, native_compilers->identity + (with_native_tools ? compute_cache_identity(*this) : ""),
          false);
      launcher.write_script(prefix_path(layer, *replaced_programs.insert(compiler.get_program()).first));
    }
  }

  const std::string cache_identity = with_native_tools ? compute_cache_identity(*this) : "";
  for (const auto& compiler : find_compilers(root, compiler_search_path + ":" + job.env.at("PATH"))) {
    if (replaced_programs.contains(compiler)) continue;
    const fs::path target_program = preserve_target_program(root, compiler, layer);
    // Both are named like arm-linux-gnueabihf-g++-14.
    const bool has_native_tool = with_native_tools && fs::exists(prefix_path(native_tools->root, compiler));
    Launcher launcher(has_native_tool ? prefix_path(native_tools_mount_point, compiler) : target_program);
    launcher.add_rule("target-program", {target_program});
    cache_config.configure_launcher(launcher, cache_identity, has_native_tool);
    if (has_native_tool) {
      launcher.add_rule("native-tool-first", {"-B" + compiler_program_directory.string() + "/",
                                              "-B" + toolchain->gcc.library_directory.string() + "/"});
    }
    if (compiler.filename() == "rustc") {
      launcher.add_rule("rustc", {""});
    } else {
      if (target.arch.bits == 32 && !compiler.filename().string().starts_with("clang"))
        launcher.add_rule("link", {atomic_specs_option});
      add_compiler_flags(launcher, toolchain->gcc.flags, target);
    }
    launcher.write_script(prefix_path(layer, compiler));
  }
}

}  // namespace t4p::toolchain
