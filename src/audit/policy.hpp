#pragma once

// data/audit.yaml, data/manylinux.yaml and data/stable_abi.yaml, read on first use.

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::audit {

struct Extension {
  std::string name;
  Strings features;
  unsigned attribute_tag = 0;  // 32-bit ARM.
  unsigned min_attribute_value = 0;
  std::string models;  // x86-64.
  Strings instructions;
};

struct AuditRules {
  Strings single_copy;
  Strings always_guarded;
  Strings dispatched;
  Strings query_functions;
  Strings query_variables;
  std::vector<Strings> query_strings;
  std::map<int, Strings> hwcap_names;  // By ELF machine.
  std::map<std::string, Strings> generic_gpus;
  StringMap library_packages;
  std::map<int, std::vector<Extension>> extensions;  // By ELF machine.
};

struct ManylinuxRules {
  struct Architecture {
    std::string multiarch;
    Cpu baseline;
  };
  std::map<std::string, Architecture> architectures;
  Strings libraries;
  Strings forbidden_symbols;
  std::vector<StringMap> policies;
  StringMap first_policies;
  StringMap aliases;
};

struct StableAbi {
  std::map<std::string, int, std::less<>> minor_versions;  // By symbol: the first Python 3 that has it.
  int max_minor_version = 0;
};

const StableAbi& get_stable_abi();
const AuditRules& get_audit_rules();
const ManylinuxRules& get_manylinux_rules();

}  // namespace t4p::audit
