#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "t4p/config/node.hpp"
#include "t4p/executor/real_board.hpp"
#include "t4p/resolver/requirements_file.hpp"
#include "t4p/steps/board_commands.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/process.hpp"

namespace t4p::executor {
namespace {

// Those of the profile's CPU that compilers use.
Strings list_cpu_features(const Cpu& cpu) {
  const Strings ignored =
      config::read_yaml(get_share_directory() / "data/new/starters.yaml").at("ignored_features").texts();
  Strings features;
  for (const auto& line : split(cpu.cpuinfo, '\n')) {
    if (matches_any({"Features*:*", "flags*:*"}, line))
      features = split(line.substr(line.find(':') + 1), ' ');
  }
  std::erase_if(features, [&](const auto& name) { return contains(ignored, name); });
  return features;
}

std::string make_library_hint(const resolver::RequirementsFile& requirements) {
  const Strings& commands = requirements.install_commands;
  return !commands.empty() && commands.front().starts_with("sudo ")
             ? "; if a library is missing: " + commands.front()
             : "";
}

class Deployment {
 public:
  Deployment(std::string host, std::string environment)
      : host_(std::move(host)), environment_(std::move(environment)) {}

  // Calls a function of data/deploy.sh, and returns its output.
  std::string call(const std::string& function, const Strings& arguments, ExitCode failure_code,
                   const fs::path& data = {}) const {
    std::string script = fmt::format("set -- {} {}", function, shell_quote(environment_));
    for (const auto& argument : arguments) script += " " + shell_quote(argument);
    script += fmt::format("\ninstall_isolated() {{\n{}}}\n{}", steps::isolated_install_script,
                          read_file(get_share_directory() / "data/deploy.sh"));
    // The script travels as input, since the login shell may quote in another way. A NUL separates the data.
    const TempDirectory scratch;
    const fs::path input = scratch.path() / "input";
    const Fd stream = open_file(input, O_WRONLY | O_CREAT);
    write_all(stream.get(), script + '\0');
    if (!data.empty()) read_chunks(data, [&](std::string_view chunk) { write_all(stream.get(), chunk); });
    std::string output;
    const int exit_code = run(
        {.argv = make_ssh_command(host_, {"bash", "-c", R"(read -r -d "" s; eval "$s")"}), .input = input},
        [&](std::string_view chunk) { output += chunk; });
    if (exit_code != 0) throw_failure(exit_code, output, failure_code);
    return output;
  }

 private:
  [[noreturn]] void throw_failure(int exit_code, const std::string& output, ExitCode code) const {
    constexpr int ssh_failure = 255;
    constexpr size_t max_output_size = 2000;
    const std::string marker = "t4p: error: ";
    const size_t start =
        output.starts_with(marker) ? marker.size() : output.size() - std::min(output.size(), max_output_size);
    if (exit_code == ssh_failure)
      throw Error(ExitCode::missing_host_requirement, fmt::format("cannot reach {}: {}", host_, trim(output)),
                  "`ssh " + shell_quote(host_) + "` has to log in with no question");
    throw Error(code, fmt::format("on {}: {}", host_, trim(output.substr(start))),
                "the board's venv is as it was");
  }

  std::string host_;
  std::string environment_;
};

}  // namespace

void deploy_wheelhouse(const std::string& host, const config::Profile& profile, const fs::path& directory,
                       const std::string& environment) {
  const auto requirements = resolver::RequirementsFile::read(directory);
  if (!requirements)
    throw Error(ExitCode::bad_input, directory.string() + " has no complete wheelhouse",
                "make one with `t4p build -r FILE`");
  steps::Wheels imported;
  for (const auto& [name, hash] : requirements->wheel_hashes) {
    if (!fs::is_regular_file(directory / name) || sha256_file(directory / name) != hash)
      throw Error(ExitCode::bad_input, "this wheel is missing, or is not the one that was tested",
                  "build again", {directory / name});
    imported.push_back(directory / name);
  }
  const Deployment deployment(host, environment);
  const Target& target = profile.target;
  const std::string present = deployment.call(
      "prepare",
      {target.python, target.multiarch, profile.system.suite, join(list_cpu_features(target.cpu), " ")},
      ExitCode::bad_input);
  size_t copied_count = 0;
  for (const auto& [name, hash] : requirements->wheel_hashes) {
    if (present.contains(fmt::format("{}  {}\n", hash, name))) continue;
    spdlog::info("copying {}", name);
    deployment.call("receive", {name}, ExitCode::missing_host_requirement, directory / name);
    ++copied_count;
  }
  const std::string list_name = resolver::RequirementsFile::name;
  deployment.call("receive", {list_name}, ExitCode::missing_host_requirement, directory / list_name);
  spdlog::info("installing on {}", host);
  deployment.call("install",
                  {steps::make_import_test(imported, target.arch, TempDirectory().path()).script.text,
                   make_library_hint(*requirements)},
                  ExitCode::wheel_rejected);
  fmt::print("{}:{} has {} package(s); {} wheel(s) were copied\n", host, environment, imported.size(),
             copied_count);
}

}  // namespace t4p::executor
