#include "t4p/toolchain/compiler.hpp"

#include "t4p/toolchain/launcher.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::toolchain {

StringMap get_compiler_packages(const NativeTools& native_tools) {
  StringMap packages = native_tools.versions;
  std::erase_if(packages, [](const auto& entry) {
    return !matches_any({"g++-*", "gcc-*", "binutils-*"}, entry.first);
  });
  return packages;
}

std::string compute_compiler_identity(const StringMap& packages) {
  Sha256 hash;
  for (const auto& [package, version] : packages) hash.field(package).field(version);
  return hash.hex();
}

void write_compiler_programs(const NativeTools& native_tools, const std::string& multiarch,
                             const GccDefaults& defaults, const fs::path& layer) {
  write_compiler_programs(
      native_tools_mount_point / find_cross_program_directory(native_tools.root, multiarch), defaults,
      prefix_path(layer, compiler_program_directory));
  // A driver for the host's own architecture would look for plain `as` on PATH, which a worker lacks.
  create_link(native_tools_mount_point / "usr/bin" / (multiarch + "-as"),
              prefix_path(layer, compiler_program_directory / "as"));
}

void write_compiler_programs(const fs::path& cross, const GccDefaults& defaults, const fs::path& directory) {
  for (const char* name : {"collect2", "lto1", "lto-wrapper", "liblto_plugin.so"})
    create_link(cross / name, directory / name);
  Launcher(cross / "f951").add_rule("first", defaults.fortran_options).write_script(directory / "f951");
  for (const std::string name : {"cc1", "cc1plus"}) {
    Launcher(cross / name)
        .add_rule("include++", name == "cc1" ? Strings{} : defaults.cxx_includes)
        .add_rule("include", defaults.c_includes)
        .add_rule("drop-include",
                  {defaults.library_directory / "include", defaults.library_directory / "include-fixed"})
        // Collecting garbage less often saves a tenth of the time, and changes no output.
        .add_rule("first", {"--param=ggc-min-heapsize=524288"})
        .write_script(directory / name);
  }
}

}  // namespace t4p::toolchain
