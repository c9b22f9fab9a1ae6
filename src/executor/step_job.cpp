#include "step_job.hpp"

#include <spdlog/spdlog.h>

#include <cstring>

#include "migration.hpp"
#include "resources.hpp"
#include "t4p/executor/remote_step.hpp"
#include "t4p/report/diagnosis.hpp"
#include "t4p/report/step_log.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/file_tree.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/time.hpp"

namespace t4p::executor {
namespace {

// Writes the duration and CPU time of its own lifetime into a step's report.
class Stopwatch {
 public:
  explicit Stopwatch(report::StepReport& status) : status_(status) {}
  ~Stopwatch() {
    status_.seconds = get_seconds_since(start_);
    status_.programs = meter_.programs();
    for (const auto& program : status_.programs) status_.cpu_seconds += program.cpu_seconds;
  }

 private:
  report::StepReport& status_;
  CpuMeter meter_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::optional<std::string> find_header_directory(const steps::Root& root, const steps::StepContext& context,
                                                 const std::string& header) {
  const sandbox::Overlay mounted = steps::mount_layers(steps::list_layers(root), context);
  for (const char* top : {"/usr/include", "/usr/local/include"}) {
    const auto directory = resolve_in_root(mounted.path(), top);
    for (const auto& entry :
         directory ? fs::recursive_directory_iterator(*directory) : fs::recursive_directory_iterator()) {
      const std::string path = top / entry.path().lexically_relative(*directory);
      // The C++ library and the kernel have private headers with common names.
      if (path.ends_with("/" + header) &&
          !matches_any({"*/c++/*", "*/linux/*", "*/asm*/*", "*/bits/*", "*/sys/*"}, path))
        return path.substr(0, path.size() - header.size() - 1);
    }
  }
  return std::nullopt;
}

std::optional<steps::StepResult> restore_pinned_checkpoint(const StepJob& job) {
  if (job.pin.checkpoint.empty()) return std::nullopt;
  const auto record = store::CheckpointStore(job.context.store).find(job.pin.checkpoint);
  if (!record || !steps::copy_checkpoint(job.pin.checkpoint, job.context)) return std::nullopt;
  return record->result.empty() ? convert_v1_result(job.step, *record) : steps::parse_result(record->result);
}

class JobRunner {
 public:
  JobRunner(StepJob& job, const config::Profile& profile)
      : job_(job),
        context_(job.context),
        profile_(profile),
        checkpoints_(job.context.store),
        name_(job.status.key) {}

  void run() {
    sandbox::isolate_thread();
    const Fd lock = context_.store.lock(
        name_, [&] { spdlog::info("{}: waiting for another t4p that is at this step", job_.step.id); });
    if (find_result_of_other_process()) return;
    job_.was_executed = true;
    const Stopwatch stopwatch(job_.status);
    context_.lock = lock.get();
    context_.allows_native_python = true;

    context_.pinned_answer = job_.pin.answer;
    context_.restore_pinned_checkpoint = [this] { return restore_pinned_checkpoint(job_); };
    const fs::path run_scratch = context_.scratch;
    for (bool is_retry = false;; is_retry = true) {
      const TempDirectory scratch(run_scratch);
      context_.scratch = scratch.path();
      context_.compiler_cache.records = scratch.path() / "records";
      if (const auto result = try_execute(is_retry)) return commit(*result);
    }
  }

 private:
  bool is_incremental() const {
    const auto* command = std::get_if<steps::RunCommand>(&job_.step.action);
    return command != nullptr && *command->incremental;
  }

  bool find_result_of_other_process() {
    const bool is_pinned = !job_.pin_request.empty();
    if (is_pinned && job_.pin.answer.empty() && !job_.refresh)
      job_.pin = store::PinStore(context_.store).find(job_.pin_request).value_or(store::Pin{});
    if (job_.step.always_runs || (is_pinned && job_.pin.answer.empty())) return false;
    const std::string key = is_pinned ? add_answer_to_key(job_.action_key, job_.pin.answer) : name_;
    job_.checkpoint_lock = checkpoints_.acquire_shared_lock(key);
    if (!job_.checkpoint_lock || !checkpoints_.find(key)) return false;
    job_.status.key = key;
    return true;
  }

  // Always from an empty layer, so that nothing half-written survives. nullopt asks for a retry.
  std::optional<steps::StepResult> try_execute(bool is_retry) {
    const bool is_resumed = fs::exists(checkpoints_.get_resume_directory(name_));
    context_.staging = checkpoints_.create_staging_directory(name_);
    if (is_incremental()) context_.compiler_cache.resume_directory = checkpoints_.get_resume_directory(name_);
    spdlog::debug("{}: {}", job_.step.id,
                  is_resumed ? "resuming with the compiles that had finished" : redact(job_.step.summary));
    report::StepLog log(job_.step.id, job_.status.log, is_retry);
    context_.log = [&](std::string_view output) { log.write(output); };
    try {
      auto result =
          job_.worker && !is_retry ? execute_remotely() : steps::execute(job_.step.action, context_);
      log.flush();
      return result;
    } catch (const steps::NeedsTargetPython& request) {
      log.write(request.describe());
      log.flush();
      context_.allows_native_python = false;
      return std::nullopt;
    } catch (const Interrupted&) {
      remove_tree(context_.staging.path);
      throw;
    } catch (Error& error) {
      bool is_full = is_disk_full(context_.store) || contains(error.what(), std::strerror(ENOSPC));
      if (!is_full) log.flush();
      const report::Diagnosis diagnosis = diagnose(log);
      is_full = is_full || diagnosis.disk_full;
      if (is_full || !is_incremental()) remove_tree(context_.staging.path);
      if (is_full)
        throw Error(ExitCode::missing_host_requirement,
                    job_.step.id + " failed: the store's disk is full\nlog: " + job_.status.log,
                    more_disk_hint);
      if (diagnosis.retry_with_fewer_jobs && context_.compiler_cache.jobs > 1) {
        spdlog::warn("{}: a compiler was killed for lack of memory; retrying with {} job(s)", job_.step.id,
                     context_.compiler_cache.jobs /= 2);
        return std::nullopt;
      }

      explain(error, diagnosis);
      throw;
    }
  }

