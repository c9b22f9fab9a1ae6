#pragma once

#include "wheelhouse_pass.hpp"

namespace t4p::cli {

// For each package: where it came from, its time, and if it failed its cause and the next command.
void print_wheelhouse_summary(const resolver::Resolution& resolution, const PackageFailures& failures,
                              const report::RunReport& report, const std::string& profile, bool json);

std::set<std::string> list_failed_ids(const PackageFailures& failures);

}  // namespace t4p::cli
