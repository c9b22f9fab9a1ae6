#include "artifact_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "handlers.hpp"

namespace t4p::steps {
namespace {

// A source may hold wheels of earlier builds, which a `chmod -R` even copies into a command's layer.
void remove_wheels_from_source(std::vector<fs::path>& paths, const BundleArtifacts& action,
                               const StepContext& context, const fs::path& mounted_root) {
  if (action.commands.empty() || std::ranges::none_of(paths, is_wheel)) return;

  const sandbox::Overlay before_commands = mount_patched_source(action, context);
  std::erase_if(paths, [&](const fs::path& path) {
    const auto original = resolve_in_root(before_commands.path(), path);
    if (!is_wheel(path) || !original ||
        fs::last_write_time(*original) != fs::last_write_time(resolve_in_root(mounted_root, path).value()))
      return false;
    context.log(fmt::format("ignoring {}, which came with the source\n",
                            path.lexically_relative(source_mount_point).string()));
    return true;
  });
}

// The wheels in dist/ of the commands' directories; or else in any dist/, since a command may change
// directory.
std::vector<fs::path> find_default_wheels(const BundleArtifacts& action, const StepContext& context,
                                          const fs::path& mounted_root) {
  std::vector<fs::path> paths;
  for (const auto& directory : action.command_directories)
    paths.append_range(expand_pattern(mounted_root, fs::path(directory) / "dist/*.whl"));
  remove_wheels_from_source(paths, action, context, mounted_root);
  if (!paths.empty()) return paths;
  for (const auto command : action.commands) {
    const fs::path layer = context.get(command).directory.layer();
    const auto top = resolve_in_root(layer, source_mount_point);
    for (const auto& entry :
         top ? fs::recursive_directory_iterator(*top) : fs::recursive_directory_iterator()) {
      const fs::path path = "/" / entry.path().lexically_relative(layer);
      if (is_wheel(path) && path.parent_path().filename() == "dist" && resolve_in_root(mounted_root, path))
        paths.push_back(path);
    }
  }
  remove_wheels_from_source(paths, action, context, mounted_root);
  return paths;
}

}  // namespace

sandbox::Overlay mount_patched_source(const BundleArtifacts& action, const StepContext& context) {
  Dependencies layers = list_layers(action.root);
  std::erase_if(layers, [&](Dependency layer) {
    return std::ranges::contains(action.commands, layer) || std::ranges::contains(action.root.system, layer);
  });
  return mount_layers(layers, context);
}

// Component by component, so that no symbolic link leads out of the root.
std::vector<fs::path> expand_pattern(const fs::path& mounted_root, const fs::path& pattern) {
  std::vector<fs::path> matches{source_mount_point};
  for (const auto& component : pattern.lexically_normal()) {
    std::vector<fs::path> next;
    for (const auto& directory : matches) {
      for (const auto& entry : list_directory(resolve_in_root(mounted_root, directory).value_or(""))) {
        if (entry.filename() == component || matches_any({component}, entry.filename()))
          next.push_back(directory / entry.filename());
      }
    }
    matches = std::move(next);
  }
  std::erase_if(matches, [&](const auto& path) {
    return !fs::is_regular_file(resolve_in_root(mounted_root, path).value_or(""));
  });
  return matches;
}

std::vector<fs::path> find_artifacts(const BundleArtifacts& action, const StepContext& context,
                                     const fs::path& mounted_root) {
  std::map<fs::path, fs::path> paths_by_name;
  for (const auto& pattern : action.patterns) {
    auto matches = action.collects_default_wheels ? find_default_wheels(action, context, mounted_root)
                                                  : expand_pattern(mounted_root, pattern);
    if (!action.collects_default_wheels) remove_wheels_from_source(matches, action, context, mounted_root);
    if (matches.empty()) {
      throw Error(ExitCode::step_failed, fmt::format("the steps left no file that matches '{}'", pattern),
                  "check the recipe's `artifacts`; a wheel has to be written by a step, and a link has to "
                  "lead to a file in the build root");
    }
    for (const auto& match : matches) {
      if (paths_by_name.try_emplace(match.filename(), match).first->second != match ||
          match.native().contains('\n'))
        throw Error(ExitCode::step_failed,
                    "the name of an artifact is not usable, or used twice: " + match.filename().string());
    }
  }
  return {std::from_range, std::views::values(paths_by_name)};
}

}  // namespace t4p::steps
