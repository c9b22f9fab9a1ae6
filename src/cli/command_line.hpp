#pragma once

namespace t4p::cli {

// Returns the exit code, or throws.
int run_command_line(int argc, char** argv);

}  // namespace t4p::cli
