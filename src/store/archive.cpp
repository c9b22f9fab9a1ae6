#include "t4p/store/archive.hpp"

#include <algorithm>

#include "items.hpp"
#include "t4p/store/checkpoint_store.hpp"
#include "t4p/store/v1_records.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/process.hpp"

namespace t4p::store {
namespace {

const Strings directories_by_priority{"pins", "resume", "checkpoints", "runs", "ccache", "logs", "downloads"};

// Below `depth`, a directory is taken whole or not at all.
void move_missing(const fs::path& from, const fs::path& to, int depth) {
  for (const auto& entry : list_store_entries(from)) {
    const fs::path destination = to / entry.filename();
    if (fs::is_symlink(entry)) continue;
    if (!fs::exists(fs::symlink_status(destination))) {
      fs::rename(entry, destination);
    } else if (depth > 1) {
      move_missing(entry, destination, depth - 1);
    }
  }
}

void require_replaceable(const Store& store, const fs::path& archive) {
  if (!fs::exists(fs::symlink_status(archive)) || (fs::is_regular_file(archive) && fs::is_empty(archive)))
    return;
  // The first names suffice, and an export can have gigabytes.
  const auto names =
      split(capture_output(
                {"sh", "-c", R"(tar --list --zstd --force-local --file "$0" 2>&1 | head -n 20)", archive}),
            '\n');
  const auto is_store_item = [&](const fs::path& name) {
    return *name.begin() == store.path().filename() && std::next(name.begin()) != name.end() &&
           (*std::next(name.begin()) == "drafts" ||
            contains(directories_by_priority, std::next(name.begin())->native()));
  };
  if (std::ranges::all_of(names, is_store_item)) return;
  throw Error(ExitCode::bad_input, "this file is not a store export, so t4p does not replace it",
              "name another file, or remove this one", {archive});
}

}  // namespace

ExportResult export_store(const Store& store, const fs::path& archive, uint64_t max_bytes) {
  require_replaceable(store, archive);
  const Fd store_lock = store.lock_store_shared();
  const CheckpointStore checkpoints(store);
  copy_v1_records_to_pins(store);
  auto items = list_items(store);
  std::erase_if(items, [](const Item& item) {
    return item.is_garbage || !contains(directories_by_priority, item.directory);
  });
  std::ranges::stable_sort(items, {}, [](const Item& item) {
    return std::tuple(!item.is_pinned, std::ranges::find(directories_by_priority, item.directory),
                      -item.size.last_change);
  });
  ExportResult result;
  Strings names;
  std::vector<Fd> locks;
  for (const auto& item : items) {
    const std::string key = item.path.filename();
    const bool is_exported =
        item.size.bytes <= max_bytes - result.exported_bytes &&
        !(item.directory == "ccache" && fs::exists(item.path / secret_marker_name)) &&
        !(item.directory == "resume" && store.is_locked(key)) &&
        !(item.directory == "checkpoints" && checkpoints.find(key).value_or(Record{}).contains_secret);
    (is_exported ? result.exported_bytes : result.omitted_bytes) += item.size.bytes;
    if (!is_exported) continue;
    if (item.directory == "checkpoints") locks.push_back(checkpoints.acquire_shared_lock(key, false));
    if (item.directory == "resume") locks.push_back(store.lock(key));
    names.push_back(item.path.lexically_relative(store.path().parent_path()));
  }

  write_archive(store.path().parent_path(), names, archive);
  return result;
}

void write_archive(const fs::path& directory, const Strings& names, const fs::path& archive) {
  const TempDirectory staging(fs::absolute(archive).parent_path());
  write_file(staging.path() / "names", join(names, std::string(1, '\0')));
  // The format keeps nanoseconds, by which a checkpoint is known to be intact.
  Strings argv{"tar", "--create", "--format=posix", "--force-local", "--file", staging.path() / "archive"};
  append(argv, archive_options);
  append(argv, {"--directory", directory, "--null", "--files-from", staging.path() / "names"});
  capture_output(argv);
  fs::permissions(staging.path() / "archive", fs::perms::owner_read | fs::perms::owner_write);
  fs::rename(staging.path() / "archive", archive);
}

void import_store(const Store& store, const std::function<void(const fs::path&)>& unpack) {
  constexpr int any_depth = 8;
  const Fd store_lock = store.lock_store_shared();
  const TempDirectory unpacked(store.ensure_directory("scratch"));
  unpack(unpacked.path());
  const auto tops = list_directory(unpacked.path());
  if (!tops.empty() &&
      (tops != std::vector{unpacked.path() / store.path().filename()} || fs::is_symlink(tops.front())))
    throw Error(ExitCode::bad_input, "this is not an archive of a store of this format",
                "`t4p store export` writes one");
  sync_file_system(unpacked.path());
  for (const auto& directory : directories_by_priority) {
    const bool by_key = directory == "resume" || directory == "checkpoints";
    move_missing(unpacked.path() / store.path().filename() / directory, store.ensure_directory(directory),
                 by_key ? 1 : any_depth);
  }
}

}  // namespace t4p::store
