// The actions that run in a recipe's build root.

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "handlers.hpp"
#include "workspace.hpp"

namespace t4p::steps {

StepResult execute_action(const InstallNeeds& action, const StepContext& context) {
  Workspace::Options options{.upper = context.staging.layer()};
  for (const auto& wheel : list_wheels(action.wheels, context))
    options.binds.push_back({wheel, input_mount_point / wheel.filename()});
  for (const auto bundle : action.staged_files) {
    const fs::path stage = context.get(bundle).directory.out() / stage_directory;
    if (fs::exists(stage))
      options.binds.push_back({stage, fmt::format("/.t4p/stages/{:04}", options.binds.size())});
  }
  Workspace(action.root, context, options).run_shipped({"install-needs.sh"});
  return {};
}

StepResult execute_action(const RunCommand& action, const StepContext& context) {
  Workspace::Options options{.upper = context.staging.layer(), .env = action.env, .network = action.network};
  if (action.keeps_symbols) options.env.emplace("T4P_KEEP_SYMBOLS", "1");
  for (const auto& [file] : action.files)
    options.binds.push_back({file, input_mount_point / file.filename()});
  if (!action.download_cache.empty()) {
    options.env["T4P_DOWNLOADS"] = "/.t4p/downloads";
    options.binds.push_back({context.store.ensure_directory("downloads/" + action.download_cache),
                             options.env["T4P_DOWNLOADS"], true});
    options.network = !context.offline;
  } else if (action.network && context.interactive) {
    options.network = !context.offline;
  } else if (action.network) {
    fetch::require_network(context.get_fetcher(), "what this step with `network: true` downloads");
  }
  for (const auto& name : action.secret_names) {
    options.env[name] = get_environment_variable(name);
    if (options.env[name].empty())
      throw Error(ExitCode::bad_input, "the secret " + name + " is not set",
                  "export it in t4p's environment, or remove it from `secrets`");
  }

  if (const auto compilers = action.root.native_compilers) {
    for (const auto& message : context.get(*compilers).get<CompilersResult>().fallbacks)
      spdlog::warn("{}: {}", context.id, message);
  }
  Workspace workspace(action.root, context, options);
  const fs::path directory = source_mount_point / action.directory;
  if (context.interactive) {
    Environment env = action.script.env;
    env["T4P_COMMAND"] = action.script.text;
    workspace.open_shell(directory, env);
    return {};
  }
  workspace.set_timeout(*action.timeout);
  require_success(workspace.run_script(action.script, directory), "its command");
  return {.note = context.compiler_cache.summary()};
}

}  // namespace t4p::steps
