#pragma once

// Lookups in the shipped data/ tables. Each takes the user's node, to report an invalid value at its
// position.

#include "t4p/config/model.hpp"
#include "t4p/config/node.hpp"

namespace t4p::config {

Strings list_arch_names();
Strings list_cpu_names();
Strings list_suite_names();
Strings list_architecture_names();
Strings list_builtin_step_names();
Strings list_manager_names();

Arch find_arch(const Node& arch);
Cpu find_cpu(const Node& cpu, const Arch& arch);
// An absent node for a suite of Debian's own, and for none.
const Node& get_distribution(const std::string& suite);
std::string get_suite_python(const Node& suite);
std::string get_multiarch(const Node& architecture);
void check_architecture_matches(const Node& architecture, const Arch& arch);
std::string get_default_architecture(const Node& arch);
const Node& get_manager(const std::string& name);
void check_feature(const Node& feature, const Arch& arch);
std::string get_debian_archive_mirror();
ArchiveKey get_debian_key(const Node& suite);
const Node& get_builtin_step(const std::string& name);

}  // namespace t4p::config
