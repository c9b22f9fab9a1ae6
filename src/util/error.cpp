#include "t4p/util/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "t4p/util/redaction.hpp"
#include "t4p/util/strings.hpp"

namespace t4p {
namespace {

std::string excerpt(const Location& location) {
  constexpr size_t widest = 200;
  std::ifstream file(location.file);
  std::string line;
  for (int number = 0; number < location.line; ++number) {
    if (!std::getline(file, line)) return {};
  }
  if (line.ends_with('\r')) line.pop_back();
  const bool printable = std::ranges::none_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; });
  if (!printable || line.size() > widest) return {};
  std::ranges::replace(line, '\t', ' ');
  return fmt::format("{:5} | {}\n      | {:>{}}\n", location.line, line, "^", std::max(location.column, 1));
}

}  // namespace

std::string Error::render() const {
  std::string text = location.file.string();
  if (location.line > 0) text += fmt::format(":{}:{}", location.line, location.column);
  text += fmt::format("{}error: {}\n", text.empty() ? "" : ": ", what());
  if (location.line > 0) text += excerpt(location);
  if (!hint.empty()) text += fmt::format("hint: {}\n", hint);
  return redact(text);
}

void throw_errno(const std::string& action, ExitCode code) {
  throw Error(code, fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

}  // namespace t4p
