#pragma once

// Between the launchers in a sandbox and t4p outside it: cache statistics, and shared cache requests.
// Header-only, because the launcher links no module.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace t4p::toolchain {

// In the step's records directory. Each successful compile appends one event.
constexpr const char* cache_statistics_file = "statistics";
constexpr char cache_hit_event = 'h';
constexpr char cache_miss_event = 'm';

// Each get, put or exists request has one response: ok or not_found.
enum class CacheMessageType : uint32_t { get, put, exists, ok, not_found };

struct CacheMessage {
  CacheMessageType type;
  std::string key;
  std::string payload;
};

struct CacheMessageHeader {
  CacheMessageType type;
  uint32_t payload_size;
  std::array<char, 64> key;
};

// Redis's limit for a value.
constexpr size_t max_cache_payload_size = 512 << 20;

inline bool send_fully(int socket, std::string_view bytes, int flags = 0) {
  while (!bytes.empty()) {
    const ssize_t size = send(socket, bytes.data(), bytes.size(), flags | MSG_NOSIGNAL);
    if (size <= 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

inline bool receive_fully(int socket, void* buffer, size_t size) {
  for (size_t offset = 0; offset < size;) {
    const ssize_t received_size = recv(socket, static_cast<char*>(buffer) + offset, size - offset, 0);
    if (received_size <= 0) return false;
    offset += received_size;
  }
  return true;
}

inline bool send_cache_message(int socket, CacheMessageType type, std::string_view key,
                               std::string_view payload = {}) {
  if (payload.size() > max_cache_payload_size) return false;
  CacheMessageHeader header{type, static_cast<uint32_t>(payload.size())};
  key.copy(header.key.data(), header.key.size());
  const int enabled = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
  return send_fully(socket, {reinterpret_cast<const char*>(&header), sizeof header},
                    payload.empty() ? 0 : MSG_MORE) &&
         send_fully(socket, payload);
}

inline std::optional<CacheMessage> receive_cache_message(int socket) {
  CacheMessageHeader header{};
  if (!receive_fully(socket, &header, sizeof header) || header.payload_size > max_cache_payload_size)
    return std::nullopt;
  CacheMessage message{
      header.type, {header.key.data(), header.key.size()}, std::string(header.payload_size, '\0')};
  if (!receive_fully(socket, message.payload.data(), message.payload.size())) return std::nullopt;
  return message;
}

}  // namespace t4p::toolchain
