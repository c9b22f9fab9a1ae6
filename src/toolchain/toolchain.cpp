#include "t4p/toolchain/toolchain.hpp"

#include "t4p/util/hash.hpp"

namespace t4p::toolchain {
namespace {

// Raspbian and Debian share a triplet and differ in these. Some show in the driver's flags, others only in
// macros.
Strings derive_default_flags(const Strings& driver_flags, const std::string& macros) {
  const auto defines = [&](const std::string& name) { return contains(macros, "#define " + name + " "); };
  Strings flags;
  for (const auto& flag : driver_flags) {
    // The driver derives -mlibarch itself.
    if (!flag.starts_with("-mlibarch=")) flags.push_back(flag);
  }
  if (defines("__arm__") && !defines("__thumb__") && !contains(flags, "-marm")) flags.emplace_back("-marm");
  if (!defines("__PIE__")) append(flags, {"-fno-PIE", "-no-pie"});
  if (defines("__arm__") && !defines("_TIME_BITS")) append(flags, {"-U_TIME_BITS", "-U_FILE_OFFSET_BITS"});
  // Ubuntu's hardening.
  if (defines("__SSP_STRONG__")) flags.emplace_back("-fstack-protector-strong");
  for (const std::string level : {"2", "3"}) {
    if (macros.contains("#define _FORTIFY_SOURCE " + level)) flags.push_back("-D_FORTIFY_SOURCE=" + level);
  }
  return flags;
}

}  // namespace

GccDefaults read_gcc_defaults(const fs::path& directory) {
  const auto read_lines = [&](const char* name) { return split(read_file(directory / name), '\n'); };
  GccDefaults defaults{
      .flags = derive_default_flags(read_lines("flags"), read_file(directory / "macros")),
      .c_includes = read_lines("includes-c"),
      .cxx_includes = read_lines("includes-c++"),
      .library_directory = read_lines("library-directory").at(0),
      .program_directory = fs::path(read_lines("cc1").at(0)).parent_path(),
      .fortran_options = split(try_read_file(directory / "fortran-options").value_or(""), '\n')};
  std::erase_if(defaults.cxx_includes,
                [&](const auto& include) { return contains(defaults.c_includes, include); });
  return defaults;
}

Toolchain read_toolchain(const fs::path& directory) {
  Toolchain toolchain{.gcc = read_gcc_defaults(directory),
                      .make_host = trim(read_file(directory / "make-host")),
                      .preload = directory / "preload.so"};
  toolchain.identity = Sha256()
                           .field(read_file(directory / "packages"))
                           .field(read_file(directory / "macros"))
                           .field(join(toolchain.gcc.flags, " "))
                           .hex();
  return toolchain;
}

Strings compare_probes(const fs::path& emulated, const fs::path& with_native_tools) {
  Strings names;
  for (const auto& file : list_directory(emulated)) {
    if (try_read_file(with_native_tools / file.filename()) != read_file(file))
      names.push_back(file.filename());
  }
  return names;
}

}  // namespace t4p::toolchain
