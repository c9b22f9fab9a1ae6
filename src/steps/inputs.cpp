#include "t4p/steps/inputs.hpp"

#include <fmt/core.h>

#include "t4p/util/hash.hpp"
#include "t4p/util/process.hpp"

namespace t4p::steps {
namespace {

std::string hash_tree(const fs::path& path) {
  if (!fs::is_directory(path)) return sha256_file(path);
  Sha256 hash;
  for (const auto& entry : list_directory(path))
    hash.field(entry.filename().native()).field(hash_tree(entry));
  return hash.hex();
}

}  // namespace

ExternalInput make_file_input(const fs::path& file) {
  return {.label = file.filename(),
          .cache_id = "file " + file.string(),
          .compute_hash = [file] { return file.filename().string() + " " + sha256_file(file); },
          .is_editable = true};
}

ExternalInput make_shipped_input(const std::string& name) {
  return {"t4p's " + name, "shipped " + name, [name] { return hash_tree(get_share_directory() / name); }};
}

ExternalInput make_host_program_input(const std::string& name) {
  return {"the host's " + fs::path(name).filename().string(), "host " + name, [name]() -> std::string {
            const auto file = name.starts_with('/') ? std::optional<fs::path>(name) : find_program(name);
            if (!file || !fs::exists(*file)) return "absent";
            return fmt::format("{} {}", fs::file_size(*file),
                               fs::last_write_time(*file).time_since_epoch().count());
          }};
}

}  // namespace t4p::steps
