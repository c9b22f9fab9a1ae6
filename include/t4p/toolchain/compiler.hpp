#pragma once

// The native tools' compiler, as both a build and a worker run it.

#include "t4p/toolchain/toolchain.hpp"

namespace t4p::toolchain {

inline const fs::path compiler_program_directory = "/.t4p/compiler";

// Versions, by package.
StringMap get_compiler_packages(const NativeTools& native_tools);
std::string compute_compiler_identity(const StringMap& packages);

// Links libatomic where it is needed, on 32-bit targets.
inline const std::string atomic_specs_option = "-specs=/.t4p/data/atomic.specs";

// Fills `directory`, which a cross driver takes its programs from, with launchers for those in `cross`. Its
// cc1 gets the target's include directories.
void write_compiler_programs(const fs::path& cross, const GccDefaults& defaults, const fs::path& directory);
// The same for the native tools' compiler, at compiler_program_directory in `layer`.
void write_compiler_programs(const NativeTools& native_tools, const std::string& multiarch,
                             const GccDefaults& defaults, const fs::path& layer);

}  // namespace t4p::toolchain
