#pragma once

#include "t4p/sandbox/relay.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/process.hpp"

namespace t4p::sandbox {

struct Bind {
  fs::path from;
  fs::path to;
  bool writable = false;
};

struct Job {
  Strings argv;
  StringMap env;
  fs::path directory = "/";
  std::vector<Bind> binds;
  bool network = false;
  int lock = -1;                 // Stays held until the sandbox's last process is gone, even if t4p dies.
  const Relay* relay = nullptr;  // Only without the network.
  std::string relay_scope;       // See Relay::open_channel.
  std::chrono::seconds timeout{0};
  Streams streams = Streams::captured;
};

// Makes `job` run `script` with `bash -e -o pipefail`. The text is on no command line, which other users can
// read. Call it after any change that replaces `job.env`.
void set_shell_script(Job& job, const std::string& script);

// Runs a job with `root` as its "/". Returns its exit code; a failure of the sandbox itself is an Error.
int run_in_root(const fs::path& root, const Job& job, const OutputSink& output);

// Where jobs on the host find their binds: under /dev, since any other directory would hide something of the
// host's.
inline const fs::path host_work = "/dev/t4p";

// Runs one of the host's own programs, which can write nowhere but in the job's binds. Throws if it fails.
void run_on_host(Job job, const OutputSink& output);

// The host's settings for proxies and certificates.
StringMap get_network_environment();

}  // namespace t4p::sandbox
