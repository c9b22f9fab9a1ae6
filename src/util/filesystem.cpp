#include "t4p/util/filesystem.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "t4p/util/error.hpp"
#include "t4p/util/file_tree.hpp"

namespace t4p {
namespace {

const std::string temporary_prefix = ".t4p-temporary-";

bool is_absent(int error) {
  return error == ENOENT || error == ENOTDIR;
}

void read_chunks(const Fd& fd, const fs::path& file, const std::function<void(std::string_view)>& consume) {
  std::array<char, 1 << 16> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(fd.get(), buffer.data(), buffer.size()))) {
    if (size < 0) throw_errno("read " + file.string());
    consume({buffer.data(), static_cast<size_t>(size)});
  }
}

void replace_file(const fs::path& file, const std::function<void(int)>& fill) {
  if (file.has_parent_path()) fs::create_directories(file.parent_path());
  const fs::path temporary = file.parent_path() / (temporary_prefix + std::to_string(gettid()));
  try {
    fill(open_file(temporary, O_WRONLY | O_CREAT | O_TRUNC).get());
    fs::rename(temporary, file);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Fd open_file(const fs::path& file, int flags, unsigned mode) {
  Fd fd(open(file.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) throw_errno("open " + file.string());
  return fd;
}

Fd try_open_file(const fs::path& file, int flags) {
  Fd fd(open(file.c_str(), flags | O_CLOEXEC));
  if (!fd && !is_absent(errno)) throw_errno("open " + file.string());
  return fd;
}

std::pair<Fd, Fd> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("create a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) throw_errno("write");
    bytes.remove_prefix(written);
  }
}

void read_chunks(const fs::path& file, const std::function<void(std::string_view)>& consume) {
  read_chunks(open_file(file, O_RDONLY), file, consume);
}

std::string read_file(const fs::path& file) {
  std::string content;
  read_chunks(file, [&](std::string_view chunk) { content += chunk; });
  return content;
}

std::optional<std::string> try_read_file(const fs::path& file) {
  const Fd fd = try_open_file(file, O_RDONLY);
  if (!fd) return std::nullopt;
  std::string content;
  read_chunks(fd, file, [&](std::string_view chunk) { content += chunk; });
  return content;
}

void write_file(const fs::path& file, std::string_view content) {
  replace_file(file, [&](int fd) { write_all(fd, content); });
}

void copy_atomically(const fs::path& from, const fs::path& to) {
  replace_file(to, [&](int fd) { read_chunks(from, [&](std::string_view chunk) { write_all(fd, chunk); }); });
  fs::permissions(to, fs::status(from).permissions() & fs::perms::all);
}

void remove_stale_temporary_files(const fs::path& directory) {
  for (const auto& file : list_directory(directory)) {
    const std::string name = file.filename();
    if (name.starts_with(temporary_prefix) && !fs::exists("/proc/" + name.substr(temporary_prefix.size())))
      unlink(file.c_str());
  }
}

std::vector<fs::path> list_directory(const fs::path& directory) {
  std::vector<std::string> names = list_names(try_open_file(directory, O_RDONLY | O_DIRECTORY));
  std::ranges::sort(names);
  std::vector<fs::path> paths;
  paths.reserve(names.size());
  for (const auto& name : names) paths.push_back(directory / name);
  return paths;
}

std::vector<std::string> list_names(const Fd& directory) {
  if (!directory) return {};
  // closedir closes the descriptor, so it gets one of its own.
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(fcntl(directory.get(), F_DUPFD_CLOEXEC, 0)),
                                                    closedir);
  std::vector<std::string> names;
  if (listing) errno = 0;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    errno = 0;
  }
  if (errno != 0 && !is_absent(errno)) throw_errno("list a directory");
  return names;
}

std::optional<fs::path> resolve_in_root(const fs::path& root, const fs::path& path) {
  const Fd top = open_file(root, O_PATH | O_DIRECTORY);
  open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  long found = -1;
  do {  // EAGAIN: a rename anywhere on the machine raced with a "..".
    found = syscall(SYS_openat2, top.get(), path.c_str(), &how, sizeof how);
  } while (found < 0 && errno == EAGAIN);
  if (found < 0 && (is_absent(errno) || errno == ELOOP)) return std::nullopt;
  if (found < 0) throw_errno("resolve " + path.string() + " in " + root.string());
  const Fd file(static_cast<int>(found));
  return fs::read_symlink("/proc/self/fd/" + std::to_string(file.get()));
}

const fs::path& get_share_directory() {
  static const fs::path directory = [] {
    const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
    for (const auto& prefix : {bin, bin.parent_path()}) {
      if (fs::exists(prefix / "share/t4p/data")) return prefix / "share/t4p";
    }
    throw Error(ExitCode::missing_host_requirement,
                "t4p's own files are not in " + (bin.parent_path() / "share/t4p").string(),
                "move t4p with `cmake --install build --prefix DIR`, which takes them along");
  }();
  return directory;
}

TempDirectory::TempDirectory(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "t4p-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("create a directory in " + parent.string());
  path_ = fs::canonical(name);
}

TempDirectory::~TempDirectory() {
  try {
    remove_tree(path_);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t4p: cannot remove %s: %s\n", path_.c_str(), error.what());
  }
}

}  // namespace t4p
