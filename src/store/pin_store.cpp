#include "t4p/store/pin_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "t4p/util/hash.hpp"

namespace t4p::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pin, answer, checkpoint, retains_checkpoint)

namespace {

std::optional<Pin> read_pin(const fs::path& file) {
  const auto json = nlohmann::json::parse(try_read_file(file).value_or(""), nullptr, false);
  return json.contains("answer") ? std::optional(json.get<Pin>()) : std::nullopt;
}

}  // namespace

std::optional<Pin> PinStore::find(const std::string& request) const {
  return read_pin(store_.path() / "pins" / sha256(request));
}

void PinStore::save(const std::string& request, const Pin& pin) const {
  const fs::path file = store_.ensure_directory("pins") / sha256(request);
  const std::string text = nlohmann::json(pin).dump();
  if (try_read_file(file) != text) write_file(file, text);
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
}

Strings PinStore::list_retained_checkpoints() const {
  Strings keys;
  for (const auto& file : list_directory(store_.path() / "pins")) {
    if (const auto pin = read_pin(file); pin && pin->retains_checkpoint) keys.push_back(pin->checkpoint);
  }
  return keys;
}

}  // namespace t4p::store
