#include <fmt/core.h>

#include <algorithm>

#include "checks.hpp"
#include "code_scan.hpp"

namespace t4p::audit {
namespace {

// `decoder` is for a CPU without the feature.
bool uses_feature(const elf::ElfFile& elf, Decoder& decoder, const std::string& feature) {
  elf::CodeMap map(elf);
  const auto is_support_code = [](std::string_view name) {
    return matches_any(get_audit_rules().always_guarded, std::string(name));
  };
  const bool found = std::ranges::any_of(
      scan_code(map, decoder).unsupported_instructions, [&](const UnsupportedInstruction& instruction) {
        const elf::Function& function = map.get_function_at(instruction.address);
        return instruction.certainty != Certainty::uncertain &&
               decoder.extensions[instruction.extension].features.front() == feature &&
               !is_support_code(function.source) && std::ranges::none_of(function.names, is_support_code);
      });
  elf.release_pages();
  return found;
}

bool has_feature_code(const AuditContext& audit, const std::string& feature) {
  if (feature == "hip") return !audit.report.gpus.empty();
  Cpu reduced_cpu = audit.request.target.cpu;
  reduced_cpu.llvm_features.push_back("-" + feature);
  std::erase(reduced_cpu.llvm_features, "+" + feature);
  Decoder decoder(elf::get_elf_machine(audit.request.target.arch), reduced_cpu);
  return std::ranges::any_of(audit.installed.wheel_binaries, [&](const wheel::Binary* binary) {
    // A bundled OpenBLAS has kernels for every CPU, however the wheel itself was compiled.
    return !contains(binary->name, ".libs/") && uses_feature(binary->elf, decoder, feature);
  });
}

}  // namespace

void check_required_features(AuditContext& audit) {
  if (audit.installed.wheel_binaries.empty()) return;
  for (const auto& feature : audit.request.target.required_features) {
    if (contains(audit.request.waived_features, feature)) continue;
    if (has_feature_code(audit, feature)) {
      audit.report.features.push_back(feature);
      continue;
    }
    audit.add_finding(
        "required-features", audit.request.wheel.filename(), feature,
        fmt::format("the profile requires {}, and the wheel's own code never uses it", feature),
        fmt::format("check that its build uses the profile's flags; if it has no use for {0}, add "
                    "`waived_features: [{0}]` to its recipe",
                    feature));
  }
}

}  // namespace t4p::audit
