#include <fmt/core.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>

#include "handlers.hpp"
#include "t4p/audit/auditor.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/steps/board_commands.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

const fs::path test_directory = "/test";
const fs::path virtual_environment = "/root/venv";

// Not those that pip downloaded.
std::vector<fs::path> list_built_wheels(const TestWheels& action, const StepContext& context) {
  auto wheels = list_wheels(action.runtime_dependencies, context);
  wheels.append_range(list_wheels(action.input_artifacts, context));
  return wheels;
}

Strings list_install_commands(const TestWheels& action, const StepContext& context) {
  Strings packages = action.base_packages;
  append(packages, context.get(action.root.system.back()).get<LayerResult>().requested_packages);
  Strings commands;
  if (!packages.empty())
    commands.push_back(fmt::format("sudo {} {}", action.install_command, join(packages, " ")));
  if (action.wheelhouse) {
    if (!action.wheelhouse->is_whole_set) return {};
    if (!packages.empty() && action.install_command.starts_with("apt")) commands.front() += " python3-venv";
    append(commands,
           {"python3 -m venv ~/venv", pip_install + " --no-index --find-links . -r requirements.txt"});
    return commands;
  }
  commands.push_back(venv_command);
  for (const auto step : action.pip_wheels)
    commands.push_back(pip_install + " --no-deps " + context.get(step).result.note);
  commands.push_back(make_install_command(list_built_wheels(action, context)));
  return commands;
}

// Turns the last line that data/root/preload.c wrote on a SIGILL into the library and the instruction.
std::string describe_fault(const std::string& output, const fs::path& root) {
  const size_t at = output.rfind("t4p: SIGILL at ");
  uint64_t offset = 0;
  int thumb = 0;
  int path_start = 0;
  if (at == std::string::npos ||
      std::sscanf(output.c_str() + at, "t4p: SIGILL at offset %" SCNu64 " thumb %d of %n", &offset, &thumb,
                  &path_start) != 2) {
    return {};
  }
  const fs::path path = split(output.substr(at + path_start), '\n').front();
  const auto file = resolve_in_root(root, path);
  if (!file) return {};
  return fmt::format(": illegal instruction in {} at {}", path.string(),
                     audit::describe_instruction(*file, offset, thumb != 0));
}

class TestSession {
 public:
  TestSession(const TestWheels& action, const StepContext& context, const Workspace::Options& options)
      : action_(action), context_(context), workspace_(action.root, context, options) {}

  void install(const std::vector<fs::path>& wheels) {
    const std::string prefix = "$T4P_NATIVE_PYTHON ";
    run_installer(prefix + venv_command + "\n" + prefix + make_install_command(wheels), "pip install");
    if (const std::string command = make_requirements_check(wheels); !command.empty())
      run_installer(prefix + command, "pip's check of the requirements");
  }

  void install_isolated() {
    run_installer("set -- ~/venv --no-compile ./*.whl\n" + isolated_install_script,
                  "pip install or pip check");
  }

  void run(const config::Test& test, size_t number) {
    workspace_.set_timeout(test.timeout);
    const config::Script script{test.script.text, activate_environment(test.script.env)};
    require_pass(test.python ? workspace_.run_python(script, test_directory, get_observer())
                             : workspace_.run_script(script, test_directory, get_observer()),
                 fmt::format("test {}", number));
  }

  void open_shell() { workspace_.open_shell(test_directory, activate_environment({})); }

 private:
  void run_installer(const std::string& script, const std::string& command_name) {
    require_pass(workspace_.run_script({script, {}}, input_mount_point, get_observer()), command_name);
  }

  Environment activate_environment(Environment env) const {
    env["PATH"] = (virtual_environment / "bin").string() + ":" +
                  get_root_environment(action_.root, context_).at("PATH");
    return env;
  }

  OutputSink get_observer() {
    constexpr size_t tail_size = 1 << 16;
    return [this](std::string_view output) {
      output_tail_ += output;
      if (output_tail_.size() > 2 * tail_size) output_tail_.erase(0, output_tail_.size() - tail_size);
    };
  }

  void require_pass(int exit_code, const std::string& command_name) {
    if (exit_code == 0 || context_.interactive) return;
    const Cpu& cpu = action_.root.target.cpu;
    throw RejectedError(fmt::format("on the {}{}, {} ended with exit code {}{}",
                                    cpu.qemu_model.empty() ? "" : "emulated ", cpu.name, command_name,
                                    exit_code, describe_fault(output_tail_, workspace_.get_mount_point())),
                        list_artifacts(action_.input_artifacts, context_), exit_code);
  }

