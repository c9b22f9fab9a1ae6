#include "t4p/resolver/requirements_file.hpp"

#include <fmt/core.h>

#include "t4p/python/requirement.hpp"
#include "t4p/util/error.hpp"

namespace t4p::resolver {
namespace {

const std::string heading = "# Written by t4p. To install these wheels on the board:";
const std::string command_prefix = "#   ";
const std::string hash_prefix = "--hash=sha256:";

}  // namespace

std::optional<RequirementsFile> RequirementsFile::read(const fs::path& directory) {
  const std::string text = fs::is_regular_file(directory / name) ? read_file(directory / name) : "";
  if (!text.starts_with(heading)) return std::nullopt;
  RequirementsFile file;
  for (const auto& line : split(text, '\n')) {
    const Strings words = split(trim(line), ' ');
    if (line.starts_with(command_prefix)) file.install_commands.push_back(trim(line.substr(1)));
    if (words.size() == 4 && words[1].starts_with(hash_prefix))
      file.wheel_hashes[fs::path(words[3]).filename()] = words[1].substr(hash_prefix.size());
  }
  return file;
}

void RequirementsFile::require_replaceable(const fs::path& directory) {
  if (fs::exists(fs::symlink_status(directory / name)) && !read(directory))
    throw Error(ExitCode::bad_input, "t4p did not write this file, so it does not replace it",
                "move it away, or name another directory with --out", {directory / name});
}

void RequirementsFile::write(const fs::path& directory) const {
  std::string text = heading + "\n";
  for (const auto& command : install_commands) text += command_prefix + command + "\n";
  for (const auto& [wheel, hash] : wheel_hashes) {
    const Strings parts = split(wheel, '-');
    text += fmt::format("{}=={} {}{}  # {}\n", python::normalize_name(parts.at(0)), parts.at(1), hash_prefix,
                        hash, wheel);
  }
  require_replaceable(directory);
  if (try_read_file(directory / name) != text) write_file(directory / name, text);
}

}  // namespace t4p::resolver
