#pragma once

#include <sys/types.h>

#include <cstdint>

#include "t4p/util/filesystem.hpp"

namespace t4p::host {

// A swap file for as long as this object lives. A keeper process removes it: t4p itself gives up the right to
// when it enters its namespaces, and may be killed.
class Swap {
 public:
  // Needs root, and a process without threads.
  Swap(const fs::path& directory, uint64_t bytes);
  Swap(const Swap&) = delete;
  Swap& operator=(const Swap&) = delete;
  ~Swap();

  // Removes the files whose keepers are gone.
  static void remove_abandoned(const fs::path& directory);

 private:
  Fd control_socket_;
  pid_t keeper_ = -1;
};

}  // namespace t4p::host
