#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <tuple>

#include "t4p/store/store.hpp"
#include "t4p/util/cpu_meter.hpp"

namespace t4p::report {

struct StepReport {
  std::string id;
  std::string status = "pending";  // Or ran, cached, skipped, failed; "running" while it runs.
  double start = 0;                // Seconds after the run's.
  double seconds = 0;
  double cpu_seconds = 0;
  std::string key;
  std::string log;
  std::string note;  // What it pinned, found or decided.
  std::vector<ProgramTime> programs;
  std::string parts;  // Of its key, from pack_key_parts. Not saved, like the next.
  bool is_pinned = false;
};

// After a wheel's name, for the file beside it.
constexpr auto manifest_suffix = ".manifest.json";

// In a profile's output directory: the times of the last build that did any work.
constexpr auto timeline_file = "timeline.json";

struct Artifact {
  std::string path;
  std::string sha256;
};

// What a run has done so far. The store keeps the last one of each profile, for `status` and `logs`.
struct RunReport {
  std::string profile;
  std::string profile_file;
  Strings recipe_files;
  std::string started;
  std::string lock;  // Held while the run goes on.
  std::vector<StepReport> steps;
  std::vector<Artifact> artifacts;
  Strings install;         // The commands that installed the wheels in their test.
  std::string wheelhouse;  // As in config::Project.
};

nlohmann::json to_json_value(const RunReport& report);
RunReport parse_report(const nlohmann::json& json);

// Saves one run's report after each change. It formats only the steps that have changed.
class ReportWriter {
 public:
  void save(const store::Store& store, const RunReport& report);

 private:
  using StepVersion = std::tuple<std::string, std::string, double>;
  std::vector<std::pair<StepVersion, std::string>> step_texts_;
};

// The latest first.
std::vector<RunReport> load_reports(const store::Store& store);

}  // namespace t4p::report
