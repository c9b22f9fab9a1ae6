#include <fmt/core.h>

#include "handlers.hpp"
#include "t4p/rootfs/host_root.hpp"
#include "t4p/rootfs/import.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/host.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

// Native tools and the recipes' conditions depend on the suite.
void require_suite(const ImportRoot& action, const fs::path& layer) {
  const auto file = resolve_in_root(layer, "etc/os-release");
  if (action.suite.empty() ||
      (file && contains(split(read_file(*file), '\n'), "VERSION_CODENAME=" + action.suite)))
    return;
  throw Error(ExitCode::bad_input, "the root's /etc/os-release does not say that it is " + action.suite,
              "correct the profile's `suite`, or leave it out for a root that is not Debian's",
              {*action.profile_file});
}

StepResult verify_unpacked_root(const ImportRoot& action, const StepContext& context,
                                const std::string& digest, const Strings& environment) {
  require_suite(action, context.staging.layer());
  if (Workspace(*action.root, context, {.mode = Workspace::Mode::inspect, .upper = context.staging.layer()})
          .run({"bash", "-c", "true"}, "/") != 0) {
    throw Error(ExitCode::bad_input,
                fmt::format("this root has no bash that runs on the {} ({})", action.root->target.cpu.name,
                            action.arch),
                "the profile's `system` has to be one for the board's architecture", {*action.profile_file});
  }
  const std::string identity = sha256(digest + action.arch);
  return {.identity = identity,
          .note = digest,
          .pin_answer = digest,
          .data = LayerResult{.package_set = identity, .environment = environment}};
}

StepResult import_from(const ImageOrigin& image, const ImportRoot& action, const StepContext& context) {
  if (const auto restored = context.restore_pinned_checkpoint())
    return verify_unpacked_root(action, context, context.pinned_answer,
                                std::get<LayerResult>(restored->data).environment);
  const std::string name =
      context.pinned_answer.empty() ? image.name : image.name + "@" + context.pinned_answer;
  const auto pulled = rootfs::pull_image(name, action.root->target.arch, context.staging.layer(),
                                         context.scratch, context.get_fetcher());
  return verify_unpacked_root(action, context, pulled.digest, pulled.environment);
}

StepResult import_from(const TarballOrigin& origin, const ImportRoot& action, const StepContext& context) {
  const fs::path file = get_local_file(origin.tarball, context);
  rootfs::unpack_tarball(file, context.staging.layer(), context.scratch, context.log);
  return verify_unpacked_root(
      action, context,
      "sha256:" + (origin.tarball.download ? origin.tarball.download->sha256 : sha256_file(file)), {});
}

StepResult import_from(const HostOrigin& origin, const ImportRoot& action, const StepContext& context) {
  if (!sandbox::runs_natively(action.root->target)) {
    throw Error(
        ExitCode::bad_input,
        fmt::format("this host is {}, so it cannot be the root for {}", host::get_machine(), action.arch),
        "run t4p on such a machine, or take the root from a tarball of one", {*action.profile_file});
  }
  for (const auto& directory : origin.required_directories) {
    if (!fs::is_directory(directory))
      throw Error(ExitCode::bad_input, "the host has no directory " + directory, {}, {*action.profile_file});
  }
  return {.data = LayerResult{.host_directories = rootfs::create_host_root_skeleton(
                                  origin.directories, context.staging.layer())}};
}

}  // namespace

StepResult execute_action(const ImportRoot& action, const StepContext& context) {
  return std::visit([&](const auto& origin) { return import_from(origin, action, context); }, action.origin);
}

}  // namespace t4p::steps
