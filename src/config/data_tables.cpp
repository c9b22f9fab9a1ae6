#include "data_tables.hpp"

#include <fmt/core.h>

#include "t4p/config/loader.hpp"

namespace t4p::config {
namespace {

constexpr auto host_cpu = "host";

const Node& get_cpu_table() {
  static const Node tree = read_yaml(get_share_directory() / "data/cpus.yaml");
  return tree;
}

const Node& get_debian_table() {
  static const Node tree = read_yaml(get_share_directory() / "data/debian.yaml");
  return tree;
}

const Node& get_manager_table() {
  static const Node tree = read_yaml(get_share_directory() / "data/managers.yaml");
  return tree;
}

const Node& get_builtin_steps() {
  static const Node tree = [] {
    Node steps{.kind = Node::Kind::map};
    for (const auto& file : list_directory(fs::canonical(get_share_directory() / "data/steps"))) {
      if (file.extension() == ".yaml") steps.children.emplace_back(read_yaml(file)).key = file.stem();
    }
    return steps;
  }();
  return tree;
}

const Node& require_entry(const Node& table, const Node& name, const std::string& what) {
  if (const Node* entry = table.find(name.text)) return *entry;
  name.fail(fmt::format("'{}' is not a known {}", name.text, what), suggest(name.text, table.keys()));
}

const Node& get_suite(const Node& suite) {
  return require_entry(get_debian_table().at("suites"), suite, "suite");
}

const Node& get_architecture(const Node& architecture) {
  return require_entry(get_debian_table().at("architectures"), architecture, "Debian architecture");
}

}  // namespace

Strings list_arch_names() {
  return get_cpu_table().keys();
}

Strings list_cpu_names() {
  Strings names{host_cpu};
  for (const auto& arch : get_cpu_table().children) append(names, arch.at("cpus").keys());
  return sorted_unique(names);
}

Strings list_suite_names() {
  return get_debian_table().at("suites").keys();
}

Strings list_architecture_names() {
  return get_debian_table().at("architectures").keys();
}

Strings list_builtin_step_names() {
  return get_builtin_steps().keys();
}

Strings list_manager_names() {
  return get_manager_table().keys();
}

const Node& get_manager(const std::string& name) {
  return get_manager_table().at(name);
}

const Node& get_builtin_step(const std::string& name) {
  return get_builtin_steps().at(name);
}

Arch find_arch(const Node& arch) {
  const Node& entry = require_entry(get_cpu_table(), arch, "arch");
  return {.name = arch.text, .bits = std::stoi(entry.at("bits").text), .qemu = entry.at("qemu").text};
}

Cpu find_cpu(const Node& cpu, const Arch& arch) {
  if (cpu.text == host_cpu) return {.name = host_cpu};
  const Node& cpus = get_cpu_table().at(arch.name).at("cpus");
  const Node& entry = cpus[cpu.text];
  if (!entry) {
    cpu.fail(fmt::format("the cpu '{}' does not suit the arch {}", cpu.text, arch.name),
             fmt::format("the choices for {} are: {}", arch.name, join(cpus.keys(), ", ")));
  }
  return {.name = cpu.text,
          .qemu_model = entry.at("qemu").text,
          .llvm_model = entry.at("llvm").text,
          .llvm_features = entry["llvm_features"].texts(),
          .native_flags = entry.at("native").texts(),
          .cpuinfo = entry.at("cpuinfo").text};
}

const Node& get_distribution(const std::string& suite) {
  return get_debian_table().at("distributions")[get_debian_table().at("suites")[suite]["distribution"].text];
}

std::string get_suite_python(const Node& suite) {
  return get_suite(suite).at("python").text;
}

std::string get_multiarch(const Node& architecture) {
  return get_architecture(architecture).at("multiarch").text;
}

void check_architecture_matches(const Node& architecture, const Arch& arch) {
  const Strings compatible_arches = get_architecture(architecture).at("arches").texts();
  if (contains(compatible_arches, arch.name)) return;
  architecture.fail(
      fmt::format("the architecture {} does not suit the arch {}", architecture.text, arch.name),
      fmt::format("{} goes with the arch {}", architecture.text, join(compatible_arches, " or ")));
}

std::string get_default_architecture(const Node& arch) {
  return require_entry(get_cpu_table(), arch, "arch").at("architecture").text;
}

void check_feature(const Node& feature, const Arch& arch) {
  static const Node audit = read_yaml(get_share_directory() / "data/audit.yaml");
  Strings names{"hip"};
  for (const auto& extension : audit.at("extensions").at(arch.qemu).children)
    names.push_back(extension.at("features").children.front().text);
  if (contains(names, feature.text)) return;
  feature.fail(fmt::format("'{}' is not a known feature of {}", feature.text, arch.name),
               suggest(feature.text, names));
}

std::vector<Target> list_default_targets() {
  std::vector<Target> targets;
  for (const auto& entry : get_cpu_table().children) {
    const Arch arch = find_arch({.text = entry.key});
    targets.push_back({arch, find_cpu({.text = entry.at("cpus").keys().front()}, arch)});
  }
  return targets;
}

std::string get_debian_snapshot_url() {
  return get_debian_table().at("snapshots").text;
}

std::string get_debian_archive_mirror() {
  return get_debian_table().at("archive_mirror").text;
}

ArchiveKey get_debian_key(const Node& suite) {
  const Node& entry = get_suite(suite);
  return {.file = fs::canonical(entry.at("keyring").path()),
          .fingerprints = entry.at("fingerprints").texts()};
}

}  // namespace t4p::config
