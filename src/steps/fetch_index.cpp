#include "handlers.hpp"
#include "t4p/rootfs/apt_index.hpp"

namespace t4p::steps {

rootfs::Apt open_index(const PackageIndex& index, const StepContext& context) {
  return {context.get(index.step).directory.out(), *index.mirrors, context.get_fetcher(), context.scratch};
}

StepResult execute_action(const FetchIndex& action, const StepContext& context) {
  if (auto restored = context.restore_pinned_checkpoint()) return *restored;
  config::DebianArchive archive{.suite = action.suite,
                                .architecture = action.architecture,
                                .components = action.components,
                                .key = get_archive_key(action.key)};
  rootfs::Mirrors mirrors{action.suite, action.mirror.text, action.archive_mirror.text};
  for (const auto& [name, url, suite, components, key] : action.repositories) {
    archive.repositories.push_back({name, url.text, suite, components, key.transform(get_archive_key)});
    mirrors.repositories.push_back(url.text);
  }
  const rootfs::Apt apt(context.staging.out(), mirrors, context.get_fetcher(), context.scratch);
  const std::string type = action.for_sources ? "deb-src" : "deb";
  if (action.locked_entries) return {.identity = apt.take_from_lock(archive, type, *action.locked_entries)};
  const std::string release_hash = apt.update(archive, type);
  return {.identity = release_hash,
          .note = "as of " + rootfs::read_release(context.staging.out()).date,
          .pin_answer = release_hash};
}

StepResult execute_action(const CheckPackages& action, const StepContext& context) {
  open_index(action.index, context).require_known(action.packages);
  return {};
}

}  // namespace t4p::steps
