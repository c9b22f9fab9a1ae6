#pragma once

#include <cstdint>

#include "t4p/util/filesystem.hpp"

namespace t4p::host {

// "x86_64"
std::string get_machine();
// "amd64"
std::string get_debian_architecture();
// "x86_64-linux-gnu"
std::string get_multiarch();

struct Resources {
  int cores = 1;
  uint64_t memory = 0;    // Bytes that are free for a build.
  uint64_t capacity = 0;  // All of the machine's RAM and swap.
};

// Within the limits of our control groups. `system` stands for "/".
Resources get_resources(const fs::path& system = "/");

int get_job_count(const Resources& available, uint64_t memory_per_job);

// What to change on this machine so that it allows user namespaces. `system` stands for "/".
std::string get_namespace_advice(const fs::path& system = "/");
// What to change so that overlays can be mounted in this directory.
std::string get_overlay_advice(const fs::path& directory);

// Throws missing_host_requirement, naming the package, if the program is not installed.
fs::path require_program(const std::string& name, const std::string& package);

}  // namespace t4p::host
