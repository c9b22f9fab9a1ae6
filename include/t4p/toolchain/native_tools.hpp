#pragma once

// Native tools: programs of the target's Debian release, for the host's architecture. They are in a
// separate root, which sandboxes see at /.t4p/host, and load their libraries only from there.

#include "t4p/rootfs/apt.hpp"

namespace t4p::toolchain {

inline const fs::path native_tools_mount_point = "/.t4p/host";

// data/native_tools.yaml
struct NativeToolCatalog {
  Strings support;
  std::map<std::string, Strings> programs;  // By package.
  Strings binutils;
  Strings while_installing;
  Strings perl_scripts;
  Strings excluded_from_host_layer;
  std::string allocator;
  Strings rust_packages;
};
const NativeToolCatalog& get_native_tool_catalog();

struct NativeTools {
  fs::path root;
  StringMap versions;  // By package.
};

Strings list_native_tool_packages(const Target& target);

// Fills `root` from those packages, gathered in `debs`. `architecture` is Debian's name for the target's.
void create_native_tools(const Target& target, const std::string& architecture, const fs::path& debs,
                         const fs::path& root, const OutputSink& log);

// Fills a layer that goes under a target's root, where these packages' programs then run natively.
void make_host_layer(const Strings& packages, const fs::path& debs, const fs::path& layer,
                     const OutputSink& log);

// The directory of the cross compiler's cc1 and collect2, relative to the native tools' `root`.
fs::path find_cross_program_directory(const fs::path& root, const std::string& multiarch,
                                      const std::string& major = {});

}  // namespace t4p::toolchain
