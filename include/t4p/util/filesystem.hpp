#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace t4p {

namespace fs = std::filesystem;

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// open(2) with O_CLOEXEC, throwing on failure.
Fd open_file(const fs::path& file, int flags, unsigned mode = 0644);
// As open_file, but returns no descriptor if the file is absent. Here and below, only ENOENT and ENOTDIR mean
// absent: any other failure throws.
Fd try_open_file(const fs::path& file, int flags);
// `type` is SOCK_STREAM or SOCK_SEQPACKET.
std::pair<Fd, Fd> socket_pair(int type);
void write_all(int fd, std::string_view bytes);
void read_chunks(const fs::path& file, const std::function<void(std::string_view)>& consume);
std::string read_file(const fs::path& file);
std::optional<std::string> try_read_file(const fs::path& file);

// Creates the parent directories. A reader sees the old content or the new, never a part.
void write_file(const fs::path& file, std::string_view content);
void copy_atomically(const fs::path& from, const fs::path& to);
// Removes what a killed write_file or copy_atomically left.
void remove_stale_temporary_files(const fs::path& directory);

// Sorted; empty where there is no such directory.
std::vector<fs::path> list_directory(const fs::path& directory);
// Unsorted; empty if `directory` is not open.
std::vector<std::string> list_names(const Fd& directory);

// Resolves `path` with `root` as "/", so that no symbolic link leaves it. nullopt if it is absent.
std::optional<fs::path> resolve_in_root(const fs::path& root, const fs::path& path);

// The directory of the shipped data/, profiles/ and recipes/ and of the helper programs in libexec/.
const fs::path& get_share_directory();

class TempDirectory {
 public:
  explicit TempDirectory(const fs::path& parent = fs::temp_directory_path());
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace t4p
