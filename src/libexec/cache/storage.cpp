#include "storage.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

namespace t4p::cache {
namespace {

using toolchain::CacheMessageType;

// One for each first digit of a key.
constexpr uint64_t shard_count = 16;

void evict_entries(const std::string& shard_path, uint64_t max_bytes) {
  std::vector<std::tuple<time_t, uint64_t, std::string>> entries;
  for (const auto& name : list_entry_names(AT_FDCWD, shard_path.c_str())) {
    if (struct stat status{}; lstat((shard_path + name).c_str(), &status) == 0)
      entries.emplace_back(status.st_mtime, status.st_size, name);
  }
  std::ranges::sort(entries, std::greater{});
  uint64_t total_bytes = 0;
  for (const auto& [last_use, size, name] : entries) {
    total_bytes += size;
    if (total_bytes > max_bytes) unlink((shard_path + name).c_str());
  }
}

}  // namespace

std::string LocalStorage::get_entry(const std::string& key) {
  const FileDescriptor file(open((get_shard_path(key) + key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {};
  futimens(file.get(), nullptr);
  return read_regular_file(file.get()).value_or("");
}

void LocalStorage::put_entry(const std::string& key, std::string_view entry) {
  const std::string shard_path = get_shard_path(key);
  std::error_code ignored;
  std::filesystem::create_directories(shard_path, ignored);
  replace_file(shard_path + key, entry, 0644);
  // Eviction reads the whole shard, so only one in 16 small entries starts it.
  const uint64_t max_shard_bytes = max_bytes_ / shard_count;
  if (key.back() == '0' || entry.size() > max_shard_bytes / 100) evict_entries(shard_path, max_shard_bytes);
}

std::optional<toolchain::CacheMessage> SharedStorage::send_request(CacheMessageType type,
                                                                   const std::string& key,
                                                                   std::string_view payload) {
  if (!connection_) {
    connection_ = FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}};
    if (connect(connection_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      return std::nullopt;
  }
  if (!toolchain::send_cache_message(connection_.get(), type, key, payload)) return std::nullopt;
  return toolchain::receive_cache_message(connection_.get());
}

std::string SharedStorage::get_entry(const std::string& key) {
  auto response = send_request(CacheMessageType::get, key);
  return response ? std::move(response->payload) : "";
}

void SharedStorage::put_entry(const std::string& key, std::string_view entry) {
  send_request(CacheMessageType::put, key, entry);
}

bool SharedStorage::lacks_entry(const std::string& key) {
  const auto response = send_request(CacheMessageType::exists, key);
  return response && response->type == CacheMessageType::not_found;
}

}  // namespace t4p::cache
