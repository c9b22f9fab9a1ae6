#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include "t4p/store/store.hpp"
#include "t4p/util/file_tree.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/time.hpp"

namespace t4p::executor {

// A process's scratch directory in the store. The lock of the same name keeps other runs from removing it.
class RunDirectory {
 public:
  explicit RunDirectory(const store::Store& store)
      : store_(store),
        name_(fmt::format("run-{}-{}", getpid(),
                          sha256(get_timestamp() + fmt::to_string(fmt::ptr(this))).substr(0, 8))),
        lock_(store.lock(name_)),
        path_(store.ensure_directory("scratch/" + name_)) {}
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory() {
    std::error_code ignored;
    remove_tree(path_);
    fs::remove(store_.path() / "locks" / name_, ignored);
  }

  const fs::path& path() const { return path_; }
  const std::string& get_lock_name() const { return name_; }

 private:
  const store::Store& store_;
  std::string name_;
  Fd lock_;
  fs::path path_;
};

}  // namespace t4p::executor
