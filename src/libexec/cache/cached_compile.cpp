#include "cached_compile.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <ranges>

#include "../execute.hpp"
#include "absence_reader.hpp"
#include "recorder.hpp"
#include "result.hpp"
#include "storage.hpp"
#include "tracer.hpp"

namespace t4p::cache {
namespace {

struct CachedResult {
  std::string command_key;
  std::string_view input_list;
  std::string result_key;
  std::string entry;
};

void store_result(Storage& storage, const CachedResult& result) {
  constexpr size_t max_older_list_count = 7;
  storage.put_entry(result.result_key, result.entry);
  const std::string previous_manifest = decompress(storage.get_entry(result.command_key));
  auto older_lists = parse_fields(previous_manifest);
  std::erase(older_lists, result.input_list);
  std::string manifest;
  append_field(manifest, result.input_list);
  for (const auto list : older_lists | std::views::take(max_older_list_count)) append_field(manifest, list);
  storage.put_entry(result.command_key, compress(manifest));
}

class CompilerCache {
 public:
  CompilerCache(const CacheSettings& settings, Arguments ignored_paths)
      : settings_(settings),
        ignored_paths_(std::move(ignored_paths)),
        hasher_(settings.records_directory + "/hashes"),
        local_(settings.directory) {
    if (settings.shared_cache_port != 0) shared_.emplace(settings.shared_cache_port);
  }

  bool replay_compile(const std::string& command_key) {
    const bool is_hit = replay_from(local_, command_key) || (shared_ && replay_from(*shared_, command_key));
    if (is_hit) count_event(settings_, toolchain::cache_hit_event);
    return is_hit;
  }

  int record_compile(const std::string& command_key, const std::string& program, const Arguments& argv) {
    // A server may close a connection that is idle during the compile.
    if (shared_) shared_->disconnect();
    const FileDescriptor output_file(memfd_create("stdout", MFD_CLOEXEC));
    const FileDescriptor error_file(memfd_create("stderr", MFD_CLOEXEC));
    if (!output_file || !error_file) exec_program(program, argv);
    Recorder recorder(hasher_, program == settings_.distcc, ignored_paths_);
    const AbsenceReader absences;
    const int status = run_traced(
        [&] {
          dup2(output_file.get(), STDOUT_FILENO);
          dup2(error_file.get(), STDERR_FILENO);
          absences.export_log();
          exec_program(program, argv);
        },
        std::bind_front(&Recorder::record_access, &recorder));
    const std::string output = read_regular_file(output_file.get()).value_or("");
    const std::string errors = read_regular_file(error_file.get()).value_or("");
    write_fully(STDOUT_FILENO, output);
    write_fully(STDERR_FILENO, errors);
    if (status != 0) return status;

    count_event(settings_, toolchain::cache_miss_event);
    if (!absences.read_paths(std::bind_front(&Recorder::record_absence, &recorder))) return 0;
    const auto recording = recorder.create_recording(command_key);
    if (!recording) return 0;
    const CachedResult result{command_key, recording->input_list, recording->result_key,
                              pack_result(recording->result_key, output, errors, recording->output_paths)};
    if (result.entry.empty()) return 0;
    store_result(local_, result);
    if (shared_) store_result(*shared_, result);
    return 0;
  }

 private:
  bool replay_from(Storage& storage, const std::string& command_key) {
    const std::string manifest = decompress(storage.get_entry(command_key));
    for (const auto input_list : parse_fields(manifest)) {
      ResultKeyBuilder key_builder(command_key, input_list);
      inspect_inputs(input_list, hasher_, std::bind_front(&ResultKeyBuilder::add_state, &key_builder));
      const auto result_key = key_builder.compute_key();
      if (!result_key) continue;
      const CachedResult result{command_key, input_list, *result_key, storage.get_entry(*result_key)};
      if (!replay_result(result.result_key, result.entry)) continue;
      if (&storage != &local_) {
        store_result(local_, result);
      } else if (shared_ && shared_->lacks_entry(result.result_key)) {
        store_result(*shared_, result);
      }
      return true;
    }
    return false;
  }

  const CacheSettings& settings_;
  Arguments ignored_paths_;
  FileHasher hasher_;
  LocalStorage local_;
  std::optional<SharedStorage> shared_;
};

}  // namespace

void count_event(const CacheSettings& settings, char event) {
  const std::string path = settings.records_directory + "/" + toolchain::cache_statistics_file;
  write_fully(FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)).get(),
              {&event, 1});
}

int run_cached_compile(const CompileCommand& command, const CacheSettings& settings,
                       const std::function<void()>& acquire_job_slot) {
  CompilerCache cache(settings, list_ignored_paths(command));
  std::string command_key = compute_command_key(command, settings.compiler_identity);
  if (cache.replay_compile(command_key)) return 0;

  const auto distribution =
      settings.distcc.empty() ? Distribution::local_only : classify_distribution(command);
  if (distribution == Distribution::local_only) {
    acquire_job_slot();
    return cache.record_compile(command_key, command.program, command.argv);
  }
  if (distribution != Distribution::exact) {
    // A build without workers must not get these objects.
    command_key = format_hex(compute_digest(command_key + std::to_string(std::to_underlying(distribution))));
    if (cache.replay_compile(command_key)) return 0;
  }
  // distcc limits the local jobs itself.
  Arguments argv{settings.distcc};
  argv.append_range(command.argv);
  // The preprocessor then looks for precompiled headers. If it uses one, the worker fails, as for .incbin.
  if (distribution != Distribution::without_precompiled_header) argv.emplace_back("-fpch-preprocess");
  return cache.record_compile(command_key, settings.distcc, argv);
}

}  // namespace t4p::cache
