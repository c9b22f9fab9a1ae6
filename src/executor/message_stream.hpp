#pragma once

#include <nlohmann/json.hpp>

#include "t4p/util/filesystem.hpp"

namespace t4p::executor {

// For content that need not be UTF-8.
nlohmann::json encode_bytes(std::string_view bytes);
std::string decode_bytes(const nlohmann::json& value);

// Length-prefixed messages between two t4p processes. Each method throws Error if the other has gone, and
// Interrupted after a stop signal.
class MessageStream {
 public:
  MessageStream(int input, int output) : input_(input), output_(output) {}

  void send(const nlohmann::json& message) const;
  nlohmann::json receive() const;
  void send_file(const fs::path& file) const;
  void receive_file(const fs::path& file) const;

 private:
  void write_bytes(std::string_view bytes) const;
  std::string read_bytes(size_t size) const;

  int input_;
  int output_;
};

}  // namespace t4p::executor
