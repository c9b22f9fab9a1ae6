#include "cache_service.hpp"

#include <curl/curl.h>
#include <sys/mman.h>

#include <atomic>

#include "cache_client.hpp"
#include "t4p/toolchain/cache_protocol.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::remote {
namespace {

using toolchain::CacheMessageType;

std::unique_ptr<CacheClient> create_cache_client(const toolchain::SharedCache& cache) {
  if (!cache.directory.empty()) return create_directory_client(cache.directory);
  return cache.scheme == "http" ? create_http_client(cache) : create_redis_client(cache);
}

// A step chooses `key`, but cannot make the hash equal one of another scope.
std::string compute_scoped_key(const std::string& scope, const std::string& key) {
  return Sha256().field("t4p shared cache 1").field(scope).field(key).hex();
}

void check_server_access(const toolchain::SharedCache& cache) {
  const auto client = create_cache_client(cache);
  const std::string key = compute_scoped_key("", "access check");
  client->get_entry(key);
  // An HTTP server may check the password only for writes.
  if (cache.scheme == "http" && !cache.password.empty()) client->put_entry(key, "t4p");
}

std::string decode_percent_escapes(const std::string& text) {
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(curl_easy_unescape(nullptr, text.c_str(), 0, &size),
                                                       curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

// "%41" in a URL's password is an escape, or else part of a password that the user did not escape.
toolchain::SharedCache resolve_credentials(const toolchain::SharedCache& literal) {
  toolchain::SharedCache decoded = literal;
  decoded.user = decode_percent_escapes(literal.user);
  decoded.password = decode_percent_escapes(literal.password);
  try {
    check_server_access(decoded);
    return decoded;
  } catch (const CacheAuthenticationError&) {
    if (decoded.password == literal.password) throw;
  }
  decoded.password = literal.password;
  check_server_access(decoded);
  return decoded;
}

void serve_requests(int connection, const std::string& scope, CacheClient& client) {
  while (const auto request = toolchain::receive_cache_message(connection)) {
    const std::string key = compute_scoped_key(scope, request->key);
    std::optional<std::string> payload;
    if (request->type == CacheMessageType::get) {
      payload = client.get_entry(key);
    } else if (request->type == CacheMessageType::put) {
      client.put_entry(key, request->payload);
      payload.emplace();
    } else if (client.has_entry(key)) {
      payload.emplace();
    }
    const auto type = payload ? CacheMessageType::ok : CacheMessageType::not_found;
    if (!toolchain::send_cache_message(connection, type, request->key, std::move(payload).value_or("")))
      return;
  }
}

// In memory that forked processes share.
std::shared_ptr<std::atomic<time_t>> create_shared_time() {
  void* memory = mmap(nullptr, sizeof(time_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) std::atomic<time_t>(0), [](void* address) { munmap(address, sizeof(time_t)); }};
}

}  // namespace

sandbox::Service create_cache_service(toolchain::SharedCache cache) {
  if (cache.directory.empty()) {
    cache = resolve_credentials(cache);
  } else {
    fs::create_directories(cache.directory);
  }
  // After a failure, compiles skip the server until `retry_time` instead of each waiting for a timeout.
  return [cache, retry_time = create_shared_time()](int connection, const std::string& scope) {
    constexpr time_t retry_delay_seconds = 60;
    if (time(nullptr) < *retry_time) return;
    try {
      serve_requests(connection, scope, *create_cache_client(cache));
    } catch (const CacheError&) {
      *retry_time = time(nullptr) + retry_delay_seconds;
    }
  };
}

}  // namespace t4p::remote
