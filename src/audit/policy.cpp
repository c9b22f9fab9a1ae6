#include "policy.hpp"

#include <elf.h>
#include <yaml-cpp/yaml.h>

namespace t4p::audit {
namespace {

YAML::Node load_data_file(const char* name) {
  return YAML::Load(read_file(get_share_directory() / "data" / name));
}

std::vector<Extension> read_extensions(const YAML::Node& list) {
  std::vector<Extension> extensions;
  for (const auto& entry : list) {
    const auto attribute = entry["attribute"].as<std::pair<unsigned, unsigned>>(std::pair(0U, 0U));
    extensions.push_back({.name = entry["name"].as<std::string>(),
                          .features = entry["features"].as<Strings>(),
                          .attribute_tag = attribute.first,
                          .min_attribute_value = attribute.second,
                          .models = entry["models"].as<std::string>(""),
                          .instructions = entry["instructions"].as<Strings>(Strings{})});
  }
  return extensions;
}

}  // namespace

const StableAbi& get_stable_abi() {
  static const StableAbi abi = [] {
    StableAbi result;
    for (const auto& [minor, names] : load_data_file("stable_abi.yaml").as<std::map<int, std::string>>()) {
      for (const auto& name : split(trim(names), ' ')) result.minor_versions[name] = minor;
      result.max_minor_version = minor;
    }
    return result;
  }();
  return abi;
}

const AuditRules& get_audit_rules() {
  static const AuditRules rules = [] {
    const YAML::Node file = load_data_file("audit.yaml");
    const YAML::Node extensions = file["extensions"];
    return AuditRules{.single_copy = file["single_copy"].as<Strings>(),
                      .always_guarded = file["guarded"]["always"].as<Strings>(),
                      .dispatched = file["guarded"]["dispatched"].as<Strings>(),
                      .query_functions = file["cpu_queries"]["functions"].as<Strings>(),
                      .query_variables = file["cpu_queries"]["variables"].as<Strings>(),
                      .query_strings = file["cpu_queries"]["strings"].as<std::vector<Strings>>(),
                      .hwcap_names = {{EM_ARM, file["hwcap"]["arm"].as<Strings>()},
                                      {EM_AARCH64, file["hwcap"]["aarch64"].as<Strings>()},
                                      {EM_X86_64, {}}},
                      .generic_gpus = file["generic_gpus"].as<std::map<std::string, Strings>>(),
                      .library_packages = file["library_packages"].as<StringMap>(),
                      .extensions = {{EM_ARM, read_extensions(extensions["arm"])},
                                     {EM_AARCH64, read_extensions(extensions["aarch64"])},
                                     {EM_X86_64, read_extensions(extensions["x86_64"])}}};
  }();
  return rules;
}

const ManylinuxRules& get_manylinux_rules() {
  static const ManylinuxRules rules = [] {
    const YAML::Node file = load_data_file("manylinux.yaml");
    ManylinuxRules result{.libraries = file["libraries"].as<Strings>(),
                          .forbidden_symbols = file["forbidden_symbols"].as<Strings>(),
                          .policies = file["policies"].as<std::vector<StringMap>>(),
                          .first_policies = file["first_policies"].as<StringMap>(),
                          .aliases = file["aliases"].as<StringMap>()};
    for (const auto& [name, architecture] : file["architectures"].as<std::map<std::string, YAML::Node>>()) {
      result.architectures[name] = {architecture["multiarch"].as<std::string>(),
                                    {.llvm_model = architecture["llvm"].as<std::string>(),
                                     .llvm_features = architecture["llvm_features"].as<Strings>(Strings{})}};
    }
    return result;
  }();
  return rules;
}

}  // namespace t4p::audit
