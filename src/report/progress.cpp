#include "t4p/report/progress.hpp"

#include <algorithm>
#include <fstream>

namespace t4p::report {

std::optional<double> parse_progress(std::string_view line) {
  const size_t end = line.find_first_not_of(" 0123456789,/%", 1);
  if (!line.starts_with('[') || end == std::string_view::npos || line[end] != ']') return std::nullopt;
  std::string counts(line.substr(1, end - 1));
  std::erase(counts, ',');
  const size_t slash = counts.find('/');
  const double whole = counts.ends_with('%')        ? 100
                       : slash != std::string::npos ? std::atof(&counts[slash + 1])
                                                    : 0;
  return whole > 0 ? std::optional(std::min(std::atof(counts.c_str()) / whole, 1.0)) : std::nullopt;
}

Strings read_log_tail(const fs::path& log) {
  constexpr std::streamoff kept = 1 << 16;
  std::ifstream file(log, std::ios::ate);
  const std::streamoff start = std::max<std::streamoff>(file.tellg() - kept, 0);
  std::string line;
  if (file.seekg(start) && start > 0) std::getline(file, line);
  Strings lines;
  while (std::getline(file, line)) {
    std::ranges::replace_if(
        line, [](unsigned char character) { return character < ' ' || character == 0x7f; }, ' ');
    lines.push_back(line.substr(line.find(' ') + 1));
  }
  return lines;
}

}  // namespace t4p::report
