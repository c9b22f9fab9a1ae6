#pragma once

#include "t4p/sandbox/relay.hpp"
#include "t4p/toolchain/launcher.hpp"
#include "t4p/toolchain/native_tools.hpp"

namespace t4p::toolchain {

// A directory, or else a server. None of this enters a sandbox.
struct SharedCache {
  fs::path directory;
  std::string scheme;  // "http" or "redis"
  std::string host;
  std::string port;
  std::string path;  // An HTTP prefix, or a Redis database. Empty, or with a leading slash.
  std::string user;
  std::string password;
};

struct Worker {
  std::string destination;  // For ssh.
  int jobs = 0;             // 0: as many as it offers.
  StringMap compiler;       // The versions of its packages.
  int port = 0;
};

// The other machines that a build uses, and the relay through which its sandboxes reach them.
struct RemoteCompilation {
  std::optional<SharedCache> cache;  // The relay's first service.
  std::vector<Worker> workers;
  std::optional<sandbox::Relay> relay;
};

// The caches, workers and job limit of one step's compiles.
struct CompilerCacheConfig {
  // Results of compiles. The step can write to it, so it must belong to one recipe. Empty: none.
  fs::path cache;
  // Only steps with the same value share entries of `remote->cache`. Empty: the step does not use that cache.
  std::string cache_namespace;
  // $T4P_RESUME in the step. Without `cache`, it also has the results of compiles.
  fs::path resume_directory;
  fs::path slots;    // Lock files that all steps of a run share. A compiler holds one while it runs.
  fs::path records;  // For this step only: statistics, distcc's log and memoized file hashes.
  int jobs = 1;      // On this machine.
  const RemoteCompilation* remote = nullptr;

  // Includes the workers' jobs.
  int get_total_job_count() const;
  // Adds the mounts, variables and relay that the launchers need.
  void configure_job(sandbox::Job& job) const;
  // `identity` stands for the native programs; the target's are inputs like any other file. Workers have only
  // the native tools' GCC.
  void configure_launcher(Launcher& launcher, const std::string& identity, bool can_use_workers) const;
  // "80 compile(s), 60 from the cache, 15 on workers"; empty if there were none.
  std::string summary() const;
};

}  // namespace t4p::toolchain
