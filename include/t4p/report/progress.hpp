#pragma once

#include <optional>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::report {

// From 0 to 1, for a line that starts as ninja's "[12/345]", Bazel's "[1,234 / 5,678]" or make's "[ 12%]".
std::optional<double> parse_progress(std::string_view line);

// The last lines of a step's log, without their timestamps and control characters.
Strings read_log_tail(const fs::path& log);

}  // namespace t4p::report
