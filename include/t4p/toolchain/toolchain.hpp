#pragma once

#include "t4p/toolchain/native_tools.hpp"

namespace t4p::toolchain {

// What a GCC does by default, as data/root/describe-gcc.sh records it.
struct GccDefaults {
  Strings flags;  // The flags that make Debian's cross compiler do the same.
  Strings c_includes;
  Strings cxx_includes;  // Those that C lacks.
  fs::path library_directory;
  fs::path program_directory;
  Strings fortran_options;  // What its driver passes to f951, and the cross driver does not.
};
GccDefaults read_gcc_defaults(const fs::path& directory);

// The root's default GCC and make, as data/root/ask-toolchain.sh records them.
struct Toolchain {
  GccDefaults gcc;
  std::string make_host;
  fs::path preload;
  std::string identity;  // A hash of its packages and defaults.
};

Toolchain read_toolchain(const fs::path& directory);

// The names of the probe results that are not the same in both directories.
Strings compare_probes(const fs::path& emulated, const fs::path& with_native_tools);

}  // namespace t4p::toolchain
