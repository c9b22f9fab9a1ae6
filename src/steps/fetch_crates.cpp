// Makes a Rust project's crates available without a network. It compiles nothing, and runs none of the
// project's code.

#include <fmt/core.h>

#include <algorithm>

#include "cargo_project.hpp"
#include "handlers.hpp"
#include "t4p/toolchain/launcher.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

const fs::path debian_crates = "/usr/share/cargo/registry";
const fs::path vendor_directory = "/build/crates";
const std::string vendor_source = "vendored-sources";  // As `cargo vendor` names it.

// A fault of one workspace, which the build may not use.
struct WorkspaceError : Error {
  WorkspaceError(const std::string& message, const std::string& remedy = {})
      : Error(ExitCode::step_failed, message, remedy) {}
};

class CrateFetcher {
 public:
  CrateFetcher(const FetchCrates& action, const StepContext& context) : action_(action), context_(context) {}

  // Debian has one version of most crates, and not the one that the project has locked.
  void use_debian_crates(const CargoWorkspace& project) {
    const CargoSources sources{{"crates-io", {{"replace-with", "debian"}}},
                               {"debian", {{"directory", debian_crates}}}};
    sources_.insert_range(sources);
    const TempDirectory files(context_.scratch);
    write_file(files.path() / "config.toml", format_cargo_configuration(sources, {}, true));
    Workspace workspace(
        action_.root, context_,
        {.upper = context_.staging.layer(), .binds = {{files.path(), output_mount_point, true}}});
    require_success(workspace.run({"rm", "-f", project.directory / "Cargo.lock"}, "/"), "rm");
    if (run_cargo(workspace, project, {"generate-lockfile"}) != 0)
      throw WorkspaceError("Debian's crates do not satisfy " + (project.directory / "Cargo.toml").string(),
                           "add librust-NAME-dev to `packages.build`; or remove all such packages, and t4p "
                           "takes the crates of Cargo.lock");
  }

  void vendor_locked_crates(CargoWorkspace project) {
    const std::string mirror = project.get_default_source();
    if (mirror == "crates-io" && !action_.index->text.empty()) {
      project.sources["crates-io"]["replace-with"] = "t4p-index";
      project.sources["t4p-index"]["registry"] =
          "sparse+" + action_.index->text + (action_.index->text.ends_with('/') ? "" : "/");
    }
    const bool offline = context_.offline || !project.has_lock_file;
    const TempDirectory files(context_.scratch);
    write_file(files.path() / "config.toml",
               format_cargo_configuration(project.sources, project.registries, offline));
    // Its changes are discarded. An sdist's lock file may name workspace members that the sdist omits, so
    // `--locked` is too strict.
    Workspace workspace(
        action_.root, context_,
        {.env = {{"CARGO_HOME", "/.t4p/downloads"}},
         .binds = {{context_.store.ensure_directory("downloads/cargo-" + context_.recipe_scope),
                    "/.t4p/downloads", true},
                   {files.path(), output_mount_point, true}},
         .network = !offline});
    const auto locked = read_locked_crates(workspace.get_mount_point(), project.directory);
    const int exit_code =
        run_cargo(workspace, project,
                  {"vendor", "--versioned-dirs", "--respect-source-config", output_mount_point / "crates"});
    const bool is_pinned =
        std::ranges::includes(locked, read_locked_crates(workspace.get_mount_point(), project.directory));
    if (!project.has_lock_file && (exit_code != 0 || !is_pinned))
      throw WorkspaceError(project.directory.string() + " has no Cargo.lock, so its crates are not pinned",
                           "run `cargo generate-lockfile` there. If git ignores the file, list it under the "
                           "source's `include`");
    if (exit_code != 0) throw_vendor_error(project);
    if (!is_pinned)
      throw WorkspaceError(
          (project.directory / "Cargo.lock").string() + " is out of date, so some crates are not pinned",
          "run `cargo fetch` there, and keep the changed file");

    for (const auto& crate : list_directory(files.path() / "crates")) {
      const fs::path destination =
          toolchain::prefix_path(context_.staging.layer(), vendor_directory) / crate.filename();
      fs::create_directories(destination.parent_path());
      if (!fs::exists(destination)) fs::rename(crate, destination);
    }
    sources_.merge(read_cargo_sources(files.path() / "stdout"));
    if (!sources_.contains(vendor_source)) return;
    sources_[vendor_source]["directory"] = vendor_directory;
    // The project's own configuration takes precedence, and still leads to its mirror.
    if (mirror != "crates-io") sources_[mirror] = project.sources[mirror];
    sources_[mirror]["replace-with"] = vendor_source;
  }

