#include <fmt/core.h>

#include "../commands.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/executor/real_board.hpp"
#include "t4p/resolver/requirements_file.hpp"

namespace t4p::cli {
namespace {

std::string find_only_wheelhouse(const fs::path& output_directory) {
  Strings names;
  for (const auto& directory : list_directory(output_directory)) {
    if (resolver::RequirementsFile::read(directory)) names.push_back(directory.filename());
  }
  if (names.size() == 1) return names.front();
  throw Error(
      ExitCode::bad_input, fmt::format("{} has {} wheelhouses", output_directory.string(), names.size()),
      names.empty() ? "make one with `t4p build -r FILE`" : "choose with --profile: " + join(names, ", "));
}

}  // namespace

ExitCode run_deploy_command(const DeployOptions& options) {
  const config::Profile profile = config::load_profile(
      options.profile.empty() ? find_only_wheelhouse(options.output_directory) : options.profile, {});
  executor::deploy_wheelhouse(options.host, profile, options.output_directory / profile.name,
                              options.environment);
  return ExitCode::ok;
}

}  // namespace t4p::cli
