#pragma once

// One run of a wheelhouse's plan, in a process of its own.

#include "session.hpp"

namespace t4p::cli {

struct PackageFailure {
  std::string step;  // Empty if the package could not be resolved.
  std::string kind;
  std::string log;
  int code = 0;
  std::string message;
  std::string hint;
};

// Each by the package's id.
using PackageFailures = std::map<std::string, PackageFailure>;

struct PassResult {
  report::RunReport report;
  std::string outcomes;  // For resolver::Resolver::learn.
  PackageFailures failures;
  std::optional<Error> error;  // Of a step that belongs to no package.
};

// `on_success` runs in that process, if no step has failed.
PassResult run_pass(const config::Project& project, const ProjectOptions& options,
                    const BuildSession::PlanFactory& make_plan,
                    const std::function<void(const executor::RunState&)>& on_success = {});

// In a pass of its own, which leaves the last report alone.
resolver::Indexes fetch_indexes(ProjectOptions options);

}  // namespace t4p::cli
