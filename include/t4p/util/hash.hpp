#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "t4p/util/strings.hpp"

struct evp_md_ctx_st;

namespace t4p {

class Sha256 {
 public:
  Sha256();
  Sha256& update(std::string_view bytes);
  // Adds the length too, so that ("ab", "c") and ("a", "bc") differ.
  Sha256& field(std::string_view bytes);
  // Each of these ends the hash.
  std::string bytes();
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);
std::string sha256_file(const std::filesystem::path& file);

// Receives a regular file's directory descriptor, name and status.
using FileVisitor = std::function<void(int directory, const std::string& name, const struct stat& status)>;

struct ListingOptions {
  Strings skipped_names;
  bool allow_unreadable = false;  // Treats a directory without read permission as empty.
  FileVisitor on_file;
};

// Adds the names, modes, sizes, modification times and link targets below `directory`, in sorted order. Reads
// no file.
void hash_listing(const std::filesystem::path& directory, Sha256& hash, const ListingOptions& options = {});

}  // namespace t4p
