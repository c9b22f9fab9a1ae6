#include "encoding.hpp"

// The EVP interface would link all of libcrypto into the launcher, and initialize it for each compile.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <unistd.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <memory>

namespace t4p::cache {

Digest compute_digest(std::string_view bytes) {
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  Digest digest;
  SHA256_Final(digest.data(), &context);
  return digest;
}

std::optional<Digest> compute_file_digest(int fd) {
  SHA256_CTX context;
  SHA256_Init(&context);
  std::array<char, 1 << 16> buffer;
  ssize_t size = 0;
  while ((size = read(fd, buffer.data(), buffer.size())) > 0) SHA256_Update(&context, buffer.data(), size);
  if (size < 0) return std::nullopt;
  Digest digest;
  SHA256_Final(digest.data(), &context);
  return digest;
}

std::string format_hex(const Digest& digest) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : digest) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

void append_field(std::string& buffer, std::string_view field) {
  append_bytes(buffer, uint64_t{field.size()});
  buffer += field;
}

std::vector<std::string_view> parse_fields(std::string_view buffer) {
  std::vector<std::string_view> fields;
  for (uint64_t size = 0; !buffer.empty(); buffer.remove_prefix(sizeof size + size)) {
    if (buffer.size() < sizeof size) return {};
    std::memcpy(&size, buffer.data(), sizeof size);
    if (size > buffer.size() - sizeof size) return {};
    fields.push_back(buffer.substr(sizeof size, size));
  }
  return fields;
}

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) return {};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame;
  frame.resize_and_overwrite(ZSTD_compressBound(bytes.size()), [&](char* buffer, size_t capacity) {
    const size_t size = ZSTD_compress2(context.get(), buffer, capacity, bytes.data(), bytes.size());
    return ZSTD_isError(size) != 0 ? 0 : size;
  });
  return frame;
}

std::string decompress(std::string_view frame) {
  constexpr uint64_t max_size = 4ULL << 30;
  // The error values are above max_size too.
  const uint64_t expected_size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  std::string bytes;
  if (expected_size > max_size) return bytes;
  bytes.resize_and_overwrite(expected_size, [&](char* buffer, size_t) {
    return ZSTD_decompress(buffer, expected_size, frame.data(), frame.size()) == expected_size ? expected_size
                                                                                               : 0;
  });
  return bytes;
}

}  // namespace t4p::cache
