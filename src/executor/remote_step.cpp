// The messages, in order:
//   to the worker    the request
//   to the build     `missing`, the keys of the inputs that the worker lacks
//   to the worker    an archive of those, if there are any
//   to the build     `log` any number of times, then `result` and an archive of the layer, or `failure`
// The worker may send `error` in place of any of its own.

#include "t4p/executor/remote_step.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "command_json.hpp"
#include "message_stream.hpp"
#include "run_directory.hpp"
#include "t4p/graph/cache_key.hpp"
#include "t4p/planner/plan.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/sandbox/namespaces.hpp"
#include "t4p/store/archive.hpp"
#include "t4p/util/host.hpp"

namespace t4p::executor {
namespace {

using nlohmann::json;

json make_request(const steps::RunCommand& action, const std::string& key,
                  const steps::StepContext& context) {
  json request{{"action", action},
               {"key", key},
               {"id", context.id},
               {"scope", context.recipe_scope},
               {"timeout", action.timeout->count()}};
  for (const auto& [path] : action.files)
    request["files"].push_back(
        {path.filename().string(), encode_bytes(read_file(path)), fs::status(path).permissions()});
  for (const auto& [index, input] : context.inputs)
    request["inputs"].push_back({index, input.key, steps::serialize_result(input.result)});
  return request;
}

json receive_response(const MessageStream& stream) {
  json response = stream.receive();
  if (response.contains("error")) throw Error(ExitCode::step_failed, response["error"].get<std::string>());
  return response;
}

void send_inputs(const MessageStream& stream, const Strings& missing_keys,
                 const steps::StepContext& context) {
  Strings names;
  const fs::path home = context.store.path().parent_path();
  for (const auto& input : std::views::values(context.inputs)) {
    if (contains(missing_keys, input.key)) names.push_back(input.directory.path.lexically_relative(home));
  }
  store::write_archive(home, sorted_unique(names), context.scratch / "inputs");
  stream.send_file(context.scratch / "inputs");
}

class StepServer {
 public:
  StepServer(const store::Store& store, const MessageStream& stream, const json& request,
             const fs::path& scratch)
      : stream_(stream),
        request_(request),
        action_(request.at("action").get<steps::RunCommand>()),
        context_{.id = request.at("id"), .store = store, .scratch = scratch} {}

  void serve(int job_count) {
    read_request();
    require_equal_key();
    sandbox::require_emulator(action_.root.target);
    receive_inputs();
    // The build sends nothing more, so the input ends only when it has gone.
    std::thread([] {
      if (char byte = 0; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) <= 0) kill(getpid(), SIGTERM);
    }).detach();
    const fs::path caches = context_.store.ensure_directory("ccache");
    context_.compiler_cache = {.cache = caches / get_file_name(request_.at("scope")),
                               .resume_directory = context_.scratch / "resume",
                               .slots = caches / "worker-slots",
                               .records = context_.scratch / "records",
                               .jobs = job_count};
    context_.log = [this](std::string_view output) { stream_.send({{"log", encode_bytes(output)}}); };
    const auto result = try_execute(true);
    if (!result) return stream_.send({{"failure", true}});
    store::write_archive(context_.staging.path, {"fs"}, context_.scratch / "layer");
    stream_.send({{"result", result->note}});
    stream_.send_file(context_.scratch / "layer");
  }

 private:
  static std::string get_file_name(const std::string& text) { return fs::path(text).filename(); }

  void read_request() {
    action_.timeout = {std::chrono::seconds(request_.at("timeout").get<int64_t>())};
    action_.root.tools = planner::list_root_tools(action_.root.target, host::get_machine());
    for (const auto& file : request_.value("files", json::array())) {
      const fs::path path = context_.scratch / "files" / get_file_name(file.at(0));
      write_file(path, decode_bytes(file.at(1)));
      fs::permissions(path, file.at(2).get<fs::perms>());
      action_.files.push_back({path});
    }
    for (const auto& input : request_.at("inputs")) {
      const std::string key = get_file_name(input.at(1));
      context_.inputs[input.at(0)] = {key, checkpoints_.get_directory(key), steps::parse_result(input.at(2))};
    }
  }

  void require_equal_key() const {
    const steps::Action action = action_;
    const graph::CacheKey key = graph::compute_key(
        [&](graph::FieldVisitor& visitor) { steps::visit_action(visitor, action); },
        {.get_identity =
             [&](graph::Dependency input) { return context_.get(input).get_identity(input.output); },
         .get_step_id = [](graph::Dependency) { return ""; },
         .get_hash = [](const graph::ExternalInput& input) { return input.compute_hash(); }});
    if (key.text != request_.at("key").get<std::string>())
      throw Error(ExitCode::missing_host_requirement,
                  "its t4p or its qemu is not the same as this machine's");
  }

