#include "t4p/steps/board_commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "t4p/wheel/metadata.hpp"
#include "t4p/wheel/modules.hpp"

namespace t4p::steps {
namespace {

// Each nested extension gets its own process, because alternative builds of one module may conflict.
constexpr auto import_script = R"(import importlib.util, os, sys
for name in "{}".split():
    importlib.import_module(name)
for name in "{}".split():
    if name in sys.modules:
        continue
    pid = os.fork()
    if pid == 0:
        try:
            importlib.import_module(name)
        except ImportError as error:
            while error and not isinstance(error, ModuleNotFoundError):
                error = error.__cause__
            if not {} or not error or importlib.util.find_spec((error.name or name).partition(".")[0]):
                raise
            print(name, "needs the module", error.name, "which is not a dependency", flush=True)
        os._exit(0)
    if os.waitpid(pid, 0)[1] != 0:
        sys.exit("error: cannot import the extension module " + name)
)";

config::Test format_import_test(const Strings& top_level, const Strings& extensions,
                                bool allows_absent_modules) {
  return {.python = true,
          .script = {fmt::format(import_script, join(top_level, " "), join(extensions, " "),
                                 allows_absent_modules ? "True" : "False"),
                     {}}};
}

std::string make_pip_command(const std::string& options, const Wheels& wheels) {
  std::string command = pip_install + " --no-index " + options;
  for (const auto& wheel : wheels) command += " " + shell_quote("./" + wheel.filename().string());
  return command;
}

// The module that is named like the wheel, or else its public ones.
Strings select_main_modules(const fs::path& wheel, Strings modules) {
  std::string name = wheel::read_metadata(wheel).name;
  std::ranges::replace(name, '-', '_');
  if (contains(modules, name)) return {name};
  std::erase_if(modules, [](const auto& module) {
    return matches_any({"_*", "test", "tests", "tests.*", "docs.*", "examples", "examples.*", "setup"},
                       module);
  });
  return modules;
}

Strings list_main_modules(const Wheels& wheels, const Arch& arch, const fs::path& temporary_directory) {
  Strings names;
  for (const auto& wheel : wheels) {
    const auto modules = wheel::list_modules(wheel, wheel::ModuleScope::top_level, arch, temporary_directory);
    append(names, select_main_modules(wheel, modules.top_level));
  }
  return names;
}

}  // namespace

// Through a link, pip does not see the system's other modules.
const std::string isolated_install_script = R"sh(${T4P_NATIVE_PYTHON-} python3 -m venv --without-pip "$1"
mkdir "$1/pip"
ln -s "$(python3 -c 'import pip; print(pip.__path__[0])')" "$1/pip"
PYTHONPATH=$1/pip ${T4P_NATIVE_PYTHON-} "$1/bin/python" -m pip install --no-index --find-links=. "${@:2}"
PYTHONPATH=$1/pip ${T4P_NATIVE_PYTHON-} "$1/bin/python" -m pip check
rm -r "$1/pip"
)sh";

config::Test make_import_test(const Wheels& wheels, const Arch& arch, const fs::path& temporary_directory) {
  return format_import_test(list_main_modules(wheels, arch, temporary_directory), {}, false);
}

// Without --ignore-installed, pip would skip a wheel whose version the system has too.
std::string make_install_command(const Wheels& wheels) {
  return make_pip_command("--no-deps --ignore-installed --no-compile", wheels);
}

std::string make_requirements_check(const Wheels& wheels) {
  const auto has_requirements = [](const auto& wheel) {
    return !wheel::read_metadata(wheel).requires_dist.empty();
  };
  return std::ranges::any_of(wheels, has_requirements) ? make_pip_command("--quiet", wheels) : "";
}

std::vector<config::Test> list_tests(std::vector<config::Test> tests, const Wheels& installed,
                                     const Wheels& tested, const Arch& arch,
                                     const fs::path& temporary_directory, bool allows_absent_modules) {
  Strings top_level =
      list_main_modules(installed.size() > 1 ? installed : Wheels{}, arch, temporary_directory);
  Strings extensions;
  for (const auto& wheel : tests.empty() ? tested : Wheels{}) {
    const auto modules = wheel::list_modules(wheel, wheel::ModuleScope::all, arch, temporary_directory);
    append(top_level, modules.top_level);
    append(extensions, modules.nested_extensions);
  }
  if (!top_level.empty() || !extensions.empty())
    tests.insert(tests.begin(), format_import_test(top_level, extensions, allows_absent_modules));

  return tests;
}

}  // namespace t4p::steps
