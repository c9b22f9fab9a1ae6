#include <fmt/core.h>

#include "handlers.hpp"
#include "package_manager.hpp"
#include "t4p/rootfs/import.hpp"
#include "t4p/util/hash.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

std::vector<rootfs::ArchiveFile> list_package_files(const fs::path& directory) {
  StringMap hashes;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    if (matches_any({"*.deb", "*.rpm", "*.pkg.tar*"}, name) && !name.ends_with(".sig"))
      hashes[name] = sha256_file(entry.path());
  }
  std::vector<rootfs::ArchiveFile> files;
  files.reserve(hashes.size());
  for (const auto& [name, hash] : hashes) files.push_back({name, hash});
  return files;
}

class ScriptedManager : public PackageManager {
 public:
  ScriptedManager(const PackageManagerConfig& config, const Root& root, const StepContext& context)
      : config_(config), root_(root), context_(context) {}

  // Optional names are guesses at Debian's.
  Packages select_packages(Packages packages) override {
    std::erase_if(packages, [](const auto& package) { return package.name.starts_with('?'); });
    return packages;
  }

  std::vector<rootfs::ArchiveFile> download(const Packages& packages) override {
    missing_names_ = query("missing", sorted_unique(list_package_names(packages)));
    if (missing_names_.empty()) return {};
    if (config_.is_host_root) {
      throw Error(ExitCode::missing_host_requirement,
                  "the host lacks these packages: " + join(missing_names_, " "),
                  "t4p installs nothing on the host; have them installed, or take the root from a tarball or "
                  "an image");
    }
    fetch::require_network(context_.get_fetcher(), "the package " + missing_names_.front());
    write_repositories();
    run_script("fetch");
    auto files = list_package_files(download_directory_);
    for (const auto& file : files) require_locked(file);
    // dnf copies nothing from a repository that is in the root itself. The names then identify the layer.
    if (files.empty()) {
      for (const auto& name : missing_names_) files.push_back({name, sha256(name)});
    }
    return files;
  }

  void install() override { run_script("install"); }

  rootfs::Ownership read_ownership(const fs::path& mounted_root) override {
    if (config_.name == "apt")
      return {rootfs::read_file_owners(mounted_root), rootfs::read_installed_packages(mounted_root)};
    rootfs::Ownership ownership;
    for (const auto& line : query("owners", {})) {
      const auto words = split(line, ' ');
      if (words.size() != 3) continue;
      ownership.packages[rootfs::to_merged_usr_path(words[2])] = words[0];
      ownership.versions[words[0]] = words[1];
    }
    return ownership;
  }

 private:
  Strings make_command(const std::string& verb, const Strings& names) const {
    Strings argv{"bash", "/.t4p/data/managers/" + config_.script, verb};
    append(argv, names);
    return argv;
  }

  // Returns the lines of the script's standard output.
  Strings query(const std::string& verb, const Strings& names) const {
    const TempDirectory directory(context_.scratch);
    Strings argv{"bash", "-c", R"(exec "$@" >answer)", "bash"};
    append(argv, make_command(verb, names));
    if (Workspace(root_, context_,
                  {.mode = Workspace::Mode::inspect, .binds = {{directory.path(), input_mount_point, true}}})
            .run(argv, input_mount_point) != 0) {
      throw Error(ExitCode::bad_input, config_.name + " does not run in this root",
                  "name the root's own package manager with `manager`", {*config_.profile_file});
    }
    return split(read_file(directory.path() / "answer"), '\n');
  }

  void run_script(const std::string& verb) const {
    Workspace workspace(root_, context_,
                        {.mode = Workspace::Mode::install,
                         .upper = context_.staging.layer(),
                         .binds = {{download_directory_, input_mount_point, true}},
                         .network = verb == "fetch"});
    require_success(
        workspace.run(make_command(verb, missing_names_), input_mount_point, {{"MANAGER", config_.name}}),
        config_.name);
  }

  void write_repositories() const {
    std::string lines;
    for (const auto& [name, url, suite, components, key] : config_.repositories) {
      lines += fmt::format("{} {} {} {}\n", name, url.text, suite, join(components, " "));
      if (key)
        rootfs::export_pinned_keys(get_archive_key(*key), download_directory_ / (name + ".asc"),
                                   context_.scratch, context_.get_fetcher());
    }
    write_file(download_directory_ / "repositories", lines);
  }

  void require_locked(const rootfs::ArchiveFile& file) const {
    const auto& hashes = config_.locked_files;
    if (!hashes || (hashes->contains(file.name) && hashes->at(file.name) == file.sha256)) return;
    throw Error(ExitCode::bad_input,
                fmt::format("{} would install {}, which the lock file does not pin", config_.name, file.name),
                "name a repository that stays as it was, or run `t4p lock --refresh`");
  }

  const PackageManagerConfig& config_;
  const Root& root_;
  const StepContext& context_;
  fs::path download_directory_ = context_.scratch / "packages";
  Strings missing_names_;
};

}  // namespace

std::unique_ptr<PackageManager> make_scripted_manager(const PackageManagerConfig& config, const Root& root,
                                                      const StepContext& context) {
  return std::make_unique<ScriptedManager>(config, root, context);
}

}  // namespace t4p::steps
