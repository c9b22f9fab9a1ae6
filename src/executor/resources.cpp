#include "resources.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "t4p/sandbox/emulator.hpp"

namespace t4p::executor {
namespace {

constexpr uint64_t mib = 1 << 20;

// A low estimate, for the steps that the report shows as pending.
uint64_t estimate_required_disk_bytes(const RunState& state) {
  const std::map<std::string, uint64_t> typical_sizes{{steps::FetchIndex::kind, 50 * mib},
                                                      {steps::UnpackNativeTools::kind, 500 * mib},
                                                      {steps::Bootstrap::kind, 500 * mib}};
  uint64_t bytes = 0;
  std::set<const config::Recipe*> counted;
  for (const auto& [step, status] : std::views::zip(state.plan.steps, state.report.steps)) {
    if (status.status != "pending") continue;
    if (const auto size = typical_sizes.find(steps::get_kind(step.action)); size != typical_sizes.end())
      bytes += size->second;
    if (std::holds_alternative<steps::RunCommand>(step.action) && counted.insert(step.recipe).second)
      bytes += step.recipe->disk;
  }
  return bytes;
}

void require_disk_space(const RunState& state) {
  const uint64_t free_bytes = state.store.get_free_bytes();
  if (free_bytes >= estimate_required_disk_bytes(state)) return;
  // Later steps may be cached too.
  Runner lookahead(state.project, state.plan, state.store, {});
  lookahead.load_cached_results();
  const uint64_t required_bytes = estimate_required_disk_bytes(lookahead.state());
  if (free_bytes >= required_bytes) return;
  throw Error(
      ExitCode::missing_host_requirement,
      fmt::format("this build needs at least {} of disk, and {} has {} free", format_size(required_bytes),
                  state.store.path().parent_path().string(), format_size(free_bytes)),
      more_disk_hint);
}

}  // namespace

SwapDecision decide_swap(const RunState& state) {
  const uint64_t required = state.project.profile.memory;
  const uint64_t capacity = host::get_resources().capacity;
  if (state.plan.deliveries.empty() || required == 0)
    return {0, "skipped: the build asks for no amount of memory"};
  if (required <= capacity)
    return {0, fmt::format("skipped: the profile asks for {}, and this machine has {}", format_size(required),
                           format_size(capacity))};
  const uint64_t bytes = ((required - capacity) / mib + 1) * mib;
  if (geteuid() != 0)
    return {bytes, fmt::format("skipped: adding the missing {} needs root", format_size(bytes))};
  return {bytes, fmt::format("add a swap file of {}, until the build ends", format_size(bytes))};
}

bool is_disk_full(const store::Store& store) {
  constexpr uint64_t min_free_bytes = 4 * mib;
  return store.get_free_bytes() < min_free_bytes;
}

RunResources::RunResources(const RunState& state) : state_(state) {
  const config::Profile& profile = state.project.profile;
  if (!profile.imported) sandbox::require_subordinate_ids();
  require_disk_space(state);
  // Swap and the relay come before the user namespace, in which even root cannot add swap.
  enable_swap_if_needed();
  const bool has_native_tools = std::ranges::any_of(state.plan.steps, [](const auto& step) {
    return std::holds_alternative<steps::UnpackNativeTools>(step.action);
  });
  remote_.emplace(state.options.cache,
                  has_native_tools ? state.options.workers : std::vector<toolchain::Worker>{}, profile);
  sandbox::enter_namespaces();
  host::require_program("bwrap", "bubblewrap");
  sandbox::require_emulator(profile.target);
  available_ = host::get_resources();
  store_lock_ = state.store.lock_store_shared();
  state.store.remove_stale_scratch();
  directory_.emplace(state.store);
}

void RunResources::enable_swap_if_needed() {
  const uint64_t missing_mib = decide_swap(state_).bytes / mib;
  if (missing_mib == 0) return;
  try {
    swap_.emplace(state_.store.ensure_directory("swap"), missing_mib * mib);
    spdlog::info("added {} MiB of swap for the duration of this build", missing_mib);
  } catch (const Error& error) {
    spdlog::warn(
        "this machine has {0} MiB less memory than the profile asks for, and t4p {1}. "
        "It continues with the jobs that fit. To add swap:\n"
        "  sudo fallocate -l {0}M /swapfile.t4p && sudo chmod 600 /swapfile.t4p && "
        "sudo mkswap /swapfile.t4p && sudo swapon /swapfile.t4p",
        missing_mib, error.what());
  }
}

int RunResources::get_job_count(const config::Recipe* recipe) const {
  return state_.options.jobs > 0
             ? state_.options.jobs
             : host::get_job_count(available_, recipe != nullptr ? recipe->memory_per_job : 0);
}

const toolchain::RemoteCompilation* RunResources::initialize_remote(const steps::Root& root) {
  if (!state_.options.cache && state_.options.workers.empty()) return nullptr;
  const auto get_checkpoint = [&](const auto& dependency) -> const auto& {
    return state_.checkpoints[dependency.value().index].value();
  };
  if (std::exchange(remote_initialized_, true)) return &*remote_;
  if (*root.worker_tools ||
      get_checkpoint(root.toolchain).get<steps::ToolchainResult>().native_compiler_verified) {
    remote_->remove_incompatible_workers(
        steps::get_native_tools(get_checkpoint(root.native_tools ? root.native_tools : *root.worker_tools)));
  } else if (!state_.options.workers.empty()) {
    spdlog::warn("--workers has no effect: it needs the native tools, and this build has none");
    remote_->workers.clear();
  }
  return &*remote_;
}

}  // namespace t4p::executor
