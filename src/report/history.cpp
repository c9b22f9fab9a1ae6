#include "t4p/report/history.hpp"

#include <nlohmann/json.hpp>

namespace t4p::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StepHistoryEntry, parts, seconds, key, started, version)

namespace {

fs::path get_history_file(const store::Store& store, const std::string& profile) {
  return store.path() / "runs" / (profile + ".history");
}

std::string dump_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string pack_key_parts(const StringMap& parts) {
  return dump_json(parts);
}

History load_history(const store::Store& store, const std::string& profile) {
  try {
    auto history = nlohmann::json::parse(try_read_file(get_history_file(store, profile)).value_or("{}"));
    // Release 0.1.0 stored the parts as an object.
    for (auto& entry : history) {
      if (auto& parts = entry["parts"]; !parts.is_string()) parts = parts.empty() ? "" : dump_json(parts);
    }
    return history.get<History>();
  } catch (const nlohmann::json::exception&) {
    return {};  // Damaged; the next run replaces it.
  }
}

void add_to_history(const store::Store& store, const RunReport& report) {
  History history = load_history(store, report.profile);
  for (const auto& step : report.steps) {
    if (step.log.empty()) continue;
    history[step.id].key = step.key;
    history[step.id].started = report.started;
    if (step.status == "ran") history[step.id].seconds = step.seconds;
    if (step.status == "ran" || step.status == "cached") {
      history[step.id].parts = step.parts;
      history[step.id].version = T4P_VERSION;
    }
  }
  write_file(get_history_file(store, report.profile), dump_json(history));
}

std::string describe_changes(const StepHistoryEntry& previous, const StepReport& step) {
  if (previous.version != T4P_VERSION) return "another release of t4p ran it last";
  const auto before = nlohmann::json::parse(previous.parts, nullptr, false);
  const auto after = nlohmann::json::parse(step.parts);
  if (!before.is_object()) return {};  // Damaged.
  Strings changes;
  for (const auto& [part, hash] : after.items()) {
    if (!before.contains(part)) changes.push_back(part + " is new");
    if (before.contains(part) && before.at(part) != hash) changes.push_back(part + " has changed");
  }
  for (const auto& [part, hash] : before.items()) {
    if (!after.contains(part)) changes.push_back(part + " is gone");
  }
  return join(changes, "; ");
}

}  // namespace t4p::report
