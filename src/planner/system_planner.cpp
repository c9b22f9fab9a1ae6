#include "system_planner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "t4p/config/loader.hpp"
#include "t4p/rootfs/apt_index.hpp"
#include "t4p/rootfs/host_root.hpp"
#include "t4p/toolchain/provider.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/url.hpp"

namespace t4p::planner {
namespace {

using steps::make_host_program_input;
using steps::make_shipped_input;
using RootKind = config::ImportedRoot::Kind;

steps::Packages sort_and_deduplicate(steps::Packages packages) {
  std::ranges::stable_sort(packages, {}, &config::Package::name);
  packages.erase(std::ranges::unique(packages, {}, &config::Package::name).begin(), packages.end());
  return packages;
}

steps::SigningKey make_signing_key(const config::ArchiveKey& key) {
  return {make_file_or_download(key.file, key.download), key.fingerprints};
}

std::vector<steps::Repository> make_repositories(const std::vector<config::Repository>& repositories) {
  std::vector<steps::Repository> inputs;
  inputs.reserve(repositories.size());
  for (const auto& [name, url, suite, components, key] : repositories)
    inputs.push_back({name, {url}, suite, components, key.transform(make_signing_key)});
  return inputs;
}

// For a pin's request, with the trusted keys.
std::string describe_repositories(const std::vector<config::Repository>& repositories) {
  std::string text;
  for (const auto& [name, url, suite, components, key] : repositories)
    text += fmt::format(" {} {} {} {}", get_public_url(url), suite, join(components, " "),
                        key ? join(key->fingerprints, " ") : "");
  return text;
}

std::string format_locked_entries(const store::LockFile& lock_file, const std::string& name) {
  return rootfs::format_entries(lock_file.require(lock_file.archives, name).packages);
}

}  // namespace

Target get_emulated_target(Target target) {
  target.cpu.llvm_model.clear();
  target.cpu.llvm_features.clear();
  target.page_size = 0;
  target.gpus.clear();
  target.required_features.clear();
  return target;
}

steps::ExternalInputs list_root_tools(const Target& target, const std::string& host_machine) {
  steps::ExternalInputs tools{make_shipped_input("libexec"),
                              make_shipped_input("data/root"),
                              make_shipped_input("data/native_tools.yaml"),
                              {"t4p's version", "version", [] { return T4P_VERSION; }}};
  if (target.arch.name != host_machine || !target.cpu.qemu_model.empty())
    tools.push_back(make_host_program_input("qemu-" + target.arch.qemu + "-static"));
  return tools;
}

SystemPlanner::SystemPlanner(const config::Profile& target_profile, const PlanOptions& plan_options)
    : profile(target_profile), options(plan_options) {
  board_root = {.target = get_emulated_target(profile.target),
                .path = profile.imported ? profile.imported->path : Strings{},
                .tools = list_root_tools(profile.target, options.host_machine)};
  if (!options.lock_file) return;
  for (const auto& [name, archive] : options.lock_file->archives) {
    if (!std::ranges::all_of(archive.packages, rootfs::is_valid_entry))
      options.lock_file->throw_invalid("a package of '" + name +
                                       "' has no name or no SHA-256, or a field that t4p does not write");
  }
}

steps::PackageIndex SystemPlanner::get_index(const std::string& id, const config::DebianArchive& archive,
                                             bool for_sources) {
  if (indexes_.contains(id)) return indexes_.at(id);
  // Raspbian and Debian have the same suites and architectures, but other components.
  std::string name = fmt::format("{} {} {}", archive.suite, for_sources ? "source" : archive.architecture,
                                 join(archive.components, " "));
  rootfs::Mirrors mirrors{archive.suite, archive.mirror, archive.archive_mirror, {}, options.snapshot};
  for (const auto& repository : archive.repositories) {
    name += " +" + repository.name;
    mirrors.repositories.push_back(repository.url);
  }
  steps::FetchIndex action{archive.suite,
                           for_sources ? options.host_architecture : archive.architecture,
                           archive.components,
                           {archive.mirror},
                           {archive.archive_mirror},
                           make_repositories(archive.repositories),
                           make_signing_key(archive.key),
                           for_sources};
  Step step{.id = id, .locked = options.lock_file.has_value()};
  if (options.lock_file) {
    action.locked_entries = format_locked_entries(*options.lock_file, name);
    if (mirrors.snapshot.empty()) mirrors.snapshot = options.lock_file->archives.at(name).snapshot;
    step.summary = "take the index of " + name + " from the lock file";
  } else {
    step.summary = fmt::format("fetch and verify the index of {} {} from {}", archive.suite,
                               for_sources ? "sources" : archive.architecture,
                               archive.mirror.empty() ? "the default Debian mirror" : archive.mirror);
    for (const auto& url : mirrors.repositories) step.summary += " and " + url;
    // With the trusted keys, since an index has to be verified again under other ones.
    step.pin = {PinRequest::Kind::index,
                fmt::format("index {} {} {}", name, get_public_url(archive.mirror),
                            join(archive.key.fingerprints, " ")) +
                    describe_repositories(archive.repositories),
                name};
  }
  step.action = std::move(action);
  return indexes_[id] = {builder.add(std::move(step)), {mirrors}};
}

steps::PackageIndex SystemPlanner::get_target_index() {
  return get_index("system/index", profile.system, false);
}

steps::PackageIndex SystemPlanner::get_source_index(const std::string& suite) {
  const std::string id = "system/sources-" + suite;
  return indexes_.contains(id) ? indexes_.at(id)
                               : get_index(id, config::get_debian_archive(profile, suite), true);
}

steps::PackageIndex SystemPlanner::get_host_index() {
  config::DebianArchive archive = profile.debian;
  archive.architecture = options.host_architecture;
  return get_index("system/host-index", archive, false);
}

steps::PackageIndex SystemPlanner::get_compiler_index() {
  if (profile.compiler_suite == profile.debian.suite) return get_host_index();
  config::DebianArchive archive = config::get_debian_archive(profile, profile.compiler_suite);
  archive.architecture = options.host_architecture;
  return get_index("system/compiler-index", archive, false);
}

steps::PackageManagerConfig SystemPlanner::get_package_manager() {
  steps::PackageManagerConfig manager{.name = profile.manager};
  if (!profile.imported) {
    manager.index = get_target_index();
    return manager;
  }
  manager.script = profile.manager_script;
  manager.is_host_root = profile.imported->kind == RootKind::host;
  manager.profile_file = {profile.file};
  manager.repositories = make_repositories(profile.imported->repositories);
  return manager;
}

Dependency SystemPlanner::add_native_tools() {
  return builder.add({"system/native-tools", "unpack the native compilers and build tools",
                      steps::UnpackNativeTools{
                          get_host_index(),
                          profile.target.multiarch,
                          profile.debian.architecture,
                          profile.target.python,
                          {make_shipped_input("data/native_tools.yaml"), make_host_program_input("patchelf")},
                          {profile.target.arch}}});
}

Dependency SystemPlanner::add_host_packages(Step step, steps::Packages packages) {
  step.summary = "unpack programs that run natively, beside the target's";
  step.action = steps::UnpackHostPackages{get_host_index(),
                                          sort_and_deduplicate(std::move(packages)),
                                          {make_shipped_input("data/native_tools.yaml")}};
  return builder.add(std::move(step));
}

Root SystemPlanner::add_packages(Step step, Root root, steps::Packages packages,
                                 const Dependencies& required_by) {
  steps::InstallPackages action{get_package_manager(),
                                root.system,
                                sort_and_deduplicate(std::move(packages)),
                                required_by,
                                {make_shipped_input("data/root/install-packages.sh")},
                                {root}};
  action.root.value.toolchain.reset();  // So that the two can be made in parallel.
  for (auto& dependency : action.required_by) dependency.output = steps::required_packages_output;
  std::string summary = "install packages";
  if (action.manager.is_host_root) {
    summary = "check that the host has these packages";
  } else if (profile.imported) {
    summary = "install with " + profile.manager + " the packages that the root lacks";
    action.tools.push_back(make_shipped_input("data/root/managers/" + profile.manager_script));
    step.locked = options.lock_file.has_value();
    if (options.lock_file) action.manager.locked_files = options.lock_file->files;
    const std::string request =
        "packages " + profile.manager + describe_repositories(profile.imported->repositories);
    if (!options.lock_file) step.pin = {PinRequest::Kind::packages, request};
  }
  if (step.summary.empty()) step.summary = summary;
  step.action = std::move(action);
  root.system.push_back(builder.add(std::move(step)));
  return root;
}

Dependencies SystemPlanner::add_pip(Step step, Strings requirements) {
  if (requirements.empty()) return {};
  const std::string platform = fmt::format(
      "{} {} {} {} {}", profile.target.arch.name, profile.system.architecture, profile.system.suite,
      profile.target.python,
      !profile.imported ? ""
                        : profile.imported->image + profile.imported->file.filename().string() +
                              get_public_url(profile.imported->download.value_or(config::Download{}).url));
  requirements = sorted_unique(std::move(requirements));
  const std::string name = join(requirements, ", ");
  step.summary = "fetch wheels with pip, and pin them by their hashes";
  step.action = steps::DownloadWheels{requirements, {profile.pip_index}, platform, {board_root}};
  step.pin = {PinRequest::Kind::pip,
              fmt::format("pip {} {} {}", name, platform, get_public_url(profile.pip_index)), name};
  step.pin->fallback_text =
      fmt::format("latest {} {} {}", step.id, platform, get_public_url(profile.pip_index));
  step.locked = options.lock_file.has_value();
  if (options.lock_file)
    step.pin->locked_answer = join(options.lock_file->require(options.lock_file->pip, name), "\n");
  return {builder.add(std::move(step))};
}

Dependency SystemPlanner::add_test(Step step, steps::TestWheels action) {
  const std::string& cpu = action.root.target.cpu.name;
  if (step.summary.empty())
    step.summary =
        "install in a clean root and run on " + (cpu == "host" ? "the host" : "the emulated " + cpu);
  action.install_command = profile.install_command;
  action.root.target.page_size = profile.target.page_size;
  for (const auto& package : profile.run_packages) action.base_packages.push_back(package.name);
  step.action = std::move(action);
  return builder.add(std::move(step));
}

Dependency SystemPlanner::add_bootstrap() {
  return builder.add(
      {"system/bootstrap",
       fmt::format("make a {} {} root with mmdebstrap", profile.system.suite, profile.system.architecture),
       steps::Bootstrap{get_target_index(),
                        make_packages({"?essential", "apt", "mawk"}),
                        profile.target.arch.name,
                        {make_shipped_input("data/root/install-packages.sh")},
                        {board_root},
                        {profile.file}}});
}

Dependency SystemPlanner::add_import(const config::ImportedRoot& imported) {
  Step step{.id = "system/root"};
  steps::ImportRoot action{.suite = profile.system.suite,
                           .arch = profile.target.arch.name,
                           .qemu_model = profile.target.cpu.qemu_model,
                           .root = {board_root},
                           .profile_file = {profile.file}};
  action.root.value.native_tools.reset();
  if (imported.kind == RootKind::image) {
    step.summary = "pull and unpack the image " + imported.image;
    action.origin = steps::ImageOrigin{imported.image};
    step.pin = {PinRequest::Kind::image, fmt::format("image {} {}", imported.image, action.arch),
                imported.image};
    step.locked = options.lock_file.has_value();
    if (imported.image.contains('@')) step.pin.reset();
    if (step.pin && options.lock_file) {
      step.pin->locked_answer = options.lock_file->require(options.lock_file->images, imported.image);
      step.summary += "@" + step.pin->locked_answer;
    }
  } else if (imported.kind == RootKind::tarball) {
    step.summary =
        "unpack the tarball " + (imported.download ? imported.download->url : imported.file.string());
    action.origin = steps::TarballOrigin{make_file_or_download(imported.file, imported.download)};
  } else {
    step.summary = "take the root from the host, which stays as it is";
    Strings directories = rootfs::host_system_directories;
    for (const auto& directory : imported.directories)
      directories.push_back((fs::path(directory) / "").parent_path());
    append(directories,
           rootfs::find_build_tool_prefixes(
               directories, split(join(imported.path, ":") + ":" + rootfs::default_search_path, ':')));
    const steps::ExternalInput listing{"the host's file listing", "host root",
                                       [directories] { return rootfs::hash_host_root(directories); }};
    directories.push_back(imported.database);
    action.origin = steps::HostOrigin{directories, imported.directories, listing};
  }
  step.action = std::move(action);
  return builder.add(std::move(step));
}

void SystemPlanner::add_board_root() {
  if (options.accel && !is_native() && profile.system.suite == profile.debian.suite)
    board_root.native_tools = add_native_tools();
  board_root.system = {profile.imported ? add_import(*profile.imported) : add_bootstrap()};
  board_root = add_packages({"system/python"}, board_root, profile.run_packages);
}

std::string SystemPlanner::describe_toolchain_step() const {
  if (board_root.native_tools)
    return "ask the compiler for its defaults, and verify the native compiler against it";
  if (is_native()) return "ask the compiler for its defaults; it runs natively on this host";
  if (!options.accel) return "ask the compiler for its defaults; everything is compiled without native tools";
  if (!can_replace_compilers())
    return "the lock file pins no native compilers, so all run under emulation; run `t4p lock` again";
  return "ask the compiler for its defaults";
}

void SystemPlanner::add_build_root() {
  build_root = add_packages({"system/compilers"}, board_root, profile.build_packages);
  build_root.toolchain = board_root.toolchain = builder.add(
      {"system/toolchain", describe_toolchain_step(), steps::ProbeToolchain{build_root, {profile.file}}});
  // A lock file need not pin the workers' tools.
  if (options.has_workers && options.accel && is_native() && !options.lock_file &&
      profile.system.suite == profile.debian.suite)
    build_root.worker_tools = {add_native_tools()};
}

steps::RustRelease SystemPlanner::make_rust_release(const config::RustRelease& release,
                                                    bool runs_on_host) const {
  const std::string triple = toolchain::get_rust_triple(profile.target.arch.name, profile.target.multiarch);
  return {release.version, release.manifest,
          runs_on_host ? toolchain::get_rust_triple(options.host_machine, host::get_multiarch()) : triple,
          triple};
}

bool SystemPlanner::can_replace_compilers() const {
  // A lock file of release 0.1 has no host packages for a root that is not Debian's.
  const bool has_host_index =
      !options.lock_file || options.lock_file->archives.contains(
                                fmt::format("{} {} main", profile.compiler_suite, options.host_architecture));
  return options.accel && !is_native() && has_host_index;
}

Root SystemPlanner::add_compilers(const config::Recipe& recipe, Root root, bool has_own_packages) {
  for (const char* variable : {"CC", "CXX", "FC"}) {
    const auto value = recipe.env.find(variable);
    if (value != recipe.env.end() && value->second.starts_with('/'))
      root.compiler_search_path += fs::path(split(value->second, ' ').front()).parent_path().string() + ":";
  }
  const auto make_step = [&](const std::string& name, std::string summary, steps::Action action) {
    return Step{recipe.name + "/" + name, std::move(summary), std::move(action), &recipe};
  };
  const auto rust_release = recipe.rust.transform(
      [&](const auto& release) { return make_rust_release(release, can_replace_compilers()); });
  if (!can_replace_compilers()) {
    if (rust_release)
      root.system.push_back(builder.add(
          make_step("rust", "install Rust " + rust_release->version, steps::InstallRust{*rust_release})));
    return root;
  }
  // Only a profile's own packages have a location.
  const bool has_only_default_gcc =
      root.native_tools && !profile.imported && !has_own_packages && !rust_release &&
      std::ranges::all_of(profile.build_packages,
                          [](const auto& package) { return package.location.file.empty(); });
  if (has_only_default_gcc) return root;
  const Dependency found =
      builder.add(make_step("compilers", "find the compilers that need a native replacement",
                            steps::FindCompilers{root, rust_release}));
  Target target = root.target;
  target.board = {};
  steps::ExternalInputs tools = root.tools;
  tools.push_back(make_host_program_input("patchelf"));
  root.native_compilers = builder.add(make_step(
      "native-compilers", "unpack native replacements, and verify each against the root's compiler",
      steps::ReplaceCompilers{
          found, root.toolchain.value(), get_compiler_index(), target, rust_release, tools, {root}}));
  return root;
}

Plan plan_test(const config::Project& project, const PlanOptions& options,
               const std::vector<fs::path>& wheels, const Strings& packages) {
  SystemPlanner system(project.profile, options);
  steps::CopyWheels copy{.target = project.profile.target};
  for (const auto& wheel : wheels) copy.wheels.push_back({wheel});
  const Dependency copied = system.builder.add({"wheels/read", "read the wheels", copy});
  system.add_board_root();
  system.add_build_root();
  steps::TestWheels test{
      .root = system.add_packages({"wheels/runtime"}, system.board_root, make_packages(packages), {copied}),
      .input_artifacts = {copied}};
  if (!project.recipes.empty()) {
    test.pip_wheels = system.add_pip({"wheels/pip-run"}, project.recipes.back().pip_run_packages);
    test.tests = project.recipes.back().tests;
  }
  system.add_test({.id = "wheels/test", .always_runs = true}, std::move(test));
  return std::move(system.builder).finish();
}

Plan plan_board_root(const config::Project& project, const PlanOptions& options, const Strings& packages) {
  SystemPlanner system(project.profile, options);
  system.add_board_root();
  system.add_packages({"wheels/runtime"}, system.board_root, make_packages(packages));
  return std::move(system.builder).finish();
}

Plan plan_indexes(const config::Project& project, const PlanOptions& options) {
  SystemPlanner system(project.profile, options);
  system.get_target_index();
  system.get_source_index(project.profile.debian.suite);
  return std::move(system.builder).finish();
}

Plan plan_shell_tools(const config::Project& project, const PlanOptions& options) {
  SystemPlanner system(project.profile, options);
  system.add_host_packages({"system/shell-tools"}, make_packages({"gdb-multiarch", "less", "nano"}));
  return std::move(system.builder).finish();
}

Plan plan_native_tools(const config::Project& project, const PlanOptions& options) {
  SystemPlanner system(project.profile, options);
  system.add_native_tools();
  return std::move(system.builder).finish();
}

}  // namespace t4p::planner
