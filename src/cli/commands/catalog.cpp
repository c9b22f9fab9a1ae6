#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "../session.hpp"
#include "t4p/config/loader.hpp"

namespace t4p::cli {

ExitCode run_check_command(const CheckOptions& options) {
  std::vector<fs::path> files(options.files.begin(), options.files.end());
  if (files.empty()) files = config::list_catalog_files();
  const auto errors = config::check_files(files);
  for (const auto& error : errors) fmt::print(stderr, "{}", error.render());
  fmt::print("{} of {} file(s) are valid\n", files.size() - errors.size(), files.size());
  return errors.empty() ? ExitCode::ok : ExitCode::bad_input;
}

ExitCode run_list_command(const ListOptions& options) {
  nlohmann::json json;
  for (const auto& [kind, listing] :
       {std::pair{"profiles", config::list_profiles()}, {"recipes", config::list_recipes()}}) {
    json[kind] = nlohmann::json::array();
    if (!options.json) fmt::print("{}:\n", kind);
    for (const auto& entry : listing) {
      if (options.json) {
        json[kind].push_back({{"name", entry.name},
                              {"version", entry.version},
                              {"maturity", entry.maturity},
                              {"description", entry.description},
                              {"file", entry.file.string()}});
      } else {
        fmt::print("  {:<30} {:<10} {}\n",
                   entry.name + " " + (contains(entry.name, "@") ? "" : entry.version), entry.maturity,
                   entry.description);
      }
    }
  }
  if (options.json) print_json(json);
  return ExitCode::ok;
}

}  // namespace t4p::cli
