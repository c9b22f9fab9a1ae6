#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "encoding.hpp"
#include "io.hpp"

namespace t4p::cache {

// Device, inode, size, mtime and ctime. No program can set ctime, so a write always changes the fingerprint.
using Fingerprint = std::array<uint64_t, 5>;
Fingerprint get_fingerprint(const struct stat& status);

// Hashes file contents, memoized by fingerprint in a table that the launchers of one step share.
class FileHasher {
 public:
  explicit FileHasher(const std::string& table_path);

  // `status` is that of the regular file `path`, which is relative to `directory_fd`. Returns nothing if the
  // file is unreadable, or no longer matches `status`.
  std::optional<Digest> hash_file(int directory_fd, const char* path, const struct stat& status) const;

 private:
  FileDescriptor table_;
};

}  // namespace t4p::cache
