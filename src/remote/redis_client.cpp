#include <fmt/core.h>
#include <netdb.h>

#include "cache_client.hpp"
#include "t4p/toolchain/cache_protocol.hpp"

namespace t4p::remote {
namespace {

Fd connect_to_server(const toolchain::SharedCache& cache) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first_address = nullptr;
  if (getaddrinfo(cache.host.c_str(), cache.port.c_str(), &hints, &first_address) != 0)
    first_address = nullptr;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first_address, freeaddrinfo);
  for (const addrinfo* address = first_address; address != nullptr; address = address->ai_next) {
    Fd connection(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval connect_timeout{.tv_sec = cache_connect_timeout_seconds};
    const timeval idle_timeout{.tv_sec = cache_idle_timeout_seconds};
    const int enabled = 1;
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof connect_timeout);
    setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &idle_timeout, sizeof idle_timeout);
    setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    if (connect(connection.get(), address->ai_addr, address->ai_addrlen) == 0) return connection;
  }
  throw CacheError("cannot connect to " + format_server_address(cache));
}

class RedisClient : public CacheClient {
 public:
  explicit RedisClient(toolchain::SharedCache cache)
      : cache_(std::move(cache)), connection_(connect_to_server(cache_)) {
    if (!cache_.password.empty()) {
      const std::string reply = cache_.user.empty() ? send_command({"AUTH", cache_.password})
                                                    : send_command({"AUTH", cache_.user, cache_.password});
      if (reply != "+OK") throw_authentication_error(cache_, get_error_code(reply));
    }
    if (!cache_.path.empty() && send_command({"SELECT", cache_.path.substr(1)}) != "+OK")
      throw CacheError(
          fmt::format("{} has no database {}", format_server_address(cache_), cache_.path.substr(1)));
  }

  std::optional<std::string> get_entry(const std::string& key) override {
    const std::string reply = send_command({"GET", key_prefix + key});
    if (reply.starts_with("-NOPERM")) throw_authentication_error(cache_, get_error_code(reply));
    if (!reply.starts_with('$') || reply == "$-1") return std::nullopt;
    const size_t size = std::strtoull(&reply[1], nullptr, 10);
    if (size > toolchain::max_cache_payload_size) throw_protocol_error();
    std::string entry(size, '\0');
    if (!toolchain::receive_fully(connection_.get(), entry.data(), size)) throw_protocol_error();
    receive_line();
    return entry;
  }
  bool has_entry(const std::string& key) override {
    return send_command({"EXISTS", key_prefix + key}) == ":1";
  }
  void put_entry(const std::string& key, std::string_view entry) override {
    send_command({"SET", key_prefix + key, entry});
  }

 private:
  static constexpr const char* key_prefix = "t4p:";

  // The rest of an error reply can quote the command, and so the password.
  static std::string get_error_code(const std::string& reply) { return reply.substr(1, reply.find(' ') - 1); }

  [[noreturn]] void throw_protocol_error() const {
    throw CacheError(format_server_address(cache_) + " sent no valid Redis reply");
  }

  std::string receive_line() {
    constexpr size_t max_line_size = 4096;
    std::string line;
    for (char character = 0; !line.ends_with("\r\n"); line += character) {
      if (line.size() > max_line_size || !toolchain::receive_fully(connection_.get(), &character, 1))
        throw_protocol_error();
    }
    return line.substr(0, line.size() - 2);
  }

  // Returns the first line of the reply.
  std::string send_command(std::initializer_list<std::string_view> arguments) {
    std::string request = fmt::format("*{}\r\n", arguments.size());
    for (const auto argument : arguments) request += fmt::format("${}\r\n{}\r\n", argument.size(), argument);
    if (!toolchain::send_fully(connection_.get(), request)) throw_protocol_error();
    std::string reply = receive_line();
    if (reply.empty() || !std::string_view("+-:$").contains(reply.front())) throw_protocol_error();
    if (reply.starts_with("-NOAUTH")) throw_authentication_error(cache_, get_error_code(reply));
    return reply;
  }

  toolchain::SharedCache cache_;
  Fd connection_;
};

}  // namespace

std::unique_ptr<CacheClient> create_redis_client(const toolchain::SharedCache& cache) {
  return std::make_unique<RedisClient>(cache);
}

}  // namespace t4p::remote