  // After any failure the step runs locally, where it is diagnosed and can be debugged.
  std::optional<steps::StepResult> execute_remotely() {
    remote::StepWorker& worker = job_.worker.value();
    auto outcome = execute_on_worker(worker.connection, std::get<steps::RunCommand>(job_.step.action),
                                     job_.action_key, context_);
    worker.connection = Fd();
    if (!outcome) worker.error = outcome.error();
    auto result = outcome.value_or(std::nullopt);
    if (result)
      result->note += fmt::format("{}on the worker {}", result->note.empty() ? "" : ", ", worker.destination);
    if (!result)
      context_.log(fmt::format("t4p: it failed on the worker {}; starting again here\n", worker.destination));
    return result;
  }

  report::Diagnosis diagnose(const report::StepLog& log) const {
    report::FailureContext failure{profile_.target.arch.name, steps::get_kind(job_.step.action)};
    if (const auto* command = std::get_if<steps::RunCommand>(&job_.step.action))
      failure.find_header = [this, command](const std::string& header) {
        return find_header_directory(command->root, context_, header);
      };
    return report::diagnose(job_.status.log, log.start(), failure);
  }

  // In place, so that the exception keeps its type.
  void explain(Error& error, const report::Diagnosis& diagnosis) const {
    if (!error.location.file.empty() && error.code == ExitCode::bad_input) return;
    std::string text = fmt::format("{} failed: {}", job_.step.id, error.what());
    // `t4p test` has its wheels already.
    if (const auto* rejection = dynamic_cast<const steps::RejectedError*>(&error);
        rejection != nullptr && !job_.step.always_runs) {
      for (const auto& file : rejection->artifacts) {
        const fs::path copy = context_.store.ensure_directory("rejected") / profile_.name / file.filename();
        copy_atomically(file, copy);
        text += "\nkept for inspection: " + copy.string();
      }
    }
    for (const auto& line : diagnosis.excerpt) text += "\n  | " + line;
    text += "\nlog: " + job_.status.log;
    if (!diagnosis.cause.empty()) text += "\ncause: " + diagnosis.cause;
    error = Error(error.code, text, error.hint.empty() ? diagnosis.hint : error.hint, error.location);
  }

  void commit(const steps::StepResult& result) {
    for (const auto& [input, hash] : job_.editable_inputs) {
      if (input.compute_hash() == hash) continue;
      remove_tree(context_.staging.path);
      remove_tree(checkpoints_.get_resume_directory(name_));
      throw Error(ExitCode::step_failed,
                  fmt::format("{} failed: {} changed during the build", job_.step.id, input.label),
                  "run again");
    }
    if (!job_.pin_request.empty()) {
      if (!result.pin_answer.starts_with(job_.pin.answer))
        spdlog::warn("{}: the pinned result is no longer in the store, so it takes the current one",
                     job_.step.id);
      job_.pin.answer = result.pin_answer;
      job_.status.key = add_answer_to_key(job_.action_key, result.pin_answer);
      const fs::path log = fs::path(job_.status.log).replace_filename(job_.status.key + ".log");
      fs::rename(std::exchange(job_.status.log, log), log);
    }
    job_.checkpoint_lock = checkpoints_.commit(job_.status.key, context_.staging,
                                               {steps::serialize_result(result), result.content_key},
                                               list_secret_values(job_.step));
    remove_tree(checkpoints_.get_resume_directory(name_));
    // The secret may be in a compiled object.
    if (const fs::path& cache = context_.compiler_cache.cache;
        !cache.empty() && !job_.step.recipe->secrets.empty() &&
        checkpoints_.find(job_.status.key).value_or(store::Record{}).contains_secret)
      write_file(cache / store::secret_marker_name, "");
    // Before the lock is released, so that a waiting process finds it.
    save_pin(context_.store, job_.step, job_.pin_request, result.pin_answer, job_.status.key);
  }

  StepJob& job_;
  steps::StepContext& context_;
  const config::Profile& profile_;
  store::CheckpointStore checkpoints_;
  std::string name_;
};

}  // namespace

Strings list_secret_values(const planner::Step& step) {
  Strings values;
  for (const auto& name : step.recipe != nullptr ? step.recipe->secrets : Strings{})
    values.push_back(get_environment_variable(name));
  std::erase_if(values, [](const auto& value) { return value.size() < min_distinctive_secret_size; });
  return values;
}

std::string add_answer_to_key(const std::string& action_key, const std::string& answer) {
  return sha256(action_key + answer).substr(0, action_key.size());
}

void save_pin(const store::Store& store, const planner::Step& step, const std::string& request,
              const std::string& answer, const std::string& key) {
  using Kind = planner::PinRequest::Kind;
  if (!step.pin || step.locked) return;
  // A source's checkpoint depends on more than its request, and can be made again from the answer.
  const bool is_source = step.pin->kind == Kind::commit || step.pin->kind == Kind::pypi;
  if (!step.pin->fallback_text.empty()) store::PinStore(store).save(step.pin->fallback_text, {answer});
  store::PinStore(store).save(request, {answer, is_source ? "" : key,
                                        step.pin->kind == Kind::index || step.pin->kind == Kind::packages});
}

void run_job(StepJob& job, const config::Profile& profile) {
  JobRunner(job, profile).run();
}

}  // namespace t4p::executor
