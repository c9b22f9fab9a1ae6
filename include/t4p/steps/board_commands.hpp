#pragma once

// The commands that install and test wheels on a board, emulated or real.

#include "t4p/config/model.hpp"

namespace t4p::steps {

using Wheels = std::vector<fs::path>;

// A venv keeps pip away from the system's Python (PEP 668). This one still sees the system's modules.
inline const std::string venv_command = "python3 -m venv --system-site-packages --without-pip ~/venv";
inline const std::string pip_install = "~/venv/bin/python -m pip install";

// Both commands run in a directory that contains `wheels`.
std::string make_install_command(const Wheels& wheels);
// Empty if no wheel has a Requires-Dist.
std::string make_requirements_check(const Wheels& wheels);

// Makes a virtual environment without the system's modules, and installs and checks the wheels of the
// working directory with the system's pip. `$1` is its directory, and the rest are pip's arguments.
extern const std::string isolated_install_script;

// Imports the main modules of these wheels in one process.
config::Test make_import_test(const Wheels& wheels, const Arch& arch, const fs::path& temporary_directory);

// Completes a recipe's `tests`. With none, the default test imports every top-level module and
// every extension module of `tested`. Several `installed` wheels are also imported in one process. With
// `allows_absent_modules`, an extension inside a package may need another project that is not installed.
std::vector<config::Test> list_tests(std::vector<config::Test> tests, const Wheels& installed,
                                     const Wheels& tested, const Arch& arch,
                                     const fs::path& temporary_directory, bool allows_absent_modules = false);

}  // namespace t4p::steps
