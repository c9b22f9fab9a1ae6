#include "t4p/report/diagnosis.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <deque>
#include <fstream>

namespace t4p::report {
namespace {

constexpr size_t context_line_count = 3;
constexpr size_t excerpt_line_count = 20;
constexpr size_t max_line_width = 240;

const Strings error_patterns{": error: ",   ": fatal error: ", ": Error: ",   "undefined reference to",
                             "CMake Error", ": ERROR: ",       "dpkg: error", ": sorry, unimplemented"};
const Strings full_disk_patterns{"No space left on device", "Disk quota exceeded"};

bool contains_any(const std::string& line, const Strings& patterns) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return line.contains(pattern); });
}

// Recognizes the lines of compilers', CMake's and Python's warnings, with their source lines and notes.
class WarningFilter {
 public:
  bool is_warning_line(const std::string& line) {
    const std::string text = trim(line);
    // setuptools frames a warning's text with "!!".
    if (in_warning_ && text == "!!") {
      in_banner_ = !in_banner_;
      return true;
    }
    if (in_banner_ && !text.empty() && !line.starts_with(' ')) in_banner_ = false;
    const bool starts_warning =
        contains_any(line, {": warning: ", ": Warning: ", "CMake Warning", "CMake Deprecation Warning"}) ||
        matches_any({"*:[0-9]*: *Warning: *", "warning: *", "WARNING: *"}, text);
    const bool continues = text.empty() || line.starts_with(' ') || line.contains(": note: ");
    in_warning_ = (starts_warning || (in_warning_ && continues)) && !contains_any(line, error_patterns);
    return in_warning_;
  }

 private:
  bool in_warning_ = false;
  bool in_banner_ = false;
};

// "a.c: In function 'f':" and "In file included from a.c:1:" introduce the next diagnostic.
bool is_diagnostic_preamble(const std::string& line) {
  return matches_any({"*: In *:", "*: At top level:", "In file included from *", "  * from *[:,]"}, line);
}

std::vector<YAML::Node> load_applicable_failures(const FailureContext& context) {
  std::vector<YAML::Node> failures;
  for (const YAML::Node failure : YAML::LoadFile(get_share_directory() / "data/failures.yaml")) {
    const auto applies = [&](const char* key, const std::string& value) {
      return !failure[key] || contains(failure[key].as<Strings>(), value);
    };
    if (applies("arch", context.arch) && applies("step_kinds", context.step_kind))
      failures.push_back(failure);
  }
  return failures;
}

// Replaces the hint to install a header that the root has already.
void refine_missing_header(const std::string& line, const FailureContext& context, Diagnosis& diagnosis) {
  constexpr std::string_view prefix = "fatal error: ";
  const size_t start = line.find(prefix);
  const size_t end = line.rfind(": No such file or directory");
  if (start == std::string::npos || end == std::string::npos || end < start + prefix.size() ||
      !context.find_header)
    return;
  const std::string header = line.substr(start + prefix.size(), end - start - prefix.size());
  const auto directory = context.find_header(header);
  if (!directory) return;
  diagnosis.cause = fmt::format("{} is in {}, where the compiler does not look for it", header, *directory);
  diagnosis.hint =
      fmt::format("add `CPATH: {}` to the recipe's `env`, or set the project's own option for that directory",
                  *directory);
}

}  // namespace

Diagnosis diagnose(const fs::path& log, uint64_t offset, const FailureContext& context) {
  const auto failures = load_applicable_failures(context);
  std::vector<Strings> patterns;
  patterns.reserve(failures.size());
  for (const auto& failure : failures) patterns.push_back(failure["patterns"].as<Strings>());

  Diagnosis diagnosis;
  size_t best = failures.size();
  std::string best_line;
  std::deque<std::string> excerpt;
  bool error_seen = false;
  WarningFilter filter;
  std::ifstream file(log);
  file.seekg(static_cast<std::streamoff>(offset));
  for (std::string line; std::getline(file, line);) {
    line.erase(0, line.find(' ') + 1);  // The timestamp.
    diagnosis.disk_full = diagnosis.disk_full || contains_any(line, full_disk_patterns);
    const bool is_complete = error_seen && excerpt.size() == excerpt_line_count;
    if (filter.is_warning_line(line)) {
      while (!is_complete && !excerpt.empty() && is_diagnostic_preamble(excerpt.back())) excerpt.pop_back();
      continue;
    }
    for (size_t index = 0; index < best; ++index) {
      if (!contains_any(line, patterns[index])) continue;
      best = index;
      best_line = line;
    }
    if (is_complete) continue;
    const bool is_first_error = !error_seen && contains_any(line, error_patterns);
    while (excerpt.size() > (is_first_error ? context_line_count : excerpt_line_count - 1))
      excerpt.pop_front();
    error_seen |= is_first_error;
    excerpt.push_back(line.size() > max_line_width ? line.substr(0, max_line_width) + "..." : line);
  }

  diagnosis.excerpt = {std::from_range, excerpt};
  if (best == failures.size()) return diagnosis;
  diagnosis.cause = failures[best]["cause"].as<std::string>();
  diagnosis.hint = failures[best]["hint"].as<std::string>();
  diagnosis.retry_with_fewer_jobs = failures[best]["fewer_jobs"].as<bool>(false);
  if (failures[best]["header_may_exist"]) refine_missing_header(best_line, context, diagnosis);
  return diagnosis;
}

}  // namespace t4p::report
