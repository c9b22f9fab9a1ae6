#include "workspace.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "t4p/rootfs/dpkg.hpp"
#include "t4p/rootfs/host_root.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/toolchain/tool_overlay.hpp"

namespace t4p::steps {
namespace {

// Fixed, so that caches hit and builds repeat. The date is the earliest that a zip file can hold, plus a day.
Environment get_base_environment(int job_count) {
  const std::string jobs = std::to_string(job_count);
  return {{"HOME", "/root"},
          {"LANG", "C.UTF-8"},
          {"TZ", "UTC"},
          {"PYTHONHASHSEED", "0"},
          {"PYTHONUNBUFFERED", "1"},
          {"SOURCE_DATE_EPOCH", "315619200"},
          {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
          {"PIP_ROOT_USER_ACTION", "ignore"},
          {"T4P_FILES", input_mount_point},
          {"T4P_STAGE", stage_mount_point},
          {"T4P_JOBS", jobs},
          {"MAX_JOBS", jobs},
          {"CARGO_BUILD_JOBS", jobs},
          {"CMAKE_BUILD_PARALLEL_LEVEL", jobs}};
}

void enable_network(const fs::path& layer, sandbox::Job& job) {
  job.network = true;
  const StringMap settings = sandbox::get_network_environment();
  for (const auto& [name, value] : settings) job.env[name] = value;
  // Copies, because a root's own resolv.conf is often a dangling link.
  for (const fs::path name : {"etc/resolv.conf", "etc/hosts"}) {
    if (const auto text = try_read_file("/" / name)) write_file(layer / name, *text);
  }
  const auto certificate_file = settings.find("SSL_CERT_FILE");
  if (const auto text =
          try_read_file(certificate_file != settings.end() ? certificate_file->second
                                                           : "/etc/ssl/certs/ca-certificates.crt")) {
    write_file(layer / ".t4p/certificates", *text);
    job.env["SSL_CERT_FILE"] = job.env["PIP_CERT"] = "/.t4p/certificates";
  }
}

std::vector<fs::path> list_layer_paths(const Dependencies& layers, const StepContext& context) {
  std::vector<fs::path> paths;
  for (const auto layer : layers) paths.push_back(context.get(layer).directory.layer());
  return paths;
}

Strings list_host_directories(const Dependencies& layers, const StepContext& context) {
  Strings directories;
  for (const auto layer : layers) {
    if (const auto* result = std::get_if<LayerResult>(&context.get(layer).result.data))
      append(directories, result->host_directories);
  }
  return directories;
}

// A later source's layer would silently replace such a link with a directory.
void require_no_link_above_sources(const Root& root, const StepContext& context) {
  for (auto source = root.sources.begin(); source != root.sources.end(); ++source) {
    for (fs::path parent = fs::path(source->directory).parent_path(); !parent.empty();
         parent = parent.parent_path()) {
      for (auto earlier = root.sources.begin(); earlier != source; ++earlier) {
        if (!fs::is_symlink(context.get(earlier->step).directory.layer() /
                            source_mount_point.relative_path() / parent))
          continue;
        throw Error(ExitCode::bad_input,
                    fmt::format("`into: {}` leads through the link {}", source->directory, parent.string()),
                    "name the directory itself");
      }
    }
  }
}

// bubblewrap would otherwise create the mount points in the step's own layer.
void add_mount_points(const fs::path& layer, const sandbox::Job& job) {
  for (const char* name : {"dev", "proc"}) fs::create_directories(layer / name);
  for (const auto& bind : job.binds) {
    const fs::path mount_point = layer / bind.to.relative_path();
    if (fs::is_directory(bind.from)) {
      fs::create_directories(mount_point);
    } else {
      write_file(mount_point, "");
    }
  }
}

}  // namespace

toolchain::NativeTools get_native_tools(const Checkpoint& checkpoint) {
  return {checkpoint.directory.out() / "root",
          rootfs::get_package_versions(checkpoint.get<LayerResult>().files)};
}

Dependencies list_layers(const Root& root) {
  Dependencies layers = root.system;
  for (const auto& source : root.sources) layers.push_back(source.step);
  layers.append_range(root.work);
  return layers;
}

sandbox::Overlay mount_layers(const Dependencies& layers, const StepContext& context) {
  return {list_layer_paths(layers, context), {}, context.scratch, list_host_directories(layers, context)};
}

Environment get_root_environment(const Root& root, const StepContext& context) {
  Environment env{{"PATH", rootfs::default_search_path}};
  for (const auto layer : root.system) {
    for (const auto& line : context.get(layer).get<LayerResult>().environment) {
      const size_t sign = line.find('=');
      if (sign != std::string::npos && sign > 0) env[line.substr(0, sign)] = line.substr(sign + 1);
    }
  }
  Strings path = root.path;
  path.push_back(env["PATH"]);
  env["PATH"] = join(path, ":");
  return env;
}

Workspace::Workspace(const Root& root, const StepContext& context, const Options& options)
    : context_(context), directory_(context.scratch) {
  require_no_link_above_sources(root, context);
  job_ = {.env = get_base_environment(context.compiler_cache.get_total_job_count()),
          .binds = options.binds,
          .lock = context.lock};
  job_.env.merge(get_root_environment(root, context));
  job_.env["PATH"].insert(0, "/.t4p/bin:");
  const fs::path tool_overlay = directory_.path() / "tools";
  create_tool_overlay(root, options, tool_overlay);
  for (const auto& [name, value] : options.env) job_.env[name] = value;

  auto layers = list_layer_paths(list_layers(root), context);
  layers.insert(layers.begin() + std::ssize(root.system), tool_overlay);
  if (!context.failed_layer.empty()) layers.push_back(context.failed_layer);
  if (!context.shell_tools.empty()) layers.insert(layers.begin(), context.shell_tools);
  const fs::path upper = options.upper.empty() ? directory_.path() / "upper" : options.upper;
  fs::create_directories(upper);
  overlay_.emplace(layers, upper, directory_.path(), list_host_directories(root.system, context));
}

void Workspace::create_tool_overlay(const Root& root, const Options& options, const fs::path& layer) {
  const auto toolchain = root.toolchain ? context_.get(*root.toolchain) : options.toolchain;
  toolchain::ToolOverlay tools{layer, root.target};
  if (root.native_tools && options.mode != Mode::test)
    tools.native_tools = get_native_tools(context_.get(*root.native_tools));
  if (toolchain) tools.toolchain = toolchain::read_toolchain(toolchain->directory.out());

  sandbox::configure_target_emulation(root.target, options.mode == Mode::test, layer, job_);
  write_file(layer / "etc/hosts", "127.0.0.1 localhost\n::1 localhost\n");
  fs::create_symlink("/proc/self/mounts", layer / "etc/mtab");
  if (options.network) enable_network(layer, job_);
  job_.binds.push_back({get_share_directory() / "data/root", "/.t4p/data"});
  tools.add_basics(job_);
  if (context_.allows_native_python) tools.add_native_python(job_);

  if (options.mode == Mode::install) tools.add_install_tools();
  if (options.mode == Mode::build) {
    const sandbox::Overlay system = mount_layers(root.system, context_);
    tools.native_compilers = root.native_compilers
                                 ? get_native_compilers(context_.get(*root.native_compilers))
                                 : options.native_compilers;
    tools.compiler_search_path = root.compiler_search_path;
    tools.add_tools(system.path());
    bool uses_native_compiler = toolchain.value().get<ToolchainResult>().native_compiler_verified;
    if (const auto* remote = context_.compiler_cache.remote;
        *root.worker_tools && remote != nullptr && !remote->workers.empty()) {
      uses_native_compiler =
          tools.use_equal_compiler(get_native_tools(context_.get(**root.worker_tools)), system.path(), job_);
      if (!uses_native_compiler)
        spdlog::warn("{}: not using the workers, whose GCC is not the root's", context_.id);
    }
    tools.add_compilers(system.path(), uses_native_compiler, context_.compiler_cache, job_);
  }
  add_mount_points(layer, job_);
}

int Workspace::run(const Strings& argv, const fs::path& directory, const Environment& env,
                   const OutputSink& observer) {
  sandbox::Job job = job_;
  job.argv = argv;
  job.directory = (directory / "").lexically_normal().parent_path();
  for (const auto& [name, value] : env) job.env[name] = value;
  const int exit_code = sandbox::run_in_root(get_mount_point(), job, [&](std::string_view output) {
    context_.log(output);
    if (observer) observer(output);
  });
  if (const fs::path marker = get_mount_point() / ".t4p/needs-target-python";
      context_.allows_native_python && fs::is_regular_file(fs::symlink_status(marker)))
    throw NeedsTargetPython{read_file(marker)};
  return exit_code;
}

int Workspace::run_script(const config::Script& script, const fs::path& directory,
                          const OutputSink& observer) {
  sandbox::Job shell{.env = script.env};
  sandbox::set_shell_script(shell, script.text);
  return run(shell.argv, directory, shell.env, observer);
}

// The code travels in the environment, since other users can read a command line.
int Workspace::run_python(const config::Script& script, const fs::path& directory,
                          const OutputSink& observer) {
  Environment env = script.env;
  env["T4P_SCRIPT"] = script.text;
  return run({"python3", "-c", "exec(__import__('os').environ.pop('T4P_SCRIPT'))"}, directory, env, observer);
}

void Workspace::open_shell(const fs::path& directory, const Environment& env) {
  job_.streams = Streams::shared;
  job_.timeout = {};
  if (const char* terminal = std::getenv("TERM")) job_.env["TERM"] = terminal;
  job_.env["T4P_STEP"] = context_.id;
  run({"bash", "/.t4p/data/shell.sh"}, directory, env,
      [](std::string_view errors) { write_all(STDERR_FILENO, errors); });
}

void Workspace::run_shipped(const Strings& script_and_arguments) {
  Strings argv{"bash"};
  append(argv, script_and_arguments);
  require_success(run(argv, "/.t4p/data"), script_and_arguments.front());
}

void require_success(int exit_code, const std::string& command_name) {
  if (exit_code != 0)
    throw Error(ExitCode::step_failed, fmt::format("{} ended with exit code {}", command_name, exit_code));
}

}  // namespace t4p::steps
