#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::sandbox {

// Makes this process root of a user namespace with mounts of its own, which vanish with it.
// The first call needs a process without threads; later calls do nothing.
// A user without subordinate ids gets no other id than root's.
void enter_namespaces();
// Keeps this thread's later mounts from the other threads, whose sandboxes would otherwise take them along.
void isolate_thread();
// For roots whose files have many owners. To be called before enter_namespaces.
void require_subordinate_ids();

// An overlay mount. Without `upper` it is read-only.
class Overlay {
 public:
  // `layers` go from the bottom up. `scratch` is on the file system of `upper`.
  // `host_directories` are below all the layers, each at its own path.
  Overlay(const std::vector<fs::path>& layers, const fs::path& upper, const fs::path& scratch,
          const Strings& host_directories = {});
  Overlay(const Overlay&) = delete;
  Overlay& operator=(const Overlay&) = delete;
  ~Overlay();
  fs::path path() const { return directory_.path() / "root"; }

 private:
  TempDirectory directory_;
};

}  // namespace t4p::sandbox
