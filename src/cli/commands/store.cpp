#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "../session.hpp"
#include "t4p/executor/remote_step.hpp"
#include "t4p/store/archive.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/swap.hpp"

namespace t4p::store {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Usage, kept, removed)
}  // namespace t4p::store

namespace t4p::cli {

ExitCode run_clean_command(const CleanOptions& options) {
  const auto store = open_store();
  store.require_valid();
  host::Swap::remove_abandoned(store.path() / "swap");
  sandbox::enter_namespaces();
  const store::RetentionLimits& limits = options.limits;
  const store::CollectionResult result = store::collect_garbage(store, limits);
  const ExitCode exit = result.undeletable_paths.empty() ? ExitCode::ok : ExitCode::step_failed;
  for (const auto& path : result.undeletable_paths)
    fmt::print(stderr, "error: {} stays: it holds a mount, or files that are not yours\n", path);
  if (options.json) {
    print_json({{"by_folder", result.usage_by_directory},
                {"in_use", result.bytes_in_use},
                {"stuck", result.undeletable_paths}});
    return exit;
  }
  store::Usage total;
  const auto print_row = [](const std::string& name, const store::Usage& usage) {
    fmt::print("{:<12} {:>10}{}\n", name, format_size(usage.kept),
               usage.removed > 0 ? fmt::format("   {} removed", format_size(usage.removed)) : "");
  };
  for (const auto& [directory, usage] : result.usage_by_directory) {
    if (usage.kept + usage.removed > 0) print_row(directory, usage);
    total = {total.kept + usage.kept, total.removed + usage.removed};
  }
  print_row("in all", total);
  if (result.bytes_in_use > 0)
    fmt::print("{} stays, because a running build uses it.\n", format_size(result.bytes_in_use));
  if (!limits.all && !limits.age && !limits.size)
    fmt::print("Nothing was removed. To prune {}: --older-than 30d, --max-size 20G or --all\n",
               store.path().string());
  return exit;
}

ExitCode run_export_command(const ArchiveOptions& options) {
  host::require_program("zstd", "zstd");
  sandbox::enter_namespaces();
  const auto result =
      store::export_store(open_store(), options.archive, options.max_size.value_or(UINT64_MAX));
  fmt::print("{}: {}, from {} of the store\n", options.archive.string(),
             format_size(fs::file_size(options.archive)), format_size(result.exported_bytes));
  if (result.omitted_bytes > 0)
    fmt::print("{} did not fit, is being written, or contains a secret.\n",
               format_size(result.omitted_bytes));
  return ExitCode::ok;
}

ExitCode run_import_command(const ArchiveOptions& options) {
  host::require_program("zstd", "zstd");
  if (!fs::is_regular_file(options.archive))
    throw Error(ExitCode::bad_input, "there is no such file", {}, {options.archive});
  sandbox::enter_namespaces();
  store::import_store(open_store(), [&](const fs::path& directory) {
    executor::extract_store_archive(options.archive, directory);
  });
  return ExitCode::ok;
}

}  // namespace t4p::cli
