#include "file_hasher.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstddef>
#include <ctime>

namespace t4p::cache {
namespace {

constexpr uint64_t nanoseconds_per_second = 1'000'000'000;
constexpr size_t bucket_count = 1 << 15;

struct TableEntry {
  Fingerprint fingerprint;
  Digest digest;
  uint64_t checksum;  // Detects torn entries: the table has no lock.

  uint64_t compute_checksum() const {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(this), offsetof(TableEntry, checksum)});
  }
};
using Bucket = std::array<TableEntry, 4>;

uint64_t to_nanoseconds(const timespec& time) {
  return time.tv_sec * nanoseconds_per_second + time.tv_nsec;
}

// A write within the timestamp granularity of the previous one could leave ctime unchanged.
bool was_changed_recently(const struct stat& status) {
  const uint64_t granularity = status.st_ctim.tv_nsec == 0 ? 2 * nanoseconds_per_second : 20'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return to_nanoseconds(status.st_ctim) + granularity > to_nanoseconds(now);
}

}  // namespace

Fingerprint get_fingerprint(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), to_nanoseconds(status.st_mtim),
          to_nanoseconds(status.st_ctim)};
}

FileHasher::FileHasher(const std::string& table_path)
    : table_(open(table_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOATIME, 0644)) {}

std::optional<Digest> FileHasher::hash_file(int directory_fd, const char* path,
                                            const struct stat& status) const {
  const Fingerprint fingerprint = get_fingerprint(status);
  const auto offset = static_cast<off_t>(status.st_ino % bucket_count * sizeof(Bucket));
  Bucket bucket{};
  std::ignore = pread(table_.get(), bucket.data(), sizeof bucket, offset);
  for (const auto& entry : bucket) {
    if (entry.fingerprint == fingerprint && entry.checksum == entry.compute_checksum()) return entry.digest;
  }

  const bool is_memoizable = !was_changed_recently(status);
  const FileDescriptor file(openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto digest = compute_file_digest(file.get());
  struct stat final_status{};
  if (!digest || fstat(file.get(), &final_status) != 0 || get_fingerprint(final_status) != fingerprint)
    return std::nullopt;
  if (is_memoizable) {
    std::shift_right(bucket.begin(), bucket.end(), 1);
    bucket[0] = {fingerprint, *digest};
    bucket[0].checksum = bucket[0].compute_checksum();
    std::ignore = pwrite(table_.get(), bucket.data(), sizeof bucket, offset);
  }
  return digest;
}

}  // namespace t4p::cache
