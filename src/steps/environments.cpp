// Published wheels, and the virtual environments that a wheelhouse's builds and tests run in.

#include "handlers.hpp"
#include "t4p/audit/auditor.hpp"
#include "t4p/util/url.hpp"
#include "workspace.hpp"

namespace t4p::steps {

StepResult execute_action(const FetchWheel& action, const StepContext& context) {
  const std::string name = fs::path(url_decode(config::get_url_file_name(action.download.url))).filename();
  const fs::path file = context.staging.out() / artifacts_directory / name;
  copy_atomically(fetch::download_by_hash(action.download, context.get_fetcher()), file);
  BundleResult result{.metadata = {wheel::read_metadata(file)}};
  // The audit reports a library that none of these has.
  if (action.target && !name.ends_with("-any.whl")) {
    for (const auto& soname : audit::list_system_libraries({file}, *action.target, context.scratch)) {
      for (const auto& package : audit::guess_package_names(soname))
        result.required_packages.push_back("?" + package);
    }
  }
  return {.identity = action.download.sha256 + name, .note = name, .data = result};
}

void create_environment(const Root& root, const StepContext& context, const fs::path& upper,
                        const std::vector<fs::path>& wheels, const std::vector<fs::path>& tool_wheels,
                        const Strings& arguments) {
  Strings argv{"t4p-host-python", "/.t4p/data/create_environment.py"};
  fs::create_directories(context.bytecode_cache);
  Workspace::Options options{.mode = Workspace::Mode::inspect,
                             .upper = upper,
                             .binds = {{context.bytecode_cache, "/.t4p/bytecode", true}}};
  for (const auto& wheel : wheels) options.binds.push_back({wheel, input_mount_point / wheel.filename()});
  for (const auto& wheel : tool_wheels)
    options.binds.push_back({wheel, input_mount_point / "tools" / wheel.filename()});
  append(argv, arguments);
  require_success(Workspace(root, context, options).run(argv, "/"), "create_environment.py");
}

StepResult execute_action(const CreateEnvironment& action, const StepContext& context) {
  Strings arguments{build_environment_directory};
  append(arguments, action.system_modules);
  create_environment(action.root, context, context.staging.layer(), list_wheels(action.wheels, context),
                     list_wheels(action.tool_wheels, context), arguments);
  return {};
}

}  // namespace t4p::steps
