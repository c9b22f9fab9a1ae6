#include "t4p/store/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "t4p/store/checkpoint_store.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/file_lock.hpp"
#include "t4p/util/file_tree.hpp"

namespace t4p::store {
namespace {

constexpr auto format_directory = "v1";
constexpr auto marker_name = "t4p-store";

// Release 0.1 wrote no marker.
bool is_unmarked_store(const Store& store, const std::vector<fs::path>& entries) {
  const Strings known_names{"ccache",   "checkpoints", "downloads", "drafts",  "locks", "logs",
                            "rejected", "replaced",    "runs",      "scratch", "swap",  "trash"};
  if (!std::ranges::all_of(
          entries, [&](const auto& entry) { return contains(known_names, entry.filename().native()); }))
    return false;
  const bool is_private = fs::status(store.path()).permissions() == fs::perms::owner_all;
  return (is_private && (fs::exists(store.path() / "scratch") || fs::exists(store.path() / "locks"))) ||
         !CheckpointStore(store).list_records().empty();
}

}  // namespace

Store::Store(const fs::path& home) : path_(fs::weakly_canonical(fs::absolute(home)) / format_directory) {}

fs::path Store::get_default_home() {
  if (std::string home = get_environment_variable("T4P_HOME"); !home.empty()) return home;
  if (const fs::path cache = get_environment_variable("XDG_CACHE_HOME"); !cache.empty()) return cache / "t4p";
  if (const fs::path home = get_environment_variable("HOME"); !home.empty()) return home / ".cache/t4p";
  throw Error(ExitCode::missing_host_requirement, "the store has no directory", "set T4P_HOME or HOME");
}

void Store::require_valid() const {
  if (fs::exists(path_ / marker_name)) return;
  const auto entries = list_directory(path_);
  // Another process may have created the store since the first check.
  if (entries.empty() || is_unmarked_store(*this, entries) || fs::exists(path_ / marker_name)) return;
  throw Error(ExitCode::bad_input,
              path_.string() + " is not a t4p store, and t4p leaves its files as they are",
              "set T4P_HOME to a store, or to a new or empty directory");
}

fs::path Store::ensure_directory(const std::string& name) const {
  if (!fs::exists(path_ / marker_name)) {
    require_valid();
    // Private, because roots hold set-user-id programs.
    if (fs::create_directories(path_)) fs::permissions(path_, fs::perms::owner_all);
    open_file(path_ / marker_name, O_WRONLY | O_CREAT);
  }
  fs::create_directories(path_ / name);
  return path_ / name;
}

Fd Store::lock(const std::string& name, const std::function<void()>& on_wait) const {
  return lock_file(ensure_directory("locks") / name, on_wait);
}

bool Store::is_locked(const std::string& name) const {
  return !name.empty() && is_file_locked(path_ / "locks" / name);
}

Fd Store::lock_store_shared() const {
  Fd directory = open_file(ensure_directory("."), O_RDONLY);
  if (TEMP_FAILURE_RETRY(flock(directory.get(), LOCK_SH)) != 0) throw_errno("lock the store");
  return directory;
}

uint64_t Store::get_free_bytes() const {
  return fs::space(ensure_directory(".")).available;
}

void Store::remove_stale_scratch() const {
  for (const auto& run : list_directory(path_ / "scratch")) {
    if (run.filename().string().starts_with("run-") && !is_locked(run.filename())) remove_tree(run);
  }
}

}  // namespace t4p::store
