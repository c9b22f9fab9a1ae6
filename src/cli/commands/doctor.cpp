#include <fmt/core.h>

#include "../session.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/sandbox/emulator.hpp"
#include "t4p/util/host.hpp"

namespace t4p::cli {
namespace {

std::string check_programs() {
  const StringMap packages{{"apt-get", "apt"},     {"bwrap", "bubblewrap"},  {"dpkg-source", "dpkg-dev"},
                           {"llvm-strip", "llvm"}, {"patchelf", "patchelf"}, {"mmdebstrap", "mmdebstrap"},
                           {"newuidmap", "uidmap"}};
  Strings missing;
  for (const auto& [program, package] : packages) {
    if (!find_program(program)) missing.push_back(package);
  }
  if (missing.empty()) return {};
  throw Error(ExitCode::missing_host_requirement, "some are not installed",
              "sudo apt install " + join(missing, " "));
}

std::string check_overlays(const store::Store& store) {
  const Fd store_lock = store.lock_store_shared();
  const TempDirectory directory(store.ensure_directory("scratch"));
  write_file(directory.path() / "lower/directory/file", "");
  fs::create_directory(directory.path() / "upper");
  const sandbox::Overlay overlay({directory.path() / "lower"}, directory.path() / "upper", directory.path());
  // Some file systems mount, and then cannot mark a directory as replaced.
  std::error_code failure;
  fs::remove_all(overlay.path() / "directory", failure);
  if (!failure && fs::create_directory(overlay.path() / "directory", failure))
    return store.path().parent_path();
  throw Error(ExitCode::missing_host_requirement, failure.message(),
              host::get_overlay_advice(directory.path()));
}

std::string check_disk(const store::Store& store) {
  constexpr uint64_t min_free_bytes = 4ULL << 30;
  std::string free = format_size(store.get_free_bytes()) + " free";
  if (store.get_free_bytes() >= min_free_bytes) return free;
  throw Error(ExitCode::missing_host_requirement, "only " + free,
              "run `t4p clean`, or point T4P_HOME at a larger disk");
}

std::string check_memory(uint64_t requested) {
  const host::Resources resources = host::get_resources();
  if (resources.capacity >= requested)
    return fmt::format("{} free, {} core(s)", format_size(resources.memory), resources.cores);
  throw Error(ExitCode::missing_host_requirement,
              fmt::format("{} with swap, of the {} that the profile asks for",
                          format_size(resources.capacity), format_size(requested)),
              "add swap, or build as root, and t4p adds it for the length of the build");
}

}  // namespace

ExitCode run_doctor_command(const DoctorOptions& options) {
  const auto profile =
      options.profile.empty() ? config::Profile{} : config::load_named(options.profile, {}, {}).profile;
  const auto store = open_store();
  bool healthy = true;
  const auto run_check = [&](const std::string& what, const std::function<std::string()>& check) {
    try {
      const std::string detail = check();
      fmt::print("ok       {}{}{}\n", what, detail.empty() ? "" : ": ", detail);
      return true;
    } catch (const Error& error) {
      fmt::print("missing  {}: {}\n         fix: {}\n", what, error.what(), error.hint);
      return healthy = false;
    }
  };
  const auto without_detail = [](const std::function<void()>& check) {
    return [check] {
      check();
      return std::string();
    };
  };

  run_check("programs", check_programs);
  run_check("disk", [&] { return check_disk(store); });
  run_check("memory", [&] { return check_memory(profile.memory); });
  if (!profile.imported) run_check("subordinate ids", without_detail(sandbox::require_subordinate_ids));
  if (!run_check("user namespaces", without_detail(sandbox::enter_namespaces)))
    return ExitCode::missing_host_requirement;
  run_check("the sandbox",
            without_detail([] { sandbox::run_on_host({.argv = {"true"}}, [](std::string_view) {}); }));
  run_check("overlays in the store", [&] { return check_overlays(store); });
  auto targets = config::list_default_targets();
  if (!options.profile.empty()) targets.assign(1, profile.target);
  for (const auto& target : targets)
    run_check("emulation of " + target.arch.name, without_detail([&] { sandbox::require_emulator(target); }));
  return healthy ? ExitCode::ok : ExitCode::missing_host_requirement;
}

}  // namespace t4p::cli
