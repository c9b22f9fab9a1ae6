// Rust is a real cross build, because rustc loads procedural macros into its own process. The host's rustc,
// cargo and maturin run; build scripts and macros are linked for the host; the rest is linked by the root's C
// compiler.

#include <fmt/core.h>

#include "providers.hpp"
#include "relocation.hpp"
#include "t4p/util/host.hpp"

namespace t4p::toolchain {
namespace {

const fs::path rust_helper_directory = "/.t4p/rust";

bool is_official_release(const Compiler& compiler) {
  return !compiler.get_property("release").empty();
}

// A C compiler whose programs run inside the target's root.
fs::path write_host_compiler(const ProviderContext& context) {
  const fs::path& top = native_compilers_mount_point;
  const std::string prefix = top / "usr/bin" / (host::get_multiarch() + "-");
  for (const auto& [name, tool] : StringMap{{"as", "as"}, {"ld", "ld.bfd"}, {"ar", "ar"}})
    create_link(prefix + tool, prefix_path(context.layer, rust_helper_directory / name));
  fs::path compiler = rust_helper_directory / "host-cc";
  Launcher(prefix + "gcc")
      .add_rule("first", {"--sysroot=" + top.string(), "-B" + rust_helper_directory.string() + "/"})
      .add_rule("link", {fmt::format("-Wl,--dynamic-linker={},--disable-new-dtags,-rpath={}",
                                     (top / find_loader(context.tools_root)).string(),
                                     (top / find_loader(context.tools_root)).parent_path().string())})
      .write_script(prefix_path(context.layer, compiler));
  return compiler;
}

// PyO3 and maturin read the target Python's configuration from a directory that has only one such file.
void link_python_configuration(const Compiler& compiler, const ProviderContext& context) {
  const fs::path file = compiler.get_property("python-configuration");
  const fs::path directory = rust_helper_directory / "lib" / ("python" + context.target.python);
  const auto source = resolve_in_root(context.root, file);
  if (file.empty() || !source) return;
  copy_atomically(*source, prefix_path(context.layer, directory / file.filename()));
  context.env["PYO3_CROSS_LIB_DIR"] = directory;
}

// Not the audit's model, which may be newer than the instruction set that the root uses.
std::string get_cpu_name(const Cpu& cpu) {
  for (const auto& flag : cpu.native_flags) {
    if (flag.starts_with("-mcpu=")) return split(flag.substr(flag.find('=') + 1), '+').front();
  }
  return "generic";
}

class RustProvider : public CompilerProvider {
 public:
  Strings list_host_packages(const Compiler& compiler, const Target&) const override {
    Strings packages = is_official_release(compiler) ? Strings{"gcc", "libc6-dev", "zlib1g"}
                                                     : split(compiler.get_property("packages"), '\n');
    if (!packages.empty()) append(packages, split(compiler.get_property("maturin-package"), '\n'));
    return packages;
  }

  Strings list_program_patterns(const Compiler&, const Target&) const override {
    // Since Rust 1.90, an official release links with its own lld.
    Strings patterns{"usr/*bin/rustc", "usr/*bin/cargo", "usr/bin/maturin",
                     rust_release_prefix / "lib/rustlib/*/bin/*"};
    for (const char* name : {"gcc", "as", "ld.bfd", "ar"})
      patterns.push_back(fmt::format("usr/bin/{}-{}", host::get_multiarch(), name));
    for (const char* name : {"cc1", "collect2", "lto-wrapper"})
      patterns.push_back(fmt::format("usr/lib*/gcc/{}/*/{}", host::get_multiarch(), name));
    return patterns;
  }

  Launcher create_launcher(const Compiler& compiler, const ProviderContext& context) const override {
    const std::string triple = compiler.get_property("triple");
    const fs::path programs =
        native_compilers_mount_point / (is_official_release(compiler) ? rust_release_prefix : "usr") / "bin";
    const fs::path host_compiler = write_host_compiler(context);
    link_python_configuration(compiler, context);
    context.env["CARGO_BUILD_TARGET"] = triple;
    context.env["PKG_CONFIG_ALLOW_CROSS"] = "1";

    const fs::path cargo = compiler.get_program().replace_filename("cargo");
    Launcher(programs / "cargo")
        // For the cc crate, which would otherwise guess the name of a cross compiler.
        .add_rule("env-from", {"TARGET_CC CC cc", "TARGET_CXX CXX c++", "TARGET_AR AR ar"})
        .add_rule("env", {"T4P_IN_CARGO=1", "HOST_CC=" + host_compiler.string(),
                          "HOST_AR=" + (rust_helper_directory / "ar").string()})
        .write_script(prefix_path(context.layer, cargo));
    if (!compiler.get_property("maturin-package").empty())
      shadow_file(context.root, "/usr/bin/maturin", resolve_in_root(context.tools_root, "usr/bin/maturin"),
                  context.layer);

    Launcher launcher(programs / "rustc");
    launcher.add_rule("rustc", {""})
        .add_rule("rust-target", {triple})
        .add_rule("rust-host-linker", {host_compiler});
    launcher.add_rule("rust-native-cpu", {get_cpu_name(context.target.cpu)});
    // The standard library is the root's, like any other library of the target.
    if (!is_official_release(compiler))
      launcher.add_rule("rust-target-sysroot", {compiler.get_property("sysroot")});
    return launcher;
  }
};

}  // namespace

const CompilerProvider& get_rust_provider() {
  static const RustProvider provider;
  return provider;
}

}  // namespace t4p::toolchain
