#pragma once

// A RunCommand as JSON, without its files and tools. The receiver compares cache keys, which shows a missing
// field.

#include <nlohmann/json.hpp>

#include "t4p/steps/actions.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& result, const std::optional<Value>& value) {
    result = value ? json(*value) : json();
  }
  static void from_json(const json& source, std::optional<Value>& value) {
    if (!source.is_null()) value = source.get<Value>();
  }
};

namespace t4p {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arch, name, bits, qemu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cpu, name, qemu_model, llvm_model, llvm_features, native_flags, cpuinfo)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Board, cpuinfo, device_tree)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, arch, cpu, python, multiarch, page_size, cflags, gpus,
                                   required_features, board)
}  // namespace t4p

namespace t4p::config {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Script, text, env)
}  // namespace t4p::config

namespace t4p::graph {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dependency, index, output)
}  // namespace t4p::graph

namespace t4p::steps {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLayer, step, directory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Root, system, sources, work, native_tools, toolchain, native_compilers,
                                   compiler_search_path, target, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCommand, root, env, script, directory, keeps_symbols)
}  // namespace t4p::steps
