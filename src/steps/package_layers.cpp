// The actions that make a layer from packages.

#include <fmt/core.h>

#include "handlers.hpp"
#include "package_manager.hpp"
#include "t4p/util/hash.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

// A layer is identified by its packages, whichever index they came from. `settings` is what else shapes it.
StepResult identify_layer(const Checkpoint* base, std::vector<rootfs::ArchiveFile> files,
                          const std::string& settings, const ExternalInputs& tools) {
  const std::string files_hash = rootfs::hash_archive_files(files);
  Sha256 identity;
  identity.field(base != nullptr ? base->get_identity() : "").field(files_hash).field(settings);
  for (const auto& tool : tools) identity.field(tool.compute_hash());
  StepResult result{.identity = identity.hex(), .note = fmt::format("{} packages", files.size())};
  result.content_key = result.identity;
  result.data =
      LayerResult{.files = std::move(files),
                  .package_set = Sha256()
                                     .field(base != nullptr ? base->get<LayerResult>().package_set : "")
                                     .field(files_hash)
                                     .hex()};
  return result;
}

// A newer index or a lock file often leads to packages that the store has installed before.
bool copy_equal_layer(const StepResult& result, const StepContext& context) {
  for (const auto& [key, record] : store::CheckpointStore(context.store).list_records()) {
    if (record.content_key == result.content_key && copy_checkpoint(key, context)) return true;
  }
  return false;
}

Packages list_all_packages(const InstallPackages& action, const StepContext& context) {
  Packages packages = action.packages;
  for (const auto step : action.required_by) {
    for (const auto& name : context.get(step).get<BundleResult>().required_packages)
      packages.push_back({name, {}});
  }
  return packages;
}

}  // namespace

Strings list_package_names(const Packages& packages) {
  return {std::from_range, packages | std::views::transform(&config::Package::name)};
}

Strings list_requested_packages(const InstallPackages& action, const StepContext& context) {
  Strings names = sorted_unique(list_package_names(list_all_packages(action, context)));
  std::erase_if(names, [](const auto& name) { return name.starts_with('?'); });
  return names;
}

std::string describe_install_request(const InstallPackages& action, const StepContext& context) {
  return context.get(action.base_layers.back()).get<LayerResult>().package_set + " " +
         join(list_requested_packages(action, context), " ");
}

StepResult execute_action(const UnpackNativeTools& action, const StepContext& context) {
  const Target target{.arch = *action.arch, .python = action.python, .multiarch = action.multiarch};
  const rootfs::Apt apt = open_index(action.index, context);
  const fs::path debs = context.scratch / "debs";
  Packages packages;
  for (const auto& name : toolchain::list_native_tool_packages(target)) packages.push_back({name, {}});
  StepResult result =
      identify_layer(nullptr, apt.gather(packages, {}, debs),
                     fmt::format("{} {} {}", action.kind, action.multiarch, action.python), action.tools);
  if (!copy_equal_layer(result, context))
    toolchain::create_native_tools(target, action.architecture, debs, context.staging.out() / "root",
                                   context.log);
  return result;
}

StepResult execute_action(const UnpackHostPackages& action, const StepContext& context) {
  const rootfs::Apt apt = open_index(action.index, context);
  const fs::path debs = context.scratch / "debs";
  const Strings names = list_package_names(action.packages);
  apt.require_known(action.packages);
  StepResult result = identify_layer(nullptr, apt.gather(action.packages, {}, debs),
                                     fmt::format("{} {}", action.kind, join(names, " ")), action.tools);
  if (!copy_equal_layer(result, context))
    toolchain::make_host_layer(names, debs, context.staging.layer(), context.log);
  return result;
}

StepResult execute_action(const Bootstrap& action, const StepContext& context) {
  const rootfs::Apt apt = open_index(action.index, context);
  const fs::path debs = context.scratch / "debs";
  StepResult result = identify_layer(nullptr, apt.gather(action.packages, {}, debs),
                                     fmt::format("{} {}", action.kind, action.arch), action.tools);
  if (copy_equal_layer(result, context)) return result;
  apt.unpack_root(list_package_names(action.packages), debs, context.staging.layer());
  Workspace workspace(*action.root, context,
                      {.mode = Workspace::Mode::install,
                       .upper = context.staging.layer(),
                       .binds = {{debs, input_mount_point}}});
  // An ARMv7 root does not run on an ARMv6 CPU.
  if (workspace.run({"/usr/bin/dpkg", "--version"}, "/") != 0) {
    throw Error(ExitCode::bad_input,
                fmt::format("the programs of this {} archive do not run on the {} ({})",
                            action.index.mirrors->suite, action.root->target.cpu.name, action.arch),
                "the profile's `system` has to be one that the board can boot; check its mirror",
                {*action.profile_file});
  }
  workspace.run_shipped({"install-packages.sh", "bootstrap"});
  return result;
}

StepResult execute_action(const InstallPackages& action, const StepContext& context) {
  const Checkpoint& base = context.get(action.base_layers.back());
  const auto manager = make_package_manager(action.manager, *action.root, context);
  const Packages packages = manager->select_packages(list_all_packages(action, context));
  const auto restored = context.restore_pinned_checkpoint();
  std::vector<rootfs::ArchiveFile> files;
  if (restored) files = std::get<LayerResult>(restored->data).files;
  if (!restored && !packages.empty()) files = manager->download(packages);

  StepResult result = identify_layer(&base, files, action.kind, action.tools);
  auto& layer = std::get<LayerResult>(result.data);
  layer.requested_packages = sorted_unique(list_package_names(packages));
  result.pin_answer = layer.package_set;
  // An imported root's manager has written to the layer while it downloaded.
  if (!restored && !files.empty() && !(action.manager.index && copy_equal_layer(result, context)))
    manager->install();
  return result;
}

}  // namespace t4p::steps
