// The host's clang of the same major version, with the target's triple, resource directory and GCC
// installation.

#include "providers.hpp"

namespace t4p::toolchain {
namespace {

fs::path get_llvm_directory(const Compiler& compiler) {
  return "usr/lib/llvm-" + compiler.get_property("major");
}

class ClangProvider : public CompilerProvider {
 public:
  Strings list_host_packages(const Compiler& compiler, const Target&) const override {
    Strings packages{"clang-" + compiler.get_property("major")};
    if (!compiler.get_property("lld").empty()) packages.push_back("lld-" + compiler.get_property("major"));
    return packages;
  }

  Strings list_program_patterns(const Compiler& compiler, const Target&) const override {
    const fs::path directory = get_llvm_directory(compiler);
    return {directory / "bin/clang", directory / "bin/lld", directory / "lib/LLVMgold.so"};
  }

  Launcher create_launcher(const Compiler& compiler, const ProviderContext& context) const override {
    const fs::path directory = get_llvm_directory(compiler);
    const fs::path install_directory = compiler.get_program().parent_path();
    shadow_file(context.root, install_directory / "lld",
                resolve_in_root(context.tools_root, directory / "bin/lld"), context.layer);
    // The linker loads this plug-in, and is native only in a Debian root.
    if (fs::exists(context.layer / "usr/bin" / (context.target.multiarch + "-ld.bfd")))
      shadow_file(context.root, install_directory / "../lib/LLVMgold.so",
                  resolve_in_root(context.tools_root, directory / "lib/LLVMgold.so"), context.layer);

    // With these options it also answers queries as the target's clang does.
    Launcher launcher(native_compilers_mount_point / directory / "bin/clang");
    launcher.add_rule("keep-name", {""})
        .add_rule("native-tool-first", {"--target=" + compiler.get_property("triple"),
                                        "-resource-dir=" + compiler.get_property("resource-directory"),
                                        "-ccc-install-dir", install_directory});
    add_compiler_flags(launcher, {}, context.target);
    return launcher;
  }
};

}  // namespace

const CompilerProvider& get_clang_provider() {
  static const ClangProvider provider;
  return provider;
}

}  // namespace t4p::toolchain
