#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::report {

// What decides whether an entry of data/failures.yaml applies.
struct FailureContext {
  std::string arch;
  std::string step_kind;
  // Returns the include directory in the step's root that has this header, if any.
  std::function<std::optional<std::string>(const std::string& header)> find_header;
};

struct Diagnosis {
  Strings excerpt;    // The first error and its surroundings, or else the last lines. Without warnings.
  std::string cause;  // Empty for an unknown failure.
  std::string hint;
  bool retry_with_fewer_jobs = false;
  bool disk_full = false;  // Whatever else went wrong.
};

// Reads a step's log from byte `offset`.
Diagnosis diagnose(const fs::path& log, uint64_t offset, const FailureContext& context);

}  // namespace t4p::report
