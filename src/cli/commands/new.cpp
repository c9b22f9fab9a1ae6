#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "../display.hpp"
#include "../session.hpp"
#include "../wheelhouse_pass.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/rootfs/apt_index.hpp"
#include "t4p/scaffold/scaffold.hpp"

namespace t4p::cli {
namespace {

using SourceKind = config::Source::Kind;

fs::path get_new_file_path(const fs::path& directory, const std::string& name) {
  if (!matches_any({"[A-Za-z0-9]*"}, name) || matches_any({"*[!A-Za-z0-9._+-]*"}, name))
    throw Error(ExitCode::bad_input, "'" + name + "' is not a valid name",
                "give one of letters, digits and . _ + -");
  fs::path file = directory / (name + ".yaml");
  if (fs::exists(fs::symlink_status(file)))
    throw Error(ExitCode::bad_input, file.string() + " exists already",
                "give another name, or remove that file");
  return file;
}

// It stays also if it is not valid, for the user to fix.
void write_new_file(const fs::path& file, const std::string& text, const std::string& next_command) {
  fs::create_directories(file.parent_path());
  write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL).get(), text);
  if (const auto errors = config::check_files({file}); !errors.empty()) throw Error(errors.front());
  fmt::print(stderr, "{}\nNext: {}\n", text, next_command);
  fmt::print("{}\n", file.string());
}

// Without what ssh and the login scripts print around it.
std::string query_board_report(const std::string& host) {
  std::string output;
  run({.argv = make_ssh_command(host, {"sh"}), .input = scaffold::get_board_script()},
      [&](std::string_view chunk) { output += chunk; });
  const size_t start = output.find("t4p_board_report:");
  const size_t end = output.find("# end of the report", start);
  if (end != std::string::npos) return output.substr(start, end - start);
  throw Error(ExitCode::missing_host_requirement, fmt::format("{} gave no report: {}", host, trim(output)),
              "`ssh " + shell_quote(host) + "` has to log in with no question; or use --from-report");
}

// A location in the file that `work` gets would mean nothing to the user.
template <typename Work>
auto with_scratch_file(const std::string& text, const Work& work) {
  const TempDirectory scratch;
  const fs::path file = scratch.path() / "scratch.yaml";
  write_file(file, text);
  try {
    return work(file);
  } catch (Error& error) {
    if (error.location.file == file) error.location = {};
    throw;
  }
}

// Through the store, where the first build will find the download. Pins `source` to what was fetched.
scaffold::ProjectMetadata fetch_and_read(const fs::path& recipe, config::Source& source,
                                         ProjectOptions options,
                                         const scaffold::PackageFilter& is_available) {
  options.recipes = {recipe};
  options.run.saves_report = false;
  // Today's release. Not so for Debian, whose index other builds depend on.
  options.run.refresh = source.kind == SourceKind::pypi && !options.run.offline;
  BuildSession session(options, planner::plan_sources);
  const ProgressDisplayGuard display(session.runner.state().report);
  session.runner.run();
  const steps::Checkpoint& fetched = session.runner.state().checkpoints.back().value();
  auto metadata =
      scaffold::read_project_metadata(fetched.directory.layer() / steps::source_mount_point.relative_path(),
                                      session.project.profile.target, is_available);
  if (source.kind == SourceKind::pypi) source.sha256 = fetched.result.pin_answer;
  if (source.kind == SourceKind::pypi && !metadata.version.empty())
    source.origin = python::parse_requirement(source.origin).name;
  source.suite = session.project.recipes.back().sources.front().suite;
  return metadata;
}

// Without a profile that has an index, any package may exist.
scaffold::PackageFilter make_package_filter(const ProjectOptions& options) {
  const fs::path index = options.profile.empty() ? fs::path() : fetch_indexes(options).binaries;
  return [names = rootfs::read_package_names(index)](const std::string& name) {
    return names.empty() || names.contains(name);
  };
}

void write_amendment(const NewRecipeOptions& options) {
  const std::string name = python::normalize_name(options.package);
  const store::Store store = open_store();
  for (const auto& report : load_profile_reports(store, options.project.profile)) {
    if (report.wheelhouse.empty()) continue;
    for (const auto& package : resolver::load_resolution(store, report.wheelhouse).packages) {
      if (package.name != name || package.origin == "recipe") continue;
      return write_new_file(get_new_file_path("recipes", name),
                            scaffold::generate_amendment(name, package.system_packages, package.notes),
                            "edit it, and repeat the build");
    }
  }
  throw Error(ExitCode::bad_input,
              "the latest build from requirements has no package '" + name + "' without a recipe",
              "name one of its summary");
}

}  // namespace

ExitCode run_new_profile_command(const NewProfileOptions& options) {
  const std::string& name = options.name;
  const fs::path file = get_new_file_path("profiles", name);
  write_new_file(file,
                 options.host.empty()
                     ? scaffold::generate_profile(options.report)
                     : with_scratch_file(query_board_report(options.host), scaffold::generate_profile),
                 "t4p build numpy --profile " + name);
  return ExitCode::ok;
}

ExitCode run_new_script_command(const NewScriptOptions&) {
  fmt::print("{}", read_file(scaffold::get_board_script()));
  return ExitCode::ok;
}

ExitCode run_new_recipe_command(const NewRecipeOptions& options) {
  if (!options.package.empty()) {
    write_amendment(options);
    return ExitCode::ok;
  }
  ProjectOptions project = options.project;
  if (options.project.profile.empty()) project.profile = get_share_directory() / "data/new/any-board.yaml";
  if (!options.name.empty()) get_new_file_path("recipes", options.name);
  const scaffold::PackageFilter is_available = make_package_filter(options.project);
  config::Source source = options.source;
  std::string name = source.origin.substr(0, source.origin.find_first_of("<>=!~"));
  scaffold::ProjectMetadata metadata;
  if (source.kind == SourceKind::path) {
    if (!fs::is_directory(source.origin))
      throw Error(ExitCode::bad_input, "there is no directory " + source.origin);
    const fs::path directory = fs::canonical(source.origin);
    metadata = scaffold::read_project_metadata(
        directory, config::load_named(project.profile, {}, parse_settings(project)).profile.target,
        is_available);
    source.origin = fs::relative(directory, fs::current_path() / "recipes");
    name = directory.filename();
  } else {
    metadata = with_scratch_file(scaffold::generate_recipe(source, {}), [&](const fs::path& recipe) {
      return fetch_and_read(recipe, source, project, is_available);
    });
  }
  if (metadata.name.empty()) metadata.name = name;
  if (!options.name.empty()) metadata.name = options.name;
  write_new_file(
      get_new_file_path("recipes", metadata.name), scaffold::generate_recipe(source, metadata),
      fmt::format("t4p build {} --profile {}", metadata.name,
                  options.project.profile.empty() ? "PROFILE" : shell_quote(options.project.profile)));
  return ExitCode::ok;
}

}  // namespace t4p::cli
