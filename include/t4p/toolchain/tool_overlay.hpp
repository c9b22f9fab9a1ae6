#pragma once

// A temporary layer above a root, for one step. It has native tools and compiler launchers at the paths of
// the target's programs, so none of them is ever stored in a checkpoint.

#include "t4p/toolchain/compiler_cache.hpp"
#include "t4p/toolchain/provider.hpp"
#include "t4p/toolchain/toolchain.hpp"

namespace t4p::toolchain {

struct ToolOverlay {
  fs::path layer;
  const Target& target;
  std::optional<NativeTools> native_tools;
  std::optional<Toolchain> toolchain;
  std::optional<NativeCompilers> native_compilers;
  std::string compiler_search_path;  // Directories with compilers, beside those of PATH.

  // t4p-host-python, the preload library, and the native tools' root.
  void add_basics(sandbox::Job& job) const;

  // Sets $T4P_NATIVE_PYTHON, a prefix for the target's `python3`; see data/root/native_python.py.
  void add_native_python(sandbox::Job& job) const;

  // For package installs, which replace programs: native tools come first in PATH and shadow no file.
  void add_install_tools() const;

  // Takes only the compiler of `tools`, if `root` has exactly the same packages. Returns whether it has.
  bool use_equal_compiler(const NativeTools& tools, const fs::path& root, sandbox::Job& job);

  // For builds. `root` has the target's programs. The profile's flags reach every compiler, native or not.
  void add_tools(const fs::path& root) const;
  void add_compilers(const fs::path& root, bool with_native_tools, const CompilerCacheConfig& cache_config,
                     sandbox::Job& job) const;
};

}  // namespace t4p::toolchain
