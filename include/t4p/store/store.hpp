#pragma once

// The store's directory and its locks. docs/architecture.md describes the layout.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::store {

class Store {
 public:
  // Creates nothing until something is written.
  explicit Store(const fs::path& home);
  // $T4P_HOME, or t4p under $XDG_CACHE_HOME.
  static fs::path get_default_home();

  const fs::path& path() const { return path_; }
  // Returns a subdirectory, which it creates if necessary.
  fs::path ensure_directory(const std::string& name) const;
  // Throws bad_input if the directory holds files and is not a store. Every write checks this first.
  void require_valid() const;

  // An exclusive lock that lasts while the descriptor is open. Calls `on_wait` once if it has to wait.
  Fd lock(const std::string& name, const std::function<void()>& on_wait = {}) const;
  bool is_locked(const std::string& name) const;
  // Keeps `clean` from all that has no lock of its own: downloads, logs, pins and the compiler cache.
  Fd lock_store_shared() const;

  uint64_t get_free_bytes() const;
  // Removes the scratch directories of runs that have ended. Each is named after its run's lock.
  void remove_stale_scratch() const;

 private:
  fs::path path_;
};

}  // namespace t4p::store
