#pragma once

// Key-value stores for cache entries. Keys are 64 hexadecimal digits. A failure is a cache miss.

#include <cstdint>

#include "io.hpp"
#include "t4p/toolchain/cache_protocol.hpp"

namespace t4p::cache {

class Storage {
 public:
  virtual ~Storage() = default;
  // Returns "" if there is no such entry.
  virtual std::string get_entry(const std::string& key) = 0;
  virtual void put_entry(const std::string& key, std::string_view entry) = 0;
};

// Evicts the least recently used entries to stay near `max_bytes`.
class LocalStorage : public Storage {
 public:
  explicit LocalStorage(const std::string& directory, uint64_t max_bytes = 20ULL << 30)
      : directory_(directory + "/v1/"), max_bytes_(max_bytes) {}
  std::string get_entry(const std::string& key) override;
  void put_entry(const std::string& key, std::string_view entry) override;

 private:
  std::string get_shard_path(const std::string& key) const { return directory_ + key.front() + "/"; }

  std::string directory_;
  uint64_t max_bytes_;
};

// The shared cache, behind the relay's `port`. It connects on first use.
class SharedStorage : public Storage {
 public:
  explicit SharedStorage(int port) : port_(port) {}
  std::string get_entry(const std::string& key) override;
  void put_entry(const std::string& key, std::string_view entry) override;
  // False if the cache is unreachable.
  bool lacks_entry(const std::string& key);
  void disconnect() { connection_ = FileDescriptor(); }

 private:
  std::optional<toolchain::CacheMessage> send_request(toolchain::CacheMessageType type,
                                                      const std::string& key, std::string_view payload = {});

  int port_;
  FileDescriptor connection_;
};

}  // namespace t4p::cache
