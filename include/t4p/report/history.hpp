#pragma once

#include "t4p/report/run_report.hpp"

namespace t4p::report {

// The latest run of a step id, for one profile. It outlives the report, which the next build replaces.
struct StepHistoryEntry {
  std::string parts;   // Of its last successful key.
  double seconds = 0;  // Of its last successful run.
  std::string key;     // Names its latest log.
  std::string started;
  std::string version;  // Of the t4p that computed `parts`.
};
using History = std::map<std::string, StepHistoryEntry>;

// As text, the parts of thousands of keys take a quarter of the memory.
std::string pack_key_parts(const StringMap& parts);

History load_history(const store::Store& store, const std::string& profile);
void add_to_history(const store::Store& store, const RunReport& report);

// For a pending step whose key is known: which inputs differ from its last successful run. Empty if none.
std::string describe_changes(const StepHistoryEntry& previous, const StepReport& step);

}  // namespace t4p::report
