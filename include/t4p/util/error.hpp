#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace t4p {

enum class ExitCode {
  ok = 0,
  step_failed = 1,
  bad_input = 2,
  missing_host_requirement = 3,
  wheel_rejected = 4
};

// A position in a user's file. Lines and columns count from 1; line 0 means the file as a whole.
struct Location {
  std::filesystem::path file;
  int line = 0;
  int column = 0;
};

// Every failure that a user can see. The command line renders it, in one place.
class Error : public std::runtime_error {
 public:
  Error(ExitCode exit, const std::string& message, std::string hint_text = {}, Location where = {})
      : std::runtime_error(message), code(exit), hint(std::move(hint_text)), location(std::move(where)) {}

  // "file:line:column: error: message", the line itself with a caret, then the hint.
  std::string render() const;

  ExitCode code;
  std::string hint;
  Location location;
};

// Throws "cannot <action>: <strerror(errno)>".
[[noreturn]] void throw_errno(const std::string& action, ExitCode code = ExitCode::missing_host_requirement);

}  // namespace t4p
