#pragma once

// Other machines: a compiler cache that several stores share, and workers that compile.

#include <span>

#include "t4p/sandbox/relay.hpp"
#include "t4p/toolchain/compiler_cache.hpp"

namespace t4p::remote {

constexpr int max_worker_job_count = 1024;

// A directory, or a URL with the scheme file, http or redis.
toolchain::SharedCache parse_cache(const std::string& text);

// Overwrites the credentials of --cache in the memory that /proc/PID/cmdline shows to other users, and points
// that element of `argv` at an intact copy.
void mask_cache_credentials(std::span<char*> argv);

// A comma-separated list of [USER@]HOST[/JOBS], where HOST is any destination that ssh accepts.
std::vector<toolchain::Worker> parse_workers(const std::string& list);

// The output of `t4p worker`.
std::string format_worker_description(const toolchain::NativeTools& native_tools, int jobs);
// Serves one compile on standard input and output, if `native_tools` has the identity `expected_compiler`.
int serve_compile(const toolchain::NativeTools& native_tools, const std::string& multiarch,
                  const std::string& expected_compiler, const fs::path& scratch);

// One of a worker's slots for whole steps, with a connection to `t4p worker --step`.
struct StepWorker {
  std::string destination;
  Fd connection;
  std::string error;  // Why the worker is unusable, once that is known.
};

// The usable ones of the requested cache and workers. It logs a warning for each other one.
class Remote : public toolchain::RemoteCompilation {
 public:
  // Must run before t4p enters its namespaces.
  Remote(std::optional<toolchain::SharedCache> requested_cache,
         std::vector<toolchain::Worker> requested_workers, const config::Profile& profile);

  // Removes the workers whose compiler packages differ from those of `native_tools`.
  void remove_incompatible_workers(const toolchain::NativeTools& native_tools);

  bool has_step_slot() const;
  // Takes a slot of the worker that has the most free ones. Requires has_step_slot().
  StepWorker acquire_step_worker();
  // After an error, the worker gets only compiles.
  void release_step_worker(const StepWorker& worker);

 private:
  struct StepService {
    size_t index = 0;
    int free_slot_count = 0;
  };

  std::optional<TempDirectory> socket_directory_;
  std::map<std::string, StepService> step_services_;  // By destination.
  std::optional<sandbox::Relay> step_relay_;          // Not `relay`, whose services a sandbox can reach.
};

}  // namespace t4p::remote
