#include <fmt/core.h>

#include "../commands.hpp"
#include "t4p/report/package_index.hpp"

namespace t4p::cli {

ExitCode run_index_command(const IndexOptions& options) {
  for (const auto& directory : report::write_package_indexes(options.directory))
    fmt::print("{}\n", (directory / "simple").string());
  return ExitCode::ok;
}

}  // namespace t4p::cli
