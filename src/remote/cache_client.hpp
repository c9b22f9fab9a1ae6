#pragma once

// Clients for the three kinds of shared cache.

#include <memory>
#include <stdexcept>

#include "t4p/toolchain/compiler_cache.hpp"

namespace t4p::remote {

// The message names the server, and never has the password.
struct CacheError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct CacheAuthenticationError : CacheError {
  using CacheError::CacheError;
};

// Keys are hexadecimal. The methods throw CacheError if the server is unusable.
class CacheClient {
 public:
  virtual ~CacheClient() = default;
  virtual std::optional<std::string> get_entry(const std::string& key) = 0;
  virtual bool has_entry(const std::string& key) = 0;
  // A server that is full, or read-only for anonymous clients, drops the entry.
  virtual void put_entry(const std::string& key, std::string_view entry) = 0;
};

std::unique_ptr<CacheClient> create_directory_client(const fs::path& directory);
std::unique_ptr<CacheClient> create_http_client(const toolchain::SharedCache& cache);
std::unique_ptr<CacheClient> create_redis_client(const toolchain::SharedCache& cache);

constexpr int cache_connect_timeout_seconds = 5;
constexpr int cache_idle_timeout_seconds = 10;

inline std::string format_server_address(const toolchain::SharedCache& cache) {
  return cache.host + " port " + cache.port;
}

// `response` is the server's status code.
[[noreturn]] inline void throw_authentication_error(const toolchain::SharedCache& cache,
                                                    const std::string& response) {
  const bool has_credentials = !cache.user.empty() || !cache.password.empty();
  throw CacheAuthenticationError(format_server_address(cache) +
                                 (has_credentials ? " refused the password (" : " requires a password (") +
                                 response + ")");
}

}  // namespace t4p::remote
