#pragma once

// The providers, and the helpers that they share with the tool overlay.

#include "t4p/toolchain/provider.hpp"

namespace t4p::toolchain {

const CompilerProvider& get_gcc_provider();
const CompilerProvider& get_clang_provider();
const CompilerProvider& get_rust_provider();

// remove_prefix_path("/a", "/a/b") is "/b".
inline fs::path remove_prefix_path(const fs::path& root, const fs::path& file) {
  return "/" / file.lexically_relative(root);
}

// Shadows the file that `path` resolves to in `root` with `native_tool`, if both exist.
void shadow_file(const fs::path& root, const fs::path& path, const std::optional<fs::path>& native_tool,
                 const fs::path& layer);

// Copies a program that will be shadowed to a hidden name in its directory, where it still finds its files.
fs::path preserve_target_program(const fs::path& root, const fs::path& program, const fs::path& layer);

// Later flags win, so the order is: the compiler's `defaults`, the profile's flags, the caller's.
void add_compiler_flags(Launcher& launcher, Strings defaults, const Target& target);

// "aarch64-linux-gnu" as it appears in the names of packages.
std::string get_package_suffix(std::string multiarch);

}  // namespace t4p::toolchain
