// One driver of GCC (gcc, g++ or gfortran), replaced by Debian's cross compiler of the same major version.
// Headers, start-up files and libraries stay those of the root's own installation.

#include <fmt/core.h>

#include "providers.hpp"
#include "t4p/toolchain/compiler.hpp"

namespace t4p::toolchain {
namespace {

// "gfortran-14"
std::string get_versioned_name(const Compiler& compiler) {
  return compiler.get_property("driver") + "-" + compiler.get_property("major");
}

class GccProvider : public CompilerProvider {
 public:
  Strings list_host_packages(const Compiler& compiler, const Target& target) const override {
    return {get_versioned_name(compiler) + "-" + get_package_suffix(target.multiarch)};
  }

  Strings list_program_patterns(const Compiler& compiler, const Target& target) const override {
    const std::string prefix = "usr/bin/" + target.multiarch + "-";
    Strings patterns{prefix + get_versioned_name(compiler), prefix + "as", prefix + "ld.*"};
    for (const char* name : {"cc1", "cc1plus", "f951", "lto1", "collect2", "lto-wrapper"})
      patterns.push_back(fmt::format("usr/lib*/gcc-cross/{}/*/{}", target.multiarch, name));
    return patterns;
  }

  Launcher create_launcher(const Compiler& compiler, const ProviderContext& context) const override {
    const Target& target = context.target;
    const GccDefaults defaults = read_gcc_defaults(compiler.directory);
    const fs::path programs = "/.t4p/drivers" / compiler.directory.filename();
    const fs::path prefix = native_compilers_mount_point / "usr/bin" / (target.multiarch + "-");
    write_compiler_programs(
        native_compilers_mount_point / find_cross_program_directory(context.tools_root, target.multiarch,
                                                                    compiler.get_property("major")),
        defaults, prefix_path(context.layer, programs));
    for (const auto& [name, tool] : StringMap{{"as", "as"}, {"ld", "ld.bfd"}, {"ld.bfd", "ld.bfd"}})
      create_link(prefix.string() + tool, prefix_path(context.layer, programs / name));

    Launcher launcher(prefix.string() + get_versioned_name(compiler));
    launcher
        .add_rule("target-program",
                  {preserve_target_program(context.root, compiler.get_program(), context.layer)})
        .add_rule("native-tool-first",
                  {"-B" + programs.string() + "/", "-B" + defaults.library_directory.string() + "/"});
    // Debian's driver does not look in /usr/lib64, nor in the prefix of the root's driver.
    for (const auto& directory : split(compiler.get_property("library-path"), '\n'))
      launcher.add_rule("native-tool-first", {"-B" + directory + "/"});

    if (target.arch.bits == 32) launcher.add_rule("link", {atomic_specs_option});
    add_compiler_flags(launcher, defaults.flags, target);
    return launcher;
  }
};

}  // namespace

const CompilerProvider& get_gcc_provider() {
  static const GccProvider provider;
  return provider;
}

}  // namespace t4p::toolchain