  const TestWheels& action_;
  const StepContext& context_;
  Workspace workspace_;
  std::string output_tail_;
};

std::vector<config::Test> select_tests(const TestWheels& action, const StepContext& context) {
  const Arch& arch = action.root.target.arch;
  const auto built = list_built_wheels(action, context);
  const auto tested = list_wheels(action.input_artifacts, context);
  if (!action.wheelhouse) return list_tests(action.tests, built, tested, arch, context.scratch);
  if (action.wheelhouse->is_whole_set) return {make_import_test(built, arch, context.scratch)};
  if (action.wheelhouse->is_published && action.tests.empty())
    return {make_import_test(tested, arch, context.scratch)};
  // A project's own tests do not replace the default one.
  auto tests = action.root.sources.empty() ? std::vector<config::Test>{}
                                           : list_tests({}, {}, tested, arch, context.scratch, true);
  tests.append_range(list_tests(action.tests, {}, tested, arch, context.scratch, true));
  return tests;
}

// Otherwise the emulated Python compiles each module that a test imports.
bool is_worth_compiling(const TestWheels& action, const std::vector<fs::path>& wheels) {
  constexpr uintmax_t min_wheel_size = 1 << 20;
  return action.root.native_tools && std::ranges::any_of(wheels, [](const auto& wheel) {
           return fs::file_size(wheel) >= min_wheel_size;
         });
}

StepResult run_tests(const TestWheels& action, const StepContext& context, const fs::path& upper) {
  auto wheels = list_wheels(action.pip_wheels, context);
  wheels.append_range(list_built_wheels(action, context));
  const auto tests = select_tests(action, context);
  if (wheels.empty() && tests.empty() && !context.interactive) return {.skipped = true, .data = TestResult{}};

  Workspace::Options options{.mode = Workspace::Mode::test, .upper = upper};
  for (const auto& wheel : wheels) options.binds.push_back({wheel, input_mount_point / wheel.filename()});
  const fs::path directory = options.upper / test_directory.relative_path();
  fs::create_directories(directory);
  for (const auto& file : list_artifacts(action.input_artifacts, context)) {
    if (!is_wheel(file)) copy_atomically(file, directory / file.filename());
  }

  Workspace::Options install_options = options;
  install_options.mode = Workspace::Mode::inspect;
  if (const auto& wheelhouse = action.wheelhouse) {
    if (wheelhouse->is_whole_set) TestSession(action, context, install_options).install_isolated();
    Strings arguments{virtual_environment};
    if (wheelhouse->sees_system_modules) arguments.emplace_back("--system-site-packages");
    create_environment(action.root, context, options.upper, wheels, {}, arguments);
  } else if (!wheels.empty()) {
    TestSession(action, context, install_options).install(wheels);
    if (is_worth_compiling(action, wheels))
      create_environment(action.root, context, options.upper, {}, {}, {virtual_environment});
  }
  TestSession session(action, context, options);

  if (context.interactive) {
    session.open_shell();
    return {};
  }
  for (const auto& [index, test] : std::views::enumerate(tests)) session.run(test, index + 1);
  return {.note = fmt::format("{} test(s) passed", tests.size()),
          .data = TestResult{wheels.empty() ? Strings{} : list_install_commands(action, context)}};
}

}  // namespace

StepResult execute_action(const TestWheels& action, const StepContext& context) {
  const uint64_t page_size = action.root.target.page_size;
  try {
    return run_tests(action, context, context.scratch / "upper");
  } catch (const RejectedError& error) {
    // qemu's large pages are incomplete: it can fault in the last page of a library, as in libstdc++'s.
    if (error.test_exit_code != 128 + SIGSEGV || !sandbox::emulates_page_size(action.root.target)) throw;
  }
  context.log(
      fmt::format("the crash may come from qemu's {}K pages; testing again with the host's page size\n",
                  page_size / 1024));
  TestWheels with_host_pages = action;
  with_host_pages.root.target.page_size = 0;
  StepResult result = run_tests(with_host_pages, context, context.scratch / "second-upper");
  result.note +=
      fmt::format(" with the host's page size, after a crash with qemu's {}K pages", page_size / 1024);
  return result;
}

}  // namespace t4p::steps
