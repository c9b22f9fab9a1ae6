#include "t4p/store/garbage_collector.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "items.hpp"
#include "t4p/store/v1_records.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::store {
namespace {

// Returns false if the item is in use. A rename takes it from builds at once; removing it can take minutes.
bool move_to_trash(const Item& item, const fs::path& destination) {
  // A step's lock file may not exist yet, and a build could be about to make it.
  const int create = item.directory == "drafts" || item.directory == "resume" ? O_CREAT : 0;
  const Fd lock(open(item.lock.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | create, 0644));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return false;
  std::error_code absent_or_mounted;
  fs::rename(item.path, destination, absent_or_mounted);
  return true;
}

}  // namespace

CollectionResult collect_garbage(const Store& store, const RetentionLimits& limits) {
  store.require_valid();
  if (limits.size && !limits.all) copy_v1_records_to_pins(store);
  auto items = list_items(store);
  std::ranges::stable_sort(
      items, {}, [](const Item& item) { return std::pair(!item.is_garbage, item.size.last_change); });
  uint64_t total = 0;
  for (const auto& item : items) total += item.size.bytes;

  CollectionResult result;
  const bool removes_items = fs::exists(store.path()) && (limits.all || limits.age || limits.size);
  // One at a time, so that what a killed one left can be removed without a race.
  const Fd trash_lock =
      removes_items ? open_file(store.ensure_directory("trash"), O_RDONLY | O_NOFOLLOW) : Fd();
  if (trash_lock) flock(trash_lock.get(), LOCK_EX);
  const fs::path trash = store.path() / "trash";
  for (const auto& item : items) {
    throw_if_stopped();
    const bool is_expired =
        removes_items &&
        (limits.all || item.is_garbage || (limits.size && total > *limits.size && !item.is_pinned) ||
         (limits.age && time(nullptr) - item.size.last_change > limits.age->count()));
    const std::string name = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    const bool in_use = is_expired && !move_to_trash(item, trash / name);
    const bool removed = is_expired && !in_use && !fs::exists(fs::symlink_status(item.path));
    Usage& usage = result.usage_by_directory[item.directory];
    (removed ? usage.removed : usage.kept) += item.size.bytes;
    if (removed) total -= item.size.bytes;
    if (in_use) result.bytes_in_use += item.size.bytes;
    if (is_expired && !in_use && !removed) result.undeletable_paths.push_back(item.path);
  }
  for (const auto& path : removes_items ? list_store_entries(trash) : std::vector<fs::path>{}) {
    throw_if_stopped();
    if (!remove_tree(path)) result.undeletable_paths.push_back(path);
  }
  return result;
}

}  // namespace t4p::store
