#include <fmt/core.h>

#include "../session.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/executor/remote_step.hpp"
#include "t4p/remote/remote.hpp"
#include "t4p/util/host.hpp"

namespace t4p::cli {

ExitCode run_worker_command(const WorkerOptions& options) {
  constexpr uint64_t memory_per_job = 1ULL << 30;
  if (options.step_job_count > 0) {
    executor::serve_step(open_store(), options.step_job_count);
    return ExitCode::ok;
  }
  ProjectOptions project = options.project;
  project.run.saves_report = false;
  BuildSession session({config::make_worker_profile(options.suite, options.architecture)}, project,
                       planner::plan_native_tools);
  if (options.compiler.empty()) {
    const auto tools = steps::get_native_tools(session.runner.get_verified_last_checkpoint());
    fmt::print("{}\n", remote::format_worker_description(
                           tools, host::get_job_count(host::get_resources(), memory_per_job)));
    return ExitCode::ok;
  }
  session.runner.run();
  sandbox::enter_namespaces();
  const Fd store_lock = session.store.lock_store_shared();
  const int exit_code = remote::serve_compile(
      steps::get_native_tools(session.runner.state().checkpoints.back().value()),
      session.project.profile.target.multiarch, options.compiler, session.store.ensure_directory("scratch"));
  return exit_code == 0 ? ExitCode::ok : ExitCode::step_failed;
}

}  // namespace t4p::cli
