#include "debug_shell.hpp"

#include <spdlog/spdlog.h>
#include <algorithm>

#include <set>

#include "step_job.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/host.hpp"

namespace t4p::executor {
namespace {

using steps::source_mount_point;

// Wildcards on paths below the source directory. They apply only to files that the source does not have.
const Strings build_output_patterns{"build/*",         "dist/*",
                                    "*/__pycache__/*", "__pycache__/*",
                                    "*.egg-info/*",    "*.dist-info/*",
                                    "CMakeFiles/*",    "*/CMakeFiles/*",
                                    ".git/*",          "*.d",
                                    "*.log",           "*.orig",
                                    "*.rej",           "*~",
                                    "*CMakeCache.txt", "*cmake_install.cmake",
                                    "*.ninja",         "*.ninja_log",
                                    "*config.status"};

// Paths relative to the source directory.
std::set<fs::path> list_files(const fs::path& layer) {
  std::set<fs::path> names;
  const auto top = resolve_in_root(layer, source_mount_point);
  for (const auto& entry :
       top ? fs::recursive_directory_iterator(*top) : fs::recursive_directory_iterator()) {
    if (fs::is_regular_file(entry.symlink_status()) || entry.is_symlink())
      names.insert(entry.path().lexically_relative(*top));
  }
  return names;
}

// Starts with "--- " if the files are text and differ.
std::string compute_diff(const fs::path& name, const std::optional<fs::path>& old_file,
                         const std::optional<fs::path>& new_file) {
  // patch needs the tab to see where a name with spaces ends.
  const Strings argv{host::require_program("diff", "diffutils"),
                     "--unified",
                     "--label",
                     old_file ? ("a" / name).string() + "\t" : "/dev/null",
                     "--label",
                     new_file ? ("b" / name).string() + "\t" : "/dev/null",
                     old_file.value_or("/dev/null"),
                     new_file.value_or("/dev/null")};
  std::string diff;
  run({.argv = argv}, [&](std::string_view chunk) { diff += chunk; });
  return diff;
}

void report_omitted_files(const Strings& names) {
  constexpr size_t max_listed_count = 30;
  if (names.empty()) return;
  spdlog::warn(
      "not in the patch, as build output, links, or empty or binary files: {}{}",
      join({std::from_range, names | std::views::take(max_listed_count)}, ", "),
      names.size() > max_listed_count ? fmt::format(", and {} more", names.size() - max_listed_count) : "");
}

// Compares with the source as it was fetched and patched, since that is what the patch will apply to.
std::string make_patch(const planner::Plan& plan, steps::Root root, steps::StepContext& context,
                       const Strings& secret_values) {
  root.system.clear();
  const sandbox::Overlay before_shell = steps::mount_layers(steps::list_layers(root), context);
  steps::Dependencies layers = steps::list_layers(root);
  layers.push_back({plan.steps.size()});
  context.inputs[layers.back().index].directory = context.staging;
  const sandbox::Overlay after = steps::mount_layers(layers, context);
  std::erase_if(root.work, [&](auto step) {
    return !std::holds_alternative<steps::ApplyPatch>(plan.steps[step.index].action);
  });
  const sandbox::Overlay original = steps::mount_layers(steps::list_layers(root), context);

  const std::set<fs::path> source_names = list_files(original.path());
  std::set<fs::path> names = list_files(context.staging.layer());
  for (const auto& name : source_names) {
    if (resolve_in_root(before_shell.path(), source_mount_point / name) &&
        !resolve_in_root(after.path(), source_mount_point / name))
      names.insert(name);
  }
  std::string patch;
  Strings omitted_names;
  for (const auto& name : names) {
    const fs::path path = source_mount_point / name;
    const bool is_generated =
        !source_names.contains(name) &&
        (matches_any(build_output_patterns, name) || resolve_in_root(before_shell.path(), path) ||
         (!context.failed_layer.empty() && resolve_in_root(context.failed_layer, path)));
    const bool is_skipped = is_generated || fs::is_symlink(after.path() / path.relative_path());
    const std::string diff = is_skipped ? ""
                                        : compute_diff(name, resolve_in_root(original.path(), path),
                                                       resolve_in_root(after.path(), path));
    if (std::ranges::any_of(secret_values, [&](const auto& value) { return diff.contains(value); })) {
      spdlog::warn("not in the patch, because it contains a secret: {}", name.string());
    } else if (diff.starts_with("--- ")) {
      patch += diff;
    } else if (is_skipped || !diff.empty() || !source_names.contains(name)) {
      omitted_names.push_back(name);
    }
  }
  report_omitted_files(omitted_names);
  return patch;
}

}  // namespace

bool run_debug_shell(const planner::Plan& plan, graph::StepIndex index, const std::string& key,
                     steps::StepContext context, const fs::path& patch) {
  const TempDirectory scratch(context.scratch);
  context.scratch = scratch.path();
  context.compiler_cache.records = scratch.path() / "records";
  context.staging = {scratch.path() / "staging"};
  context.log = [](std::string_view) {};
  context.compiler_cache.resume_directory = scratch.path() / "resume";
  context.interactive = true;
  fs::create_directories(context.staging.layer());
  const fs::path failed_layer = store::CheckpointStore(context.store).get_staging_directory(key).layer();
  Fd lock;
  if (!context.store.is_locked(key) && fs::exists(failed_layer)) {
    lock = context.store.lock(key);
    context.failed_layer = failed_layer;
  }

  const steps::Action& action = plan.steps[index].action;
  try {
    steps::open_shell(action, context);
  } catch (const Interrupted&) {
    clear_stop_signal();  // A closed terminal must not lose the edits.
  }
  const steps::Root& root = *steps::find_root(action);
  const std::string edits =
      root.sources.empty() ? "" : make_patch(plan, root, context, list_secret_values(plan.steps[index]));
  if (!edits.empty()) write_file(patch, edits);
  return !edits.empty();
}

}  // namespace t4p::executor
