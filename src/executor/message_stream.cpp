#include "message_stream.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>

#include "t4p/util/cancellation.hpp"
#include "t4p/util/error.hpp"

namespace t4p::executor {
namespace {

constexpr size_t prefix_size = 8;
constexpr size_t max_message_size = 256 << 20;

void wait_until_ready(int fd, short events) {
  constexpr int poll_interval_ms = 100;
  for (pollfd request{.fd = fd, .events = events}; poll(&request, 1, poll_interval_ms) <= 0;)
    throw_if_stopped();
}

[[noreturn]] void throw_closed() {
  throw Error(ExitCode::step_failed, "the connection was closed");
}

}  // namespace

nlohmann::json encode_bytes(std::string_view bytes) {
  return nlohmann::json::binary(std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

std::string decode_bytes(const nlohmann::json& value) {
  return {value.get_binary().begin(), value.get_binary().end()};
}

void MessageStream::write_bytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    wait_until_ready(output_, POLLOUT);
    const ssize_t size = ::send(output_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (size < 0 && errno == ENOTSOCK) return write_all(output_, bytes);  // sshd gives a command pipes.
    if (size < 0 && errno != EAGAIN) throw_closed();
    if (size > 0) bytes.remove_prefix(size);
  }
}

std::string MessageStream::read_bytes(size_t size) const {
  std::string bytes(size, '\0');
  for (size_t offset = 0; offset < size;) {
    wait_until_ready(input_, POLLIN);
    const ssize_t count = TEMP_FAILURE_RETRY(read(input_, bytes.data() + offset, size - offset));
    if (count <= 0) throw_closed();
    offset += count;
  }
  return bytes;
}

void MessageStream::send(const nlohmann::json& message) const {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  write_bytes(fmt::format("{:0{}x}", bytes.size(), prefix_size) + bytes);
}

nlohmann::json MessageStream::receive() const {
  const std::string prefix = read_bytes(prefix_size);
  const char* end = prefix.data() + prefix.size();
  size_t size = 0;
  if (std::from_chars(prefix.data(), end, size, 16).ptr != end || size > max_message_size)
    throw Error(ExitCode::step_failed,
                "its output starts with other text than t4p's, such as a login message");
  return nlohmann::json::from_cbor(read_bytes(size));
}

void MessageStream::send_file(const fs::path& file) const {
  read_chunks(file, [&](std::string_view chunk) { send(encode_bytes(chunk)); });
  send(nullptr);
}

void MessageStream::receive_file(const fs::path& file) const {
  const Fd output = open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
  for (auto chunk = receive(); !chunk.is_null(); chunk = receive())
    write_all(output.get(), decode_bytes(chunk));
}

}  // namespace t4p::executor
