#include "t4p/store/checkpoint_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "items.hpp"
#include "t4p/util/content_search.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/file_tree.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::store {
namespace {

constexpr size_t digest_size = 32;

std::string hash_checkpoint_listing(const StepDirectory& directory, const FileVisitor& on_file) {
  Sha256 hash;
  for (const auto& part : {directory.layer(), directory.out()})
    hash_listing(part, hash, {.on_file = on_file});
  return hash.hex();
}

// Through the descriptor, since a layer's paths can exceed PATH_MAX.
fs::path get_proc_path(int directory, const std::string& name) {
  return fmt::format("/proc/self/fd/{}/{}", directory, name);
}

std::string compute_digest(const fs::path& file) {
  Sha256 hash;
  read_chunks(file, [&](std::string_view chunk) { hash.update(chunk); });
  return hash.bytes();
}

bool is_earlier(const timespec& a, const timespec& b) {
  return std::pair(a.tv_sec, a.tv_nsec) < std::pair(b.tv_sec, b.tv_nsec);
}

void set_last_check_time(const fs::path& digests_file, const timespec& time) {
  const std::array<timespec, 2> times{timespec{.tv_nsec = UTIME_OMIT}, time};
  utimensat(AT_FDCWD, digests_file.c_str(), times.data(), 0);
}

}  // namespace

std::optional<Record> CheckpointStore::find(const std::string& key) const {
  const auto lines = split(try_read_file(get_directory(key).path / "record").value_or(""), '\n');
  if (lines.size() != 2 || lines[1] != sha256(key + lines[0])) return std::nullopt;
  const auto json = nlohmann::json::parse(lines[0]);
  return Record{.result = json.value("result", ""),
                .content_key = json.value("content_key", ""),
                .contains_secret = json.value("contains_secret", false),
                .listing_hash = json.value("listing", ""),
                .v1_fields = json.value("facts", StringMap{})};
}

std::map<std::string, Record> CheckpointStore::list_records() const {
  std::map<std::string, Record> records;
  for (const auto& directory : list_directory(store_.path() / "checkpoints")) {
    if (auto record = find(directory.filename())) records[directory.filename()] = std::move(*record);
  }
  return records;
}

Fd CheckpointStore::acquire_shared_lock(const std::string& key, bool update_access_time) const {
  const fs::path file = get_directory(key).path / "record";
  Fd record = try_open_file(file, O_RDONLY);
  struct stat locked{};
  struct stat current{};
  if (!record || flock(record.get(), LOCK_SH | LOCK_NB) != 0 || fstat(record.get(), &locked) != 0 ||
      stat(file.c_str(), &current) != 0 || locked.st_ino != current.st_ino) {
    return {};
  }
  if (update_access_time) futimens(record.get(), nullptr);
  return record;
}

// `digests` has each file's hash in listing order. Its modification time is that of the last full check: no
// write can leave a file's ctime before that. It is 0 until the checkpoint is on the disk.
bool CheckpointStore::is_intact(const std::string& key, const Record& record) const {
  const StepDirectory directory = get_directory(key);
  if (record.result.empty()) return hash_checkpoint_listing(directory, {}) == record.listing_hash;
  const fs::path digests_file = directory.path / "digests";
  const std::string digests = try_read_file(digests_file).value_or("");
  struct stat last_check{};
  if (stat(digests_file.c_str(), &last_check) != 0) return false;
  timespec start{};
  clock_gettime(CLOCK_REALTIME_COARSE, &start);

  // An imported time comes from another machine's clock.
  const timespec verified_until =
      is_earlier(last_check.st_ctim, last_check.st_mtim) ? timespec{} : last_check.st_mtim;

  size_t offset = 0;
  bool contents_match = true;
  const std::string listing_hash =
      hash_checkpoint_listing(directory, [&](int parent, const auto& name, const auto& status) {
        if (contents_match && !is_earlier(status.st_ctim, verified_until)) {
          contents_match =
              offset < digests.size() &&
              digests.compare(offset, digest_size, compute_digest(get_proc_path(parent, name))) == 0;
        }
        offset += digest_size;
      });
  if (!contents_match || listing_hash != record.listing_hash) return false;
  // What was just hashed may exist only in the page cache.
  if (last_check.st_mtim.tv_sec == 0) sync_file_system(directory.path);
  set_last_check_time(digests_file, start);
  return true;
}

void CheckpointStore::make_durable(const Strings& keys) const {
  if (!keys.empty()) sync_file_system(store_.path());
  for (const auto& key : keys) {
    const fs::path digests_file = get_directory(key).path / "digests";
    if (struct stat status{}; stat(digests_file.c_str(), &status) == 0 && status.st_mtim.tv_sec == 0)
      set_last_check_time(digests_file, status.st_ctim);
  }
}

void CheckpointStore::discard(const std::string& key) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  std::error_code absent;
  fs::rename(get_directory(key).path, store_.ensure_directory("replaced") / fmt::format("{}-{}", key, now),
             absent);
}

StepDirectory CheckpointStore::create_staging_directory(const std::string& key) const {
  store_.ensure_directory("drafts");
  StepDirectory staging = get_staging_directory(key);
  if (!remove_tree(staging.path)) throw_errno("remove " + staging.path.string());
  fs::create_directories(staging.layer());
  fs::create_directories(staging.out());
  return staging;
}

Fd CheckpointStore::commit(const std::string& key, const StepDirectory& staging, Record record,
                           const Strings& secrets) const {
  if (Fd lock = acquire_shared_lock(key)) {
    if (const auto existing = find(key); existing && is_intact(key, *existing)) {
      remove_tree(staging.path);
      return lock;
    }
  }
  std::string digests;
  record.listing_hash = hash_checkpoint_listing(staging, [&](int parent, const auto& name, const auto&) {
    digests += compute_digest(get_proc_path(parent, name));
    record.contains_secret =
        record.contains_secret || file_contains_any(get_proc_path(parent, name), secrets);
  });
  write_file(staging.path / "digests", digests);
  set_last_check_time(staging.path / "digests", {});

  const std::string text = nlohmann::json{
      {"result", record.result},
      {"content_key", record.content_key},
      {"contains_secret", record.contains_secret},
      {"listing",
       record.listing_hash}}.dump();
  write_file(staging.path / "record", text + "\n" + sha256(key + text) + "\n");

  Fd lock = open_file(staging.path / "record", O_RDONLY);
  flock(lock.get(), LOCK_SH);
  if (fs::exists(get_directory(key).path)) discard(key);
  fs::rename(staging.path, store_.ensure_directory("checkpoints") / key);
  return lock;
}

}  // namespace t4p::store
