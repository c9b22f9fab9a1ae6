#pragma once

#include "run_directory.hpp"
#include "t4p/executor/runner.hpp"
#include "t4p/remote/remote.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/swap.hpp"

namespace t4p::executor {

constexpr auto more_disk_hint = "make room, as `t4p clean` can, or point T4P_HOME at a larger disk";

bool is_disk_full(const store::Store& store);

// What running any step needs of the host: disk, memory, namespaces, a scratch directory and other machines.
// A run with nothing to do never creates it.
class RunResources {
 public:
  // Needs a process without threads.
  explicit RunResources(const RunState& state);

  const fs::path& get_scratch() const { return directory_->path(); }
  const std::string& get_lock_name() const { return directory_->get_lock_name(); }
  remote::Remote& get_remote() { return *remote_; }
  int get_job_count(const config::Recipe* recipe) const;
  // Null without --cache and --workers, or without a native compiler. The first call checks the workers.
  const toolchain::RemoteCompilation* initialize_remote(const steps::Root& root);

 private:
  void enable_swap_if_needed();

  const RunState& state_;
  std::optional<host::Swap> swap_;
  std::optional<remote::Remote> remote_;
  bool remote_initialized_ = false;
  host::Resources available_;
  Fd store_lock_;
  std::optional<RunDirectory> directory_;
};

}  // namespace t4p::executor
