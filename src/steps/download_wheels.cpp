#include <fmt/core.h>

#include <algorithm>
#include "handlers.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/wheel/metadata.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

// Sets of constraints to try in turn: all previous versions, those that no requirement restricts, and none.
Strings list_constraint_files(const DownloadWheels& action, const StepContext& context) {
  Strings restricted_names;
  for (const auto& line : action.requirements) {
    if (line.find_first_of("<>=") != std::string::npos)
      restricted_names.push_back(python::normalize_name(line.substr(0, line.find_first_of("<>=!~[;( "))));
  }
  Strings files(3);
  for (const auto& pin : split(context.pinned_answer.empty() ? context.previous_answer : "", '\n')) {
    const std::string constraint = pin.substr(0, pin.find(' ')) + "\n";
    files[0] += constraint;
    if (!contains(restricted_names, pin.substr(0, pin.find('=')))) files[1] += constraint;
  }
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

void run_pip(const DownloadWheels& action, const StepContext& context, const fs::path& destination) {
  fetch::require_network(context.get_fetcher(), action.requirements.front());
  const fs::path inputs = context.scratch / "inputs";
  fs::create_directories(destination);
  write_file(inputs / "requirements.txt",
             context.pinned_answer.empty() ? join(action.requirements, "\n") : context.pinned_answer);
  Workspace workspace(*action.root, context,
                      {.mode = Workspace::Mode::inspect,
                       .binds = {{inputs, input_mount_point}, {destination, output_mount_point, true}},
                       .network = true});
  // Wheels only: to resolve a source package, pip would run its code with the network.
  const Strings argv = split(
      "python3 -m pip download --only-binary=:all: --no-cache-dir --progress-bar=off --dest=/.t4p/out "
      "--requirement=requirements.txt --constraint=constraints.txt",
      ' ');
  // Not as an argument, where other users could read its password.
  const Environment env =
      action.index.text.empty() ? Environment{} : Environment{{"PIP_INDEX_URL", action.index.text}};
  int exit_code = 0;
  for (const auto& constraints : list_constraint_files(action, context)) {
    if (exit_code != 0) context.log("retrying with fewer of the previously pinned versions\n");
    write_file(inputs / "constraints.txt", constraints);
    exit_code = workspace.run(argv, input_mount_point, env);
    if (exit_code == 0) break;
  }
  require_success(exit_code, "pip");
}

}  // namespace

StepResult execute_action(const DownloadWheels& action, const StepContext& context) {
  const fs::path wheels = context.staging.out() / artifacts_directory;
  if (!context.restore_pinned_checkpoint()) run_pip(action, context, wheels);
  Strings versions;
  Strings pins;
  for (const auto& file : list_directory(wheels)) {
    const auto metadata = wheel::read_metadata(file);
    versions.push_back(metadata.name + "==" + metadata.version);
    pins.push_back(fmt::format("{} --hash=sha256:{}", versions.back(), sha256_file(file)));
  }
  const std::string answer = join(pins, "\n");
  context.log("pinned:\n" + answer + "\n");
  return {
      .identity = sha256(answer), .note = join(versions, " "), .pin_answer = answer, .data = PipResult{pins}};
}

}  // namespace t4p::steps
