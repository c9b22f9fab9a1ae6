#include "t4p/steps/execute.hpp"

#include <spdlog/spdlog.h>

#include "handlers.hpp"
#include "workspace.hpp"

namespace t4p::steps {

StepResult execute(const Action& action, const StepContext& context) {
  try {
    return std::visit([&](const auto& typed) { return execute_action(typed, context); }, action);
  } catch (const fs::filesystem_error& error) {
    context.log(std::string(error.what()) + "\n");
    throw Error(ExitCode::step_failed, error.code().message());
  }
}

void open_shell(const Action& action, const StepContext& context) {
  if (std::holds_alternative<RunCommand>(action))
    spdlog::info("the step's command is in $T4P_COMMAND; nothing that you do here reaches a checkpoint");
  if (std::holds_alternative<RunCommand>(action) || std::holds_alternative<TestWheels>(action)) {
    execute(action, context);
    return;
  }
  const Root& root = *find_root(action);
  const bool has_source = !root.sources.empty();
  Workspace(root, context,
            {.mode = has_source ? Workspace::Mode::build : Workspace::Mode::inspect,
             .upper = context.staging.layer(),
             .env = std::visit(
                 [](const auto& typed) {
                   if constexpr (requires { typed.env; }) return typed.env;
                   return Environment{};
                 },
                 action)})
      .open_shell(has_source ? source_mount_point : "/");
}

bool copy_checkpoint(const std::string& key, const StepContext& context) {
  const store::CheckpointStore checkpoints(context.store);
  const Fd lock = checkpoints.acquire_shared_lock(key, false);
  const auto record = checkpoints.find(key);
  if (!lock || !record || !checkpoints.is_intact(key, *record)) return false;
  const fs::path from = sandbox::host_work / "from";
  const fs::path to = sandbox::host_work / "to";
  // Extended attributes say what a layer hides, so failing to copy one has to be an error.
  sandbox::run_on_host(
      {.argv = {"cp", "--archive", "--preserve=xattr", from / "fs", from / "out", to},
       .binds = {{checkpoints.get_directory(key).path, from}, {context.staging.path, to, true}}},
      context.log);
  context.log("copied from the checkpoint " + key + ", which has the same content\n");
  return true;
}

fs::path get_local_file(const FileOrDownload& file, const StepContext& context) {
  return file.download ? fetch::download(*file.download, context.get_fetcher()) : file.file.value().path;
}

config::ArchiveKey get_archive_key(const SigningKey& key) {
  return {key.keyring.file.value_or(InputFile{}).path, key.keyring.download, key.fingerprints};
}

std::vector<fs::path> list_artifacts(const Dependencies& steps, const StepContext& context) {
  std::vector<fs::path> files;
  for (const auto step : steps)
    files.append_range(list_directory(context.get(step).directory.out() / artifacts_directory));
  return files;
}

std::vector<fs::path> list_wheels(const Dependencies& steps, const StepContext& context) {
  auto files = list_artifacts(steps, context);
  std::erase_if(files, std::not_fn(is_wheel));
  return files;
}

}  // namespace t4p::steps
