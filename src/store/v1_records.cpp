#include "t4p/store/v1_records.hpp"

#include <nlohmann/json.hpp>

#include "t4p/store/checkpoint_store.hpp"

namespace t4p::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(V1Record, fields, apt_sources, is_toolchain, last_use)

namespace {

constexpr std::string_view copy_prefix = "v1-";

V1Records read_checkpoint_records(const Store& store) {
  const CheckpointStore checkpoints(store);
  V1Records records;
  for (auto& [key, record] : checkpoints.list_records()) {
    const StepDirectory directory = checkpoints.get_directory(key);
    std::error_code removed;
    const auto last_use = fs::last_write_time(directory.path / "record", removed);
    if (!record.result.empty() || removed) continue;
    records[key] = {std::move(record.v1_fields),
                    try_read_file(directory.out() / "etc/apt/sources.list").value_or(""),
                    fs::exists(directory.out() / "macros"),
                    std::chrono::file_clock::to_sys(last_use).time_since_epoch().count()};
  }
  return records;
}

}  // namespace

V1Records load_v1_records(const Store& store) {
  V1Records records = read_checkpoint_records(store);
  for (const auto& file : list_directory(store.path() / "pins")) {
    const std::string name = file.filename();
    if (!name.starts_with(copy_prefix)) continue;
    const auto json = nlohmann::json::parse(try_read_file(file).value_or(""), nullptr, false);
    if (json.is_object()) records.try_emplace(name.substr(copy_prefix.size()), json.get<V1Record>());
  }
  return records;
}

void copy_v1_records_to_pins(const Store& store) {
  for (const auto& [key, record] : read_checkpoint_records(store)) {
    const fs::path file = store.ensure_directory("pins") / (std::string(copy_prefix) + key);
    if (!fs::exists(file)) write_file(file, nlohmann::json(record).dump());
  }
}

}  // namespace t4p::store
