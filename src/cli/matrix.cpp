#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "child_process.hpp"
#include "session.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/util/cancellation.hpp"
#include "wheelhouse.hpp"

namespace t4p::cli {

// Each in a process of its own: swap and the relay have to come before the namespaces.
int run_for_each_profile(const BuildOptions& options, BuildCommand command) {
  if (!options.project.lock_file.empty())
    throw Error(ExitCode::bad_input, "--lock-file goes with one profile",
                "each of several has <profile>.lock");
  std::vector<BuildOptions> builds;
  for (const auto& profile : options.profiles) {
    builds.emplace_back(options).project.profile = profile;
    if (is_wheelhouse(options.project)) {
      config::load_profile(profile, parse_settings(options.project));
    } else {
      const BuildSession validated(builds.back().project);
    }
  }
  const TempDirectory outputs;
  nlohmann::json reports = nlohmann::json::array();
  int highest_code = 0;
  for (auto build = builds.begin(); build != builds.end() && !stop_requested(); ++build) {
    spdlog::info("== {}", build->project.profile);
    const Fd output = open_file(outputs.path() / "json", O_WRONLY | O_CREAT | O_TRUNC);
    const int code = run_in_child_process([&] {
      if (options.json) dup2(output.get(), STDOUT_FILENO);
      return static_cast<int>(command(*build));
    });
    highest_code = std::max(highest_code, code);
    auto report = nlohmann::json::parse(read_file(outputs.path() / "json"), nullptr, false);
    reports.emplace_back(
        report.is_object() ? report : nlohmann::json{{"profile", build->project.profile}})["exit"] = code;
  }
  if (options.json) print_json({{"profiles", reports}});
  if (highest_code < 128) throw_if_stopped();
  return highest_code;
}

}  // namespace t4p::cli