  void write_configuration() const {
    write_file(context_.staging.layer() / "root/.cargo/config.toml",
               format_cargo_configuration(sources_, {}, true));
  }

 private:
  // In "/", because cargo reads the configuration of its working directory, which can name programs to run.
  int run_cargo(Workspace& workspace, const CargoWorkspace& project, const Strings& arguments) {
    Strings argv{"bash", "-c", R"(exec cargo --config /.t4p/out/config.toml "$@" >/.t4p/out/stdout)", "bash"};
    append(argv, arguments);
    append(argv, {"--manifest-path", project.directory / "Cargo.toml"});
    output_.clear();
    const int exit_code = workspace.run(argv, "/", {}, [&](std::string_view chunk) { output_ += chunk; });
    if (exit_code == 127)
      throw Error(ExitCode::step_failed, "the source has a Cargo.toml, and the build root has no cargo",
                  "add cargo to `packages.build`, or name an official release under the recipe's `rust`");
    return exit_code;
  }

  // A failed download ends the step, since a result without those crates would be stored.
  [[noreturn]] void throw_vendor_error(const CargoWorkspace& project) const {
    if (output_.contains("offline")) fetch::require_network(context_.get_fetcher(), "a crate of Cargo.lock");
    const std::string message =
        "cargo cannot fetch the crates of " + (project.directory / "Cargo.lock").string();
    if (matches_any({"*no matching package*", "*failed to select a version*"}, output_))
      throw WorkspaceError(message,
                           "check that the registry has that crate and version; the profile's `crates_index` "
                           "replaces crates.io");
    if (matches_any({"*failed to parse manifest*", "*failed to load manifest*", "*failed to parse lock file*",
                     "*failed to read `*"},
                    output_))
      throw WorkspaceError(message);
    throw Error(ExitCode::step_failed, message);
  }

  const FetchCrates& action_;
  const StepContext& context_;
  CargoSources sources_;
  std::string output_;
};

}  // namespace

StepResult execute_action(const FetchCrates& action, const StepContext& context) {
  std::vector<CargoWorkspace> projects;
  bool has_debian_crates = false;
  {
    const sandbox::Overlay root = mount_layers(list_layers(action.root), context);
    projects = find_cargo_workspaces(root.path(), source_mount_point);
    has_debian_crates = !list_directory(resolve_in_root(root.path(), debian_crates).value_or("")).empty();
  }
  if (projects.empty()) return {.note = "the source has no Cargo.toml", .skipped = true};

  CrateFetcher fetcher(action, context);
  Strings notes;
  std::vector<WorkspaceError> errors;
  for (const auto& project : projects) {
    try {
      if (project.vendors_its_crates()) {
        notes.emplace_back("the project's own crates");
      } else if (has_debian_crates) {
        fetcher.use_debian_crates(project);
        notes.emplace_back("Debian's crates");
      } else {
        fetcher.vendor_locked_crates(project);
      }
    } catch (const WorkspaceError& error) {
      // Which of several workspaces the build uses is unknown. cargo refuses this one before it compiles.
      errors.push_back(error);
      notes.push_back(std::string("omitted: ") + error.what());
    }
  }
  if (errors.size() == projects.size()) throw Error(errors.front());
  fetcher.write_configuration();
  const size_t crate_count =
      list_directory(toolchain::prefix_path(context.staging.layer(), vendor_directory)).size();
  if (crate_count > 0 || notes.empty())
    notes.push_back(fmt::format("{} crate(s) from Cargo.lock", crate_count));
  return {.note = join(sorted_unique(notes), "; ")};
}

}  // namespace t4p::steps
