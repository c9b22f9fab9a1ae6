#pragma once

// Native replacements for the compilers that the native tools lack: gfortran, clang, Rust, further versions
// of GCC, and the GCC of a root that is not Debian's. Each family has one provider.

#include "t4p/toolchain/launcher.hpp"
#include "t4p/toolchain/native_tools.hpp"

namespace t4p::toolchain {

// Where sandboxes see the root with the replacements' host packages.
inline const fs::path native_compilers_mount_point = "/.t4p/compilers";

// A compiler of a root, as data/root/describe-compiler.sh has recorded it.
struct Compiler {
  fs::path directory;  // One file per property.

  // Empty if the property is absent.
  std::string get_property(const std::string& name) const;
  fs::path get_program() const { return get_property("program"); }
};
// One per subdirectory.
std::vector<Compiler> read_compilers(const fs::path& directory);

// The replacements that a step uses.
struct NativeCompilers {
  fs::path root;
  std::vector<Compiler> compilers;
  std::string identity;  // Stands for the files of `root` in the compiler cache.
};

// What a provider may change in one step.
struct ProviderContext {
  const Target& target;
  const fs::path& root;        // The target's, mounted.
  const fs::path& tools_root;  // NativeCompilers::root.
  const fs::path& layer;       // The tool overlay.
  StringMap& env;
};

class CompilerProvider {
 public:
  virtual ~CompilerProvider() = default;

  // Debian's packages for the host, the compiler's own first. Empty if Debian cannot have one.
  virtual Strings list_host_packages(const Compiler& compiler, const Target& target) const = 0;
  // Wildcards on the paths of the programs that have to run from those packages.
  virtual Strings list_program_patterns(const Compiler& compiler, const Target& target) const = 0;
  // Writes what the replacement needs into the tool overlay, and returns the launcher for the compiler's
  // path.
  virtual Launcher create_launcher(const Compiler& compiler, const ProviderContext& context) const = 0;
};

const CompilerProvider& get_provider(const Compiler& compiler);

// The compilers on `search_path` and in the usual prefixes, as paths in `root` with their links resolved.
std::vector<fs::path> find_compilers(const fs::path& root, const std::string& search_path);

// Makes the compilers' programs in a freshly unpacked `root` run from native_compilers_mount_point.
void prepare_native_compilers(const std::vector<Compiler>& compilers, const Target& target,
                              const fs::path& root, const OutputSink& log);

// Where an official Rust release is installed: in the root, or in that of the native compilers.
inline const fs::path rust_release_prefix = "usr/local";
// The triple of Rust's official releases: "armv7-unknown-linux-gnueabihf".
std::string get_rust_triple(const std::string& arch, const std::string& multiarch);

}  // namespace t4p::toolchain
