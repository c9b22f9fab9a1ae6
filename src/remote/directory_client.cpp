#include "cache_client.hpp"

namespace t4p::remote {
namespace {

class DirectoryClient : public CacheClient {
 public:
  explicit DirectoryClient(fs::path directory) : directory_(std::move(directory)) {}

  std::optional<std::string> get_entry(const std::string& key) override {
    return try_read_file(get_path(key));
  }
  bool has_entry(const std::string& key) override { return fs::exists(get_path(key)); }
  void put_entry(const std::string& key, std::string_view entry) override {
    write_file(get_path(key), entry);
  }

 private:
  fs::path get_path(const std::string& key) const { return directory_ / key.substr(0, 2) / key.substr(2); }

  fs::path directory_;
};

}  // namespace

std::unique_ptr<CacheClient> create_directory_client(const fs::path& directory) {
  return std::make_unique<DirectoryClient>(directory);
}

}  // namespace t4p::remote
