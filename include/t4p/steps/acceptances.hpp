#pragma once

#include "t4p/audit/auditor.hpp"
#include "t4p/config/model.hpp"

namespace t4p::steps {

// A recipe's `accepted_findings`, for the audit module, which does not know recipes.
inline std::vector<audit::Acceptance> make_acceptances(const std::vector<config::AcceptedFinding>& entries) {
  std::vector<audit::Acceptance> acceptances;
  acceptances.reserve(entries.size());
  for (const auto& entry : entries) acceptances.push_back({entry.check, entry.files, entry.reason});
  return acceptances;
}

}  // namespace t4p::steps
