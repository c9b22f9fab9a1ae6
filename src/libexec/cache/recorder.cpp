#include "recorder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>

namespace t4p::cache {
namespace {

enum class PathClass { tracked, ignored, untrackable };

bool has_prefix(std::string_view path, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

PathClass classify_path(std::string_view path) {
  if (path.contains("/../") || has_prefix(path, {"/dev/shm/", "/proc/self/cwd/"})) return PathClass::tracked;
  // The compiler identity in the command key stands for the native tools. The rest is t4p's own state.
  if (has_prefix(path, {"/.t4p/host/", "/.t4p/compilers/", "/.t4p/lib", "/.t4p/qemu", "/.t4p/slots",
                        "/.t4p/records/", "/sys/", "/dev/null", "/dev/zero", "/dev/urandom"})) {
    return PathClass::ignored;
  }
  if (path.starts_with("/proc/")) {
    // Allocators and qemu read the process's own statistics.
    const bool is_alias = path.contains("/fd/") || path.contains("/root/") || path.contains("/cwd/");
    return is_alias ? PathClass::untrackable : PathClass::ignored;
  }
  return path.starts_with("/dev/") && path != "/dev/shm" ? PathClass::untrackable : PathClass::tracked;
}

// glibc loads the time zone when it first formats a time, as for __TIMESTAMP__, __DATE__ and __TIME__. Unlike
// a search of the source, this also finds a macro name that token pasting produced.
bool is_time_zone_file(std::string_view path) {
  return path.starts_with("/usr/share/zoneinfo/") || path == "/etc/localtime";
}

// t4p writes these anew for each step, and they are no source files.
bool is_overlay_file(std::string_view path) {
  return has_prefix(path, {"/etc/ld.so.", "/etc/hosts", "/.t4p/compiler/", "/.t4p/drivers/", "/.t4p/cpu",
                           "/.t4p/machine"}) ||
         path.contains("/bin/.t4p-");
}

// Resolves all components but the last.
std::string get_canonical_path(std::string_view path) {
  const auto [directory, name] = split_path(path);
  std::array<char, PATH_MAX> resolved;
  if (realpath((std::string(directory) + ".").c_str(), resolved.data()) == nullptr) return std::string(path);
  return resolved.data() + ("/" + std::string(name));
}

bool has_equal_metadata(const FileState& before, const FileState& after) {
  if (before.error != after.error || before.link_target != after.link_target) return false;
  if (before.error != 0 || (S_ISDIR(before.status.st_mode) && S_ISDIR(after.status.st_mode))) return true;
  // Each step that starts or ends changes the link count, and so the ctime, of the native tools.
  struct stat status = after.status;
  if (before.status.st_nlink > 1) status.st_ctim = before.status.st_ctim;
  return get_fingerprint(before.status) == get_fingerprint(status);
}

bool path_exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

}  // namespace

void Recorder::record_access(Access access, const std::string& path) {
  if (std::ranges::contains(ignored_paths_, path)) return;
  const PathClass path_class = classify_path(path);
  if (path_class == PathClass::untrackable) is_complete_ = false;
  if (!is_complete_ || path_class == PathClass::ignored) return;
  switch (access) {
    case Access::inspect:
      return record_input(path, 0);
    case Access::read:
      has_formatted_time_ = has_formatted_time_ || is_time_zone_file(path);
      return record_input(path, depends_on_content);
    case Access::list:
      return record_input(path, depends_on_entries);
    case Access::create:
      is_complete_ = !path_exists(path);
      return record_output(path, true);
    case Access::make_directory:
      // One that is left at the end keeps the result out of the cache.
      return path_exists(path) ? record_input(path, 0) : record_output(path, true);
    case Access::overwrite:
    case Access::remove:
      return record_output(path, false);
    case Access::modify:
      is_complete_ = is_output(path);
      return;
    case Access::connect:
      is_complete_ = allows_connections_;
      return;
    case Access::unknown:
      is_complete_ = false;
  }
}

void Recorder::record_absence(Access access, const std::string& path) {
  const PathClass path_class = classify_path(path);
  if (path_class == PathClass::untrackable) is_complete_ = false;
  if (path_class != PathClass::tracked) return;
  Input& input = inputs_.try_emplace(path, Input{.state = {.error = ENOENT}}).first->second;
  if (access == Access::read) input.dependencies |= depends_on_content;
  if (input.state.error != ENOENT) is_complete_ = false;
}

void Recorder::record_input(const std::string& path, Dependencies dependencies) {
  const auto previous = inputs_.find(path);
  const bool is_new = previous == inputs_.end();
  if ((!is_new && (dependencies & ~previous->second.dependencies) == 0) || is_output(path)) return;
  if (!is_new) dependencies |= previous->second.dependencies;
  FileState state = inspect_file(AT_FDCWD, path.c_str(), dependencies, hasher_);
  if (!is_new && !has_equal_metadata(previous->second.state, state)) is_complete_ = false;
  inputs_.insert_or_assign(path, Input{dependencies, std::move(state)});
}

void Recorder::record_output(const std::string& path, bool is_temporary) {
  output_names_.emplace(split_path(path).second);
  outputs_.try_emplace(get_canonical_path(path), Output{path, is_temporary});
}

bool Recorder::is_output(const std::string& path) const {
  return output_names_.contains(split_path(path).second) && outputs_.contains(get_canonical_path(path));
}

std::optional<Recording> Recorder::create_recording(std::string_view command_key) const {
  // Without SOURCE_DATE_EPOCH, the formatted time may be the current one.
  if (!is_complete_ || (has_formatted_time_ && getenv("SOURCE_DATE_EPOCH") == nullptr)) return std::nullopt;

  struct SortedInput {
    std::pair<std::string_view, std::string_view> directory_and_name;
    std::string_view path;
    Dependencies dependencies;
    const FileState* state;
    bool is_overwritten;
  };
  std::vector<SortedInput> sorted_inputs;
  for (const auto& [path, input] : inputs_) {
    const bool is_overwritten = is_output(path);
    // Compilers stat an output only to replace it. gfortran also reads the previous module file.
    if (is_overwritten && input.dependencies == 0) continue;
    const bool may_be_source = (input.dependencies & depends_on_content) != 0 && !is_overlay_file(path);
    sorted_inputs.emplace_back(
        split_path(path), path,
        input.dependencies | (has_formatted_time_ && may_be_source ? depends_on_mtime : 0), &input.state,
        is_overwritten);
  }
  std::ranges::sort(sorted_inputs, {}, &SortedInput::directory_and_name);
  InputListWriter writer;
  for (const auto& input : sorted_inputs) writer.add_input(input.path, input.dependencies);

  // If an input changed during the compile, it is unknown which state the compiler saw.
  ResultKeyBuilder key_builder(command_key, writer.get_list());
  bool is_unchanged = true;
  auto input = sorted_inputs.begin();
  inspect_inputs(writer.get_list(), hasher_, [&](Dependencies dependencies, const FileState& current) {
    const FileState& initial = *input->state;
    if (!input->is_overwritten && (!has_equal_metadata(initial, current) || initial.digest != current.digest))
      is_unchanged = false;
    key_builder.add_state(dependencies, initial);
    ++input;
  });
  const auto result_key = key_builder.compute_key();
  if (!is_unchanged || !result_key) return std::nullopt;

  Recording recording{writer.get_list(), *result_key};
  for (const auto& [canonical_path, output] : outputs_) {
    if (!output.is_temporary || path_exists(output.path)) recording.output_paths.push_back(output.path);
  }
  return recording;
}

}  // namespace t4p::cache
