#include <fmt/core.h>

#include <algorithm>

#include "checks.hpp"
#include "policy.hpp"
#include "t4p/python/version.hpp"

namespace t4p::audit {
namespace {

bool allows_version(const StringMap& policy, const std::string& version) {
  const StringMap& first_policies = get_manylinux_rules().first_policies;
  if (first_policies.contains(version))
    return python::satisfies_clause(policy.at("GLIBC"), ">=", first_policies.at(version));
  const size_t underscore = version.rfind('_');
  const auto newest = policy.find(version.substr(0, underscore));
  return newest != policy.end() &&
         python::satisfies_clause(version.substr(underscore + 1), "<=", newest->second);
}

// The symbol versions that it needs of the system, and the libraries that only some policies allow. Nothing
// if it needs what no policy allows.
std::optional<Strings> list_system_versions(const wheel::Installation& installed) {
  const ManylinuxRules& rules = get_manylinux_rules();
  const auto is_in_wheel = [&](const std::string& library) {
    return installed.find_by_name(library, wheel::Binary::Owner::wheel) != nullptr;
  };
  Strings versions;
  for (const wheel::Binary* binary : installed.wheel_binaries) {
    const auto is_allowed = [&](const auto& library) {
      return is_in_wheel(library) || matches_any(rules.libraries, library);
    };
    if (!std::ranges::all_of(binary->elf.needed, is_allowed) ||
        binary->elf.imports_any(rules.forbidden_symbols))
      return std::nullopt;
    for (const auto& library : binary->elf.needed) {
      if (!is_in_wheel(library) && rules.first_policies.contains(library)) versions.push_back(library);
    }
    for (const auto& need : binary->elf.version_needs) {
      if (!is_in_wheel(need.library)) versions.push_back(need.version);
    }
  }
  return versions;
}

bool runs_on_cpu(const Cpu& cpu, const AuditContext& audit) {
  const Cpu& audited = audit.request.target.cpu;
  if (cpu.llvm_model == audited.llvm_model && cpu.llvm_features == audited.llvm_features) return true;
  AuditRequest request = audit.request;
  request.target.cpu = cpu;
  request.acceptances.clear();
  AuditContext trial{request, audit.installed};
  check_instructions(trial);
  return trial.report.findings.empty() && !trial.has_unverified_guards;
}

}  // namespace

std::string select_manylinux_tag(const AuditContext& audit) {
  if (audit.installed.wheel_binaries.empty() || !audit.report.findings.empty()) return {};
  // The tag makes a promise for other systems, where only a foreign file that is data stays harmless.
  const auto is_data = [](const AcceptedFinding& accepted) { return accepted.check == "machine"; };
  if (audit.has_unverified_guards || !std::ranges::all_of(audit.report.accepted_findings, is_data)) return {};
  const Target& target = audit.request.target;
  const ManylinuxRules& rules = get_manylinux_rules();
  const auto architecture = rules.architectures.find(target.arch.name);
  if (architecture == rules.architectures.end() || architecture->second.multiarch != target.multiarch)
    return {};
  const auto versions = list_system_versions(audit.installed);
  if (!versions) return {};
  const auto policy = std::ranges::find_if(rules.policies, [&](const StringMap& limits) {
    return std::ranges::all_of(*versions,
                               [&](const auto& version) { return allows_version(limits, version); });
  });
  if (policy == rules.policies.end() || !runs_on_cpu(architecture->second.baseline, audit)) return {};
  return fmt::format("manylinux_{}_{}", join(split(policy->at("GLIBC"), '.'), "_"), target.arch.name);
}

}  // namespace t4p::audit
