#include "t4p/executor/real_board.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <random>

#include "t4p/steps/board_commands.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/process.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/time.hpp"

namespace t4p::executor {
namespace {

constexpr int ssh_failed = 255;

std::string make_test_command(const config::Test& test) {
  std::string command = "cd test && env PATH=\"$HOME/venv/bin:$PATH\"";
  for (const auto& [name, value] : test.script.env) command += " " + shell_quote(name + "=" + value);
  return command + (test.python ? " python3 -c " : " bash -e -o pipefail -c ") +
         shell_quote(test.script.text);
}

// A temporary directory on the board, which is $HOME for all that runs there.
class SshSession {
 public:
  SshSession(std::string host, report::RunReport& report) : host_(std::move(host)), report_(report) {
    // Not in /tmp, which may be in a small board's memory.
    std::random_device random_device;
    directory_ = fmt::format("/var/tmp/t4p-{:08x}{:08x}", random_device(), random_device());
    if (send({"mkdir", "-m", "700", directory_, directory_ + "/test"}) != 0)
      throw Error(ExitCode::missing_host_requirement, host_ + " has no /var/tmp that can be written");
  }
  SshSession(const SshSession&) = delete;
  SshSession& operator=(const SshSession&) = delete;

  // Without a terminal, a command outlives its connection.
  ~SshSession() {
    clear_stop_signal();
    try {
      send_script(fmt::format("[ ! -e {0}/running ] || kill -KILL -- -\"$(cat {0}/running)\"\nrm -rf {0}",
                              directory_));
    } catch (...) {
      spdlog::warn("{} is left on {}", directory_, host_);
    }
  }

  void copy_wheels(const steps::Wheels& wheels) {
    run_step("copy", [&] {
      for (const auto& wheel : wheels) {
        if (send({"dd", "status=none", "bs=1M", "of=" + directory_ + "/" + wheel.filename().string()},
                 wheel) != 0)
          throw Error(ExitCode::missing_host_requirement, "cannot copy " + wheel.string() + " to " + host_,
                      "make room in its /var/tmp");
      }
    });
  }

  void run_command(const std::string& name, const std::string& command, const std::string& hint,
                   std::chrono::seconds timeout = {}) {
    // set -m gives it a process group of its own, whatever the SSH server does.
    const std::string script = fmt::format(
        "cd {} && export HOME=$PWD || exit 1\nset -m\n({}) </dev/null &\nset +m\necho $! >running\n"
        "wait $!\nstatus=$?\nrm running\nexit $((status == {} ? 1 : status))",
        directory_, command, ssh_failed);
    run_step(name, [&] {
      if (const int status = send_script(script, timeout); status != 0)
        throw Error(ExitCode::wheel_rejected,
                    fmt::format("on {}, {} ended with exit code {}", host_, name, status), hint);
    });
  }

 private:
  void run_step(const std::string& name, const std::function<void()>& work) {
    report::StepReport& status = report_.steps.emplace_back(
        report::StepReport{.id = "board/" + name, .status = "failed", .start = get_seconds_since(started_)});
    work();
    status.status = "ran";
    status.seconds = get_seconds_since(started_) - status.start;
    spdlog::info("{}: done in {}", status.id, format_duration(status.seconds));
  }

  int send(const Strings& words, const fs::path& input = "/dev/null",
           std::chrono::seconds timeout = {}) const {
    const int status = run({.argv = make_ssh_command(host_, words), .timeout = timeout, .input = input},
                           [](std::string_view output) { write_all(STDERR_FILENO, redact(output)); });
    if (status != ssh_failed) return status;
    throw Error(ExitCode::missing_host_requirement, "cannot reach " + host_,
                "`ssh " + shell_quote(host_) + "` has to log in with no question");
  }

  // As input, since the login shell may quote in another way.
  int send_script(const std::string& script, std::chrono::seconds timeout = {}) const {
    write_file(scratch_.path() / "script", script + "\n");
    return send({"bash", "-s"}, scratch_.path() / "script", timeout);
  }

  std::string host_;
  report::RunReport& report_;
  std::string directory_;
  TempDirectory scratch_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

std::string make_packages_hint(const config::Profile& profile, const config::Recipe* recipe) {
  Strings names;
  for (const auto& package : profile.run_packages) names.push_back(package.name);
  for (const auto& package : recipe != nullptr ? recipe->run_packages : std::vector<config::Package>{})
    names.push_back(package.name);
  return fmt::format("if a package is missing there: sudo {} {}", profile.install_command, join(names, " "));
}

}  // namespace

void test_on_real_board(const std::string& host, const config::Project& project, const steps::Wheels& wheels,
                        bool offline, report::RunReport& report) {
  const config::Recipe* recipe = project.recipes.empty() ? nullptr : &project.recipes.back();
  const auto tests = steps::list_tests(recipe != nullptr ? recipe->tests : std::vector<config::Test>{},
                                       wheels, wheels, project.profile.target.arch, TempDirectory().path());
  Strings install{steps::venv_command};
  if (recipe != nullptr && !recipe->pip_run_packages.empty()) {
    Strings lines;
    for (const auto& line : recipe->pip_run_packages) lines.push_back(shell_quote(line));
    // Not as an argument, where the board's other users could read its password.
    if (const auto& index = project.profile.pip_index; !index.empty())
      lines.push_back(shell_quote("--index-url=" + index));
    install.push_back("printf '%s\\n' " + join(lines, " ") + " >requirements.txt");
    install.push_back(steps::pip_install + (offline ? " --no-index" : "") +
                      " --only-binary=:all: -r requirements.txt");
  }
  install.push_back(steps::make_install_command(wheels));
  if (const std::string check = steps::make_requirements_check(wheels); !check.empty())
    install.push_back(check);

  report = {
      .profile = project.profile.name, .profile_file = project.profile.file, .started = get_timestamp()};
  const std::string hint = make_packages_hint(project.profile, recipe);
  SshSession session(host, report);
  session.copy_wheels(wheels);
  session.run_command("install", join(install, " && "), hint);
  for (size_t index = 0; index < tests.size(); ++index)
    session.run_command(fmt::format("test-{}", index + 1), make_test_command(tests[index]), hint,
                        tests[index].timeout);
  spdlog::info("{} test(s) passed on {}", tests.size(), host);
}

}  // namespace t4p::executor
