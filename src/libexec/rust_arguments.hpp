#pragma once

// Makes the host's rustc compile for the target, unless cargo asks for a build script or a procedural macro.

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

struct RustCrossSettings {
  std::string target;
  std::string target_sysroot;  // Empty: rustc's own has the target's standard library.
  std::string host_linker;
  std::string native_cpu;  // What `target-cpu=native` stands for.
};

inline void add_rust_cross_arguments(std::vector<std::string>& arguments, const RustCrossSettings& settings) {
  const auto has_option = [&](const std::string& name) {
    return std::ranges::any_of(
        arguments, [&](const auto& word) { return word == name || word.starts_with(name + "="); });
  };
  const bool names_target = has_option("--target");
  // cargo passes --target for everything that is not for the host.
  if (!names_target && getenv("T4P_IN_CARGO") != nullptr) {
    arguments.push_back("-Clinker=" + settings.host_linker);
    return;
  }
  for (auto& argument : arguments) {
    if (argument.ends_with("target-cpu=native"))
      argument.replace(argument.rfind('=') + 1, std::string::npos, settings.native_cpu);
  }
  if (!names_target) arguments.push_back("--target=" + settings.target);
  if (!settings.target_sysroot.empty() && !has_option("--sysroot"))
    arguments.push_back("--sysroot=" + settings.target_sysroot);
}
