#include "t4p/config/loader.hpp"
#include "t4p/executor/runner.hpp"
#include "t4p/rootfs/apt_index.hpp"
#include "t4p/util/url.hpp"

namespace t4p::executor {

store::LockFile collect_pins(const std::vector<const RunState*>& runs, const std::string& snapshot) {
  using Kind = planner::PinRequest::Kind;
  store::LockFile lock_file;
  std::set<std::string> file_hashes;
  std::map<std::string, fs::path> indexes;
  for (const auto* run : runs) {
    for (const auto& [step, checkpoint] : std::views::zip(run->plan.steps, run->checkpoints)) {
      if (!checkpoint) continue;
      for (const auto& file : checkpoint->list_archive_files()) {
        file_hashes.insert(file.sha256);
        if (step.pin && step.pin->kind == Kind::packages) lock_file.files[file.name] = file.sha256;
      }
      if (!step.pin) continue;
      const std::string& name = step.pin->lock_name;
      const std::string& answer = checkpoint->result.pin_answer;
      switch (step.pin->kind) {
        case Kind::index:
          indexes[name] = checkpoint->directory.out();
          break;
        case Kind::commit:
          lock_file.commits[name] = split(answer, ' ').front();
          break;
        case Kind::pypi:
          lock_file.pypi[name] = answer;
          break;
        case Kind::image:
          lock_file.images[name] = answer;
          break;
        case Kind::pip:
          lock_file.pip[name] = split(answer, '\n');
          break;
        case Kind::packages:
          break;
      }
    }
  }
  for (const auto& [name, index] : indexes) {
    const rootfs::Release release = rootfs::read_release(index);
    const std::string default_snapshot =
        release.origin == "Debian" ? config::get_debian_snapshot_url() + release.day_after : "";
    lock_file.archives[name] = {snapshot.empty() ? default_snapshot : get_public_url(snapshot),
                                rootfs::find_entries_by_hash(index, file_hashes)};
  }
  return lock_file;
}

}  // namespace t4p::executor
