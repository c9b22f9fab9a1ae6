#include "t4p/util/file_tree.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <set>

namespace t4p {
namespace {

using Visitor = std::function<void(int directory, const char* name, const struct stat& status)>;

// A directory's content comes before the directory.
void walk(int parent, const char* name, const Visitor& visit) {
  struct stat status{};
  if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return;
  if (S_ISDIR(status.st_mode)) {
    // A bind mount has the device of its surroundings, so only the kernel can tell.
    open_how how{.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                 .resolve = RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS};
    const Fd directory(static_cast<int>(syscall(SYS_openat2, parent, name, &how, sizeof how)));
    for (const auto& child : list_names(directory)) walk(directory.get(), child.c_str(), visit);
  }
  visit(parent, name, status);
}

void walk(const fs::path& path, const Visitor& visit) {
  const Fd parent(open(fs::absolute(path).parent_path().c_str(), O_PATH | O_CLOEXEC));
  if (parent) walk(parent.get(), path.filename().c_str(), visit);
}

}  // namespace

bool remove_tree(const fs::path& path) {
  bool gone = true;
  walk(path, [&](int directory, const char* name, const struct stat& status) {
    gone = unlinkat(directory, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0) == 0 || errno == ENOENT;
  });
  return gone;
}

TreeSize measure_tree(const fs::path& path) {
  constexpr uint64_t block = 512;
  TreeSize size;
  std::set<ino_t> linked;
  walk(path, [&](int, const char*, const struct stat& status) {
    size.last_change = std::max(size.last_change, status.st_ctim.tv_sec);
    if (status.st_nlink == 1 || S_ISDIR(status.st_mode) || linked.insert(status.st_ino).second)
      size.bytes += block * status.st_blocks;
  });
  return size;
}

}  // namespace t4p
