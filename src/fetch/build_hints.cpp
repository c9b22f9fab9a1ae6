#include <algorithm>
#include <format>

#include "build_scripts.hpp"

namespace t4p::fetch {
namespace {

// PyTorch's projects run git only for a version, and take it from this variable instead. Their history is
// gigabytes.
bool sets_build_version(const config::Recipe& recipe) {
  return std::ranges::any_of(recipe.env, [&](const auto& variable) {
    return variable.first.ends_with("BUILD_VERSION") && variable.second == recipe.version;
  });
}

Strings list_called_scripts(std::string code) {
  std::ranges::replace_if(
      code, [](char character) { return std::string_view("\t\n;&|()<>\"'`=").contains(character); }, ' ');
  Strings stems;
  for (const auto& word : split(code, ' ')) {
    if (matches_any({"./*", "*.sh", "*.bash", "*.py", "*.pl", "*.mk", "*.cmake", "make"}, word))
      stems.push_back(fs::path(word).stem());
  }
  return stems;
}

}  // namespace

std::string BuildHints::to_string() const {
  return std::format("{} {} {}", std::to_underlying(git_use), directories, scripts);
}

BuildHints get_build_hints(const config::Recipe& recipe, const config::Source& source) {
  BuildHints hints;
  ScriptText text;
  for (const auto& step : recipe.steps) {
    if (!step.enabled) continue;
    text.append(step.run.text);
    hints.scripts.append_range(list_called_scripts(step.run.text));
    const fs::path directory = (fs::path("/") / step.directory / "")
                                   .lexically_normal()
                                   .parent_path()
                                   .lexically_relative("/" + source.into);
    if (directory != "." && !directory.native().starts_with("..")) hints.directories.push_back(directory);
  }
  hints.scripts = sorted_unique(hints.scripts);
  hints.directories = sorted_unique(hints.directories);
  hints.compares_mtimes = text.compares_mtimes() || text.has_any({" make ", " ninja ", " stat "});
  if (sets_build_version(recipe)) {
    hints.git_use = BuildHints::GitUse::never;
  } else if (text.runs_git() || std::ranges::contains(recipe.build_packages, "git", &config::Package::name)) {
    hints.git_use = BuildHints::GitUse::always;
  }
  return hints;
}

}  // namespace t4p::fetch
