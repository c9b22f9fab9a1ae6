#pragma once

#include "t4p/audit/auditor.hpp"
#include "t4p/wheel/system_libraries.hpp"

namespace t4p::audit {

// How many instructions or symbols one finding names.
constexpr size_t max_examples = 5;

// The input and the report of the checks.
struct AuditContext {
  // Records the finding as accepted if the request accepts it, and otherwise adds to `remedy` how to.
  void add_finding(const std::string& check, const std::string& file, const std::string& where,
                   const std::string& cause, const std::string& remedy);
  // For a wheel that pip cannot install, which no recipe can accept.
  void add_fatal_finding(const Finding& finding) { report.findings.push_back(finding); }

  const AuditRequest& request;
  const wheel::Installation& installed;
  AuditReport report;
  bool has_unverified_guards = false;  // An instruction that the CPU lacks is neither guarded nor a finding.
};

// packaging_checks.cpp
void check_tags(AuditContext& audit);
void check_record(AuditContext& audit);
void check_extension_suffixes(AuditContext& audit);
void check_glibc_of_tags(AuditContext& audit, wheel::SystemLibraries& system);

// content_checks.cpp
void check_contents(AuditContext& audit);
void check_tags_against_contents(AuditContext& audit);

// elf_checks.cpp
void check_machine(AuditContext& audit);
void check_float_abi(AuditContext& audit);
void check_page_alignment(AuditContext& audit);
void check_executable_stack(AuditContext& audit);
void check_single_copies(AuditContext& audit);

// instruction_check.cpp
void check_instructions(AuditContext& audit);

// gpu_check.cpp
void check_gpu_targets(AuditContext& audit);

// feature_check.cpp; after check_gpu_targets.
void check_required_features(AuditContext& audit);

// link_checks.cpp
Strings list_system_sonames(const wheel::Installation& installed);
// Libraries, symbol versions and symbols.
void check_linking(AuditContext& audit, wheel::SystemLibraries& system);

// manylinux_check.cpp
std::string select_manylinux_tag(const AuditContext& audit);

}  // namespace t4p::audit