  bool try_lock_input(const steps::Checkpoint& input) {
    Fd lock = checkpoints_.acquire_shared_lock(input.key);
    const auto record = checkpoints_.find(input.key);
    if (!lock || !record || !checkpoints_.is_intact(input.key, *record)) {
      checkpoints_.discard(input.key);
      return false;
    }
    if (steps::parse_result(record->result).identity != input.result.identity)
      throw Error(ExitCode::step_failed,
                  "its checkpoint " + input.key + " has other content than this machine's");
    input_locks_.push_back(std::move(lock));
    return true;
  }

  Strings list_missing_inputs() {
    Strings keys;
    for (const auto& input : std::views::values(context_.inputs)) {
      if (!try_lock_input(input)) keys.push_back(input.key);
    }
    return keys;
  }

  void receive_inputs() {
    // Parallel steps share their root, which is sent once.
    const Fd lock = context_.store.lock("transfer");
    const Strings missing_keys = list_missing_inputs();
    stream_.send({{"missing", missing_keys}});
    if (missing_keys.empty()) return;
    const fs::path archive = context_.scratch / "inputs";
    stream_.receive_file(archive);
    store::import_store(context_.store,
                        [&](const fs::path& directory) { extract_store_archive(archive, directory); });
    if (!list_missing_inputs().empty())
      throw Error(ExitCode::step_failed, "a checkpoint was damaged in transfer");
  }

  std::optional<steps::StepResult> try_execute(bool allows_native_python) {
    context_.allows_native_python = allows_native_python;
    context_.staging = {context_.scratch / (allows_native_python ? "native" : "emulated")};
    fs::create_directories(context_.staging.layer());
    try {
      return steps::execute(action_, context_);
    } catch (const steps::NeedsTargetPython& request) {
      context_.log(request.describe());
      return try_execute(false);
    } catch (const Error& error) {
      if (error.code != ExitCode::step_failed) throw;
      return std::nullopt;
    }
  }

  const MessageStream& stream_;
  const json& request_;
  steps::RunCommand action_;
  steps::StepContext context_;
  store::CheckpointStore checkpoints_{context_.store};
  std::vector<Fd> input_locks_;
};

}  // namespace

void extract_store_archive(const fs::path& archive, const fs::path& directory) {
  const fs::path file = sandbox::host_work / "archive";
  sandbox::Job job{.argv = {"tar", "--extract", "--same-owner", "--same-permissions", "--file", file},
                   .directory = sandbox::host_work / "store",
                   .binds = {{fs::absolute(archive), file}, {directory, sandbox::host_work / "store", true}}};
  append(job.argv, store::archive_options);
  std::string error_message;
  try {
    sandbox::run_on_host(
        job, [&](std::string_view output) { error_message += error_message.empty() ? output : ""; });
  } catch (const Error& error) {
    if (error.code != ExitCode::step_failed) throw;
    throw Error(ExitCode::bad_input, "it cannot be unpacked: " + trim(error_message),
                "the store is as it was", {archive});
  }
}

std::expected<std::optional<steps::StepResult>, std::string> execute_on_worker(
    const Fd& connection, const steps::RunCommand& action, const std::string& key,
    const steps::StepContext& context) {
  const MessageStream stream(connection.get(), connection.get());
  try {
    stream.send(make_request(action, key, context));
    const auto missing_keys = receive_response(stream).at("missing").get<Strings>();
    if (!missing_keys.empty()) send_inputs(stream, missing_keys, context);
    json response = receive_response(stream);
    for (; response.contains("log"); response = receive_response(stream))
      context.log(decode_bytes(response["log"]));
    if (response.contains("failure")) return std::nullopt;
    stream.receive_file(context.scratch / "layer");
    // Only the layer is taken, and only as a directory: the worker writes nothing else in this store.
    const TempDirectory unpacked(context.scratch);
    extract_store_archive(context.scratch / "layer", unpacked.path());
    if (!fs::is_directory(fs::symlink_status(unpacked.path() / "fs")))
      return std::unexpected("it sent no layer");
    fs::rename(unpacked.path() / "fs", context.staging.layer());
    return steps::StepResult{.note = response.at("result")};
  } catch (const std::exception& error) {
    return std::unexpected(error.what());
  }
}

void serve_step(const store::Store& store, int job_count) {
  const MessageStream stream(STDIN_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const json request = stream.receive();
    host::require_program("zstd", "zstd");
    sandbox::enter_namespaces();
    const Fd store_lock = store.lock_store_shared();
    const RunDirectory scratch(store);
    StepServer(store, stream, request, scratch.path()).serve(job_count);
  } catch (const std::exception& error) {
    stream.send({{"error", error.what()}});
    throw;
  }
}

}  // namespace t4p::executor
