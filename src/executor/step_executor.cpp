#include "step_executor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "t4p/graph/cache_key.hpp"
#include "t4p/report/history.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/time.hpp"

namespace t4p::executor {
namespace {

using graph::StepIndex;

// Each recipe file has caches of its own, so that none can write objects or crates that another gets.
std::string get_recipe_scope(const config::Recipe& recipe) {
  const fs::path file = fs::weakly_canonical(recipe.file);
  const bool is_shipped = file.parent_path() == fs::weakly_canonical(get_share_directory() / "recipes");
  return fmt::format(
      "recipe-{}-{}", recipe.name,
      sha256((is_shipped ? "shipped" : file.string()) + (recipe.member ? recipe.member->origin : ""))
          .substr(0, 16));
}

}  // namespace

StepExecutor::StepExecutor(RunState& state)
    : state_(state),
      checkpoints_(state.store),
      migration_(state),
      publisher_(state, migration_),
      steps_(state.plan.steps.size()) {}

RunResources& StepExecutor::get_resources() {
  if (!resources_) state_.report.lock = resources_.emplace(state_).get_lock_name();
  return *resources_;
}

void StepExecutor::save_report() {
  if (state_.options.saves_report) report_writer_.save(state_.store, state_.report);
  if (state_.options.on_change) state_.options.on_change(state_.report);
}

void StepExecutor::sync_checkpoints() {
  checkpoints_.make_durable(std::exchange(unsynced_keys_, {}));
}

void StepExecutor::reset() {
  std::ranges::fill(state_.checkpoints, std::nullopt);
  for (auto& step : steps_) step.action_key.clear();
  state_.report.artifacts.clear();
  state_.errors.clear();
  publisher_.reset();
}

std::map<StepIndex, steps::Checkpoint> StepExecutor::collect_inputs(StepIndex index) const {
  std::map<StepIndex, steps::Checkpoint> inputs;
  for (const StepIndex dependency : state_.plan.nodes[index].dependencies)
    inputs[dependency] = state_.checkpoints[dependency].value();
  return inputs;
}

void StepExecutor::compute_action_key(StepIndex index) {
  const planner::Step& step = state_.plan.steps[index];
  StepState& step_state = steps_[index];
  step_state.editable_inputs.clear();
  graph::CacheKey key = graph::compute_key(
      [&](graph::FieldVisitor& visitor) { steps::visit_action(visitor, step.action); },
      {.get_identity =
           [&](graph::Dependency dependency) {
             return state_.checkpoints[dependency.index].value().get_identity(dependency.output);
           },
       .get_step_id = [&](graph::Dependency dependency) { return state_.plan.steps[dependency.index].id; },
       .get_hash =
           [&](const graph::ExternalInput& input) {
             std::string& hash = external_hashes_[input.cache_id];
             if (hash.empty()) hash = input.compute_hash();
             if (input.is_editable) step_state.editable_inputs.emplace_back(input, hash);
             return hash;
           }});
  step_state.action_key = std::move(key.text);
  state_.report.steps[index].parts = report::pack_key_parts(key.parts);
  if (!step.pin) return;
  step_state.pin_request = step.pin->text;
  if (const auto* install = std::get_if<steps::InstallPackages>(&step.action))
    step_state.pin_request += " " + steps::describe_install_request(
                                        *install, {.inputs = collect_inputs(index), .store = state_.store});
}

store::Pin StepExecutor::find_pin(StepIndex index) {
  const planner::Step& step = state_.plan.steps[index];
  const std::string& request = steps_[index].pin_request;
  if (!pins_.contains(request) && !state_.options.refresh) {
    auto pin =
        store::PinStore(state_.store).find(request).or_else([&] { return migration_.find_pin(index); });
    if (pin) pins_[request] = *pin;
  }
  store::Pin pin = pins_.contains(request) ? pins_.at(request) : store::Pin{};
  return step.locked && pin.answer != step.pin.value().locked_answer
             ? store::Pin{step.pin.value().locked_answer}
             : pin;
}

bool StepExecutor::load_checkpoint(StepIndex index, bool for_use) {
  const planner::Step& step = state_.plan.steps[index];
  StepState& step_state = steps_[index];
  report::StepReport& status = state_.report.steps[index];
  if (step_state.action_key.empty()) compute_action_key(index);
  status.key = step_state.action_key;
  if (step.pin) {
    const std::string answer = find_pin(index).answer;
    status.is_pinned = !answer.empty();
    // Until the answer is known, steps with the same request wait for each other.
    status.key = answer.empty() ? sha256(step_state.pin_request).substr(0, step_state.action_key.size())
                                : add_answer_to_key(step_state.action_key, answer);
    if (answer.empty()) return false;
  }
  if (step.always_runs && !step_state.was_executed) return false;
  if (for_use) step_state.checkpoint_lock = checkpoints_.acquire_shared_lock(status.key);
  if (for_use && !step_state.checkpoint_lock) return false;
  const auto record = checkpoints_.find(status.key);
  if (!record) return false;

  const steps::StepResult& result =
      state_.checkpoints[index]
          .emplace(status.key, checkpoints_.get_directory(status.key), steps::parse_result(record->result))
          .result;
  status.status = result.skipped ? "skipped" : step_state.was_executed ? "ran" : "cached";
  status.log = state_.store.path() / "logs" / (status.key + ".log");
  status.note = redact(result.note);
  // Renews the pin's access time, unless another process has refreshed it meanwhile.
  if (for_use && step.pin &&
      store::PinStore(state_.store)
              .find(step_state.pin_request)
              .value_or(store::Pin{result.pin_answer})
              .answer == result.pin_answer)
    save_pin(state_.store, step, step_state.pin_request, result.pin_answer, status.key);
  return true;
}

// Only for a checkpoint that is about to be read, so that a build with nothing to do stays instant.
void StepExecutor::require_intact(StepIndex index) {
  const std::string& key = state_.checkpoints[index].value().key;
  if (verified_keys_.contains(key)) return;
  if (const auto record = checkpoints_.find(key); !record || !checkpoints_.is_intact(key, *record)) {
    spdlog::warn("{}: its checkpoint is damaged, and is made again", state_.plan.steps[index].id);
    checkpoints_.discard(key);
    throw DamagedCheckpoint{};
  }
  verified_keys_.insert(key);
}

steps::StepContext StepExecutor::make_context(StepIndex index) {
  const planner::Step& step = state_.plan.steps[index];
  RunResources& resources = get_resources();
  steps::StepContext context{.id = step.id,
                             .inputs = collect_inputs(index),
                             .store = state_.store,
                             .scratch = resources.get_scratch(),
                             .bytecode_cache = resources.get_scratch() / "bytecode",
                             .compiler_cache = {.slots = resources.get_scratch() / "slots",
                                                .jobs = resources.get_job_count(step.recipe)},
                             .offline = state_.options.offline,
                             .is_locked = step.locked};
  if (step.recipe != nullptr) context.recipe_scope = get_recipe_scope(*step.recipe);
  if (const auto* command = std::get_if<steps::RunCommand>(&step.action);
      command != nullptr && *command->uses_compiler_cache) {
    context.compiler_cache.cache = state_.store.ensure_directory("ccache") / context.recipe_scope;
    context.compiler_cache.cache_namespace = step.recipe->name;
  }
  return context;
}

// A recipe may be large enough to need all workers for its compiles. Secrets and the shared cache stay here.
bool StepExecutor::can_run_on_worker(StepIndex index) const {
  const planner::Step& step = state_.plan.steps[index];
  const auto* command = std::get_if<steps::RunCommand>(&step.action);
  return !state_.options.cache && !state_.project.profile.imported && command != nullptr &&
         step.recipe->member && step.recipe->member->is_inferred && !command->network &&
         command->download_cache.empty() && step.recipe->secrets.empty() &&
         std::ranges::none_of(state_.plan.nodes[index].dependencies, [&](StepIndex input) {
           return checkpoints_.find(state_.checkpoints[input].value().key)
               .value_or(store::Record{})
               .contains_secret;
         });
}

void StepExecutor::count_running_job(const StepJob& job, int change) {
  if (job.worker) {
    remote_job_count_ += change;
  } else if (std::holds_alternative<steps::RunCommand>(job.step.action)) {
    local_command_count_ += change;
  }
}

graph::StepExecutor::Decision StepExecutor::prepare(StepIndex index, size_t running_count) {
  constexpr int max_running_count = 8;
  if (load_checkpoint(index, true)) {
    publish_if_delivered(index);
    return Decision::cached;
  }
  const planner::Step& step = state_.plan.steps[index];
  report::StepReport& status = state_.report.steps[index];
  // One more than the cores, since most steps also wait for the network or the disk.
  const int jobs = get_resources().get_job_count(nullptr);
  if (running_keys_.contains(status.key)) return Decision::postpone;
  const bool has_local_slot =
      std::cmp_less(running_count - remote_job_count_, jobs == 1 ? 1 : std::min(jobs + 1, max_running_count));
  // The first command stays here, where it can send its compiles to all workers.
  const bool prefers_worker =
      local_command_count_ > 0 && get_resources().get_remote().has_step_slot() && can_run_on_worker(index);
  if (!has_local_slot && !prefers_worker) return Decision::postpone;
  for (const StepIndex dependency : state_.plan.nodes[index].dependencies) require_intact(dependency);

  status.status = "running";
  status.start = get_seconds_since(start_);
  status.cpu_seconds = 0;
  status.log = state_.store.ensure_directory("logs") / (status.key + ".log");
  StepState& step_state = steps_[index];
  step_state.job = std::make_unique<StepJob>(
      step, make_context(index), step_state.action_key, step_state.editable_inputs, step_state.pin_request,
      step.pin ? find_pin(index) : store::Pin{}, state_.options.refresh, status);
  if (prefers_worker) step_state.job->worker = get_resources().get_remote().acquire_step_worker();
  if (step.pin && !step.pin->fallback_text.empty() && !state_.options.refresh) {
    const auto latest = store::PinStore(state_.store).find(step.pin->fallback_text);
    step_state.job->context.previous_answer =
        latest ? latest->answer : migration_.find_latest_answer(step.id);
  }
  if (const auto* command = std::get_if<steps::RunCommand>(&step.action);
      command != nullptr && !command->network)
    step_state.job->context.compiler_cache.remote = get_resources().initialize_remote(command->root);
  running_keys_.insert(status.key);
  count_running_job(*step_state.job, 1);
  save_report();
  return Decision::execute;
}

void StepExecutor::execute(StepIndex index) {
  run_job(*steps_[index].job, state_.project.profile);
}

void StepExecutor::finish(StepIndex index, const std::exception_ptr& error, bool cancelled) {
  StepState& step_state = steps_[index];
  report::StepReport& status = state_.report.steps[index];
  const auto job = std::move(step_state.job);
  running_keys_.erase(status.key);
  count_running_job(*job, -1);
  status = job->status;
  if (job->worker) get_resources().get_remote().release_step_worker(*job->worker);
  if (error) {
    status.status = cancelled ? "pending" : "failed";
    if (!cancelled) publisher_.withdraw_if_rejected(index, error);
    if (!cancelled && !state_.options.throws_step_errors) record_error(index, error);
    if (state_.options.on_change) state_.options.on_change(state_.report);
    return;
  }
  step_state.was_executed = job->was_executed;
  if (job->was_executed) {
    verified_keys_.insert(status.key);
    unsynced_keys_.push_back(status.key);
  }

  if (job->step.pin)
    pins_[step_state.pin_request] = {
        job->pin.answer, job->step.pin->kind == planner::PinRequest::Kind::commit ? "" : status.key};
  if (job->step.locked && job->step.pin && job->pin.answer != job->step.pin->locked_answer)
    throw Error(ExitCode::bad_input, job->step.id + " gives another result than the lock file pins",
                "run `t4p lock` with the same recipes and options");
  if (!load_checkpoint(index, true)) throw DamagedCheckpoint{};
  if (job->was_executed) {
    spdlog::info("{}: {} in {}{}{}", status.id, status.status == "skipped" ? "skipped" : "done",
                 format_duration(status.seconds), status.note.empty() ? "" : ": ", status.note);
  }
  publish_if_delivered(index);
  save_report();
}

void StepExecutor::record_error(StepIndex index, const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& failure) {
    state_.errors.insert_or_assign(index, failure);
    spdlog::info("{}: failed", state_.plan.steps[index].id);
  } catch (...) {
    return;  // The runner throws it.
  }
}

void StepExecutor::publish_if_delivered(StepIndex index) {
  for (const auto& delivery : state_.plan.deliveries) {
    if (delivery.test != index || publisher_.publish_artifacts(delivery)) continue;
    get_resources();  // Discarding needs the user namespace.
    checkpoints_.discard(state_.checkpoints[delivery.audit].value().key);
    throw DamagedCheckpoint{};
  }
}

}  // namespace t4p::executor
