#include "t4p/util/hash.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"

namespace t4p {
namespace {

// OpenSSL would otherwise look it up, under a lock, for each hash.
const EVP_MD* get_sha256_algorithm() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

// Uses directory descriptors, since resolving whole paths would take longer than the stat calls.
void hash_listing_at(int parent, const char* directory, Sha256& hash, const ListingOptions& options) {
  const auto is_tolerated = [&] {
    return errno == ENOENT || errno == ENOTDIR || (errno == EACCES && options.allow_unreadable);
  };
  const Fd here(openat(parent, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!here && !is_tolerated()) throw_errno(fmt::format("list {}", directory));
  Strings names = list_names(here);
  std::ranges::sort(names);
  for (const auto& name : names) {
    if (contains(options.skipped_names, name)) continue;
    struct stat status{};
    if (fstatat(here.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 && !is_tolerated())
      throw_errno(fmt::format("read {} in {}", name, directory));
    hash.field(name).field(std::to_string(status.st_mode));
    if (S_ISDIR(status.st_mode)) {
      hash_listing_at(here.get(), name.c_str(), hash, options);
    } else if (S_ISLNK(status.st_mode)) {
      std::array<char, PATH_MAX> destination;
      const ssize_t size = readlinkat(here.get(), name.c_str(), destination.data(), destination.size());
      if (size < 0) throw_errno(fmt::format("read the link {} in {}", name, directory));
      hash.field({destination.data(), static_cast<size_t>(size)});
    } else if (S_ISREG(status.st_mode)) {
      hash.field(fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
      if (options.on_file) options.on_file(here.get(), name, status);
    }
  }
  hash.field("");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), get_sha256_algorithm(), nullptr) != 1)
    throw std::bad_alloc();
}

Sha256& Sha256::update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

Sha256& Sha256::field(std::string_view bytes) {
  return update(std::to_string(bytes.size()) + ":").update(bytes);
}

std::string Sha256::bytes() {
  std::string digest(EVP_MD_size(EVP_sha256()), '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

std::string Sha256::hex() {
  std::string text;
  for (const unsigned char byte : bytes()) text += fmt::format("{:02x}", byte);
  return text;
}

std::string sha256(std::string_view bytes) {
  return Sha256().update(bytes).hex();
}

std::string sha256_file(const std::filesystem::path& file) {
  Sha256 hash;
  read_chunks(file, [&](std::string_view chunk) { hash.update(chunk); });
  return hash.hex();
}

void hash_listing(const fs::path& directory, Sha256& hash, const ListingOptions& options) {
  hash_listing_at(AT_FDCWD, directory.c_str(), hash, options);
}

}  // namespace t4p
