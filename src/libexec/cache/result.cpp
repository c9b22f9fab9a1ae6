#include "result.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "encoding.hpp"
#include "io.hpp"

namespace t4p::cache {
namespace {

// The key, standard output and standard error; then the path, mode and content of each output. The mode of a
// removed file is empty.
constexpr size_t header_field_count = 3;
constexpr size_t output_field_count = 3;

// Whether a compiler writes through a link or to a device, or replaces it, depends on the compiler.
bool is_regular_or_absent(const std::string& path, struct stat& status) {
  return lstat(path.c_str(), &status) == 0 ? S_ISREG(status.st_mode) : errno == ENOENT;
}

}  // namespace

std::string pack_result(std::string_view result_key, std::string_view standard_output,
                        std::string_view standard_error, const std::vector<std::string>& output_paths) {
  std::string buffer;
  for (const auto field : {result_key, standard_output, standard_error}) append_field(buffer, field);
  for (const auto& path : output_paths) {
    struct stat status{};
    if (!is_regular_or_absent(path, status)) return {};
    const bool exists = S_ISREG(status.st_mode);
    const auto content = exists ? read_regular_file(path) : "";
    if (!content) return {};
    append_field(buffer, path);
    append_field(buffer, exists ? std::to_string(status.st_mode & ACCESSPERMS) : "");
    append_field(buffer, *content);
  }
  return compress(buffer);
}

bool replay_result(std::string_view result_key, std::string_view entry) {
  const std::string buffer = decompress(entry);
  const auto fields = parse_fields(buffer);
  if (fields.size() < header_field_count || (fields.size() - header_field_count) % output_field_count != 0 ||
      fields[0] != result_key) {
    return false;
  }
  for (size_t index = header_field_count; index < fields.size(); index += output_field_count) {
    if (struct stat status{}; !is_regular_or_absent(std::string(fields[index]), status)) return false;
  }
  for (size_t index = header_field_count; index < fields.size(); index += output_field_count) {
    const std::string path(fields[index]);
    const std::string mode(fields[index + 1]);
    if (mode.empty()) {
      unlink(path.c_str());
    } else if (!replace_file(path, fields[index + 2], std::strtoul(mode.c_str(), nullptr, 10))) {
      return false;
    }
  }
  write_fully(STDOUT_FILENO, fields[1]);
  write_fully(STDERR_FILENO, fields[2]);
  return true;
}

}  // namespace t4p::cache
