#pragma once

// The hashing and serialization of cache entries.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace t4p::cache {

using Digest = std::array<unsigned char, 32>;

// SHA-256.
Digest compute_digest(std::string_view bytes);
std::optional<Digest> compute_file_digest(int fd);
std::string format_hex(const Digest& digest);

// `value` must have no padding.
template <typename Value>
void append_bytes(std::string& buffer, const Value& value) {
  buffer.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// A field is a length and that many bytes.
void append_field(std::string& buffer, std::string_view field);
// Empty if `buffer` is malformed.
std::vector<std::string_view> parse_fields(std::string_view buffer);

// With a checksum, so that an entry that a crash truncated is a cache miss. Both return "" on failure.
std::string compress(std::string_view bytes);
std::string decompress(std::string_view frame);

}  // namespace t4p::cache
