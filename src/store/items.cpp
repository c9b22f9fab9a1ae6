#include "items.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "t4p/store/pin_store.hpp"
#include "t4p/store/v1_records.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/error.hpp"

namespace t4p::store {

std::vector<fs::path> list_store_entries(const fs::path& directory) {
  struct statx status{};
  const bool is_inside_store =
      statx(AT_FDCWD, directory.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) == 0 &&
      S_ISDIR(status.stx_mode) && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0;
  return is_inside_store ? list_directory(directory) : std::vector<fs::path>{};
}

std::vector<Item> list_items(const Store& store) {
  const fs::path& top = store.path();
  std::vector<Item> items;
  const auto add = [&](const std::string& directory, const fs::path& path, const fs::path& lock) -> Item& {
    throw_if_stopped();
    return items.emplace_back(Item{directory, path, lock, measure_tree(path)});
  };
  Strings retained_keys = PinStore(store).list_retained_checkpoints();
  for (const auto& [key, record] : load_v1_records(store)) {
    if (record.retains_checkpoint()) retained_keys.push_back(key);
  }
  for (const auto& path : list_store_entries(top / "checkpoints")) {
    struct stat record{};
    Item& item = add("checkpoints", path, path / "record");
    item.is_garbage = lstat(item.lock.c_str(), &record) != 0;
    item.is_pinned = contains(retained_keys, path.filename().native());
    item.size.last_change = record.st_mtim.tv_sec;
  }
  for (const char* directory : {"drafts", "resume"}) {
    for (const auto& path : list_store_entries(top / directory))
      add(directory, path, top / "locks" / path.filename());
  }
  for (const auto& path : list_store_entries(top / "replaced"))
    add("replaced", path, path / "record").is_garbage = true;
  for (const auto& path : list_store_entries(top / "scratch")) add("scratch", path, top).is_garbage = true;
  for (const auto& path : list_store_entries(top / "pins")) add("pins", path, top).is_pinned = true;
  // The other entries are the cache that all recipes shared in release 0.1.
  for (const auto& path : list_store_entries(top / "ccache"))
    add("ccache", path, top).is_garbage = !path.filename().native().starts_with("recipe-");
  for (const auto& path : list_store_entries(top / "downloads/apt")) add("downloads", path, top);
  for (const char* directory : {"downloads", "logs", "rejected", "runs", "locks"}) {
    for (const auto& path : list_store_entries(top / directory)) {
      if (path != top / "downloads/apt") add(directory, path, top);
    }
  }
  return items;
}

void sync_file_system(const fs::path& directory) {
  if (syncfs(open_file(directory, O_RDONLY).get()) != 0) throw_errno("sync " + directory.string());
}

}  // namespace t4p::store
