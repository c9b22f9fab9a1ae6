#include "t4p/toolchain/compiler_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "t4p/toolchain/cache_protocol.hpp"

namespace t4p::toolchain {
namespace {

const fs::path cache_mount_point = "/.t4p/cache";
const fs::path resume_mount_point = "/.t4p/resume";
const fs::path slots_mount_point = "/.t4p/slots";
const fs::path records_mount_point = "/.t4p/records";

Strings get_distcc_environment(const std::vector<Worker>& workers, int local_job_count) {
  std::string hosts = fmt::format("--localslots={0} --localslots_cpp={0}", local_job_count);
  for (const auto& worker : workers) hosts += fmt::format(" 127.0.0.1:{}/{},lzo", worker.port, worker.jobs);
  return {fmt::format("DISTCC_HOSTS={} localhost/{}", hosts, local_job_count),
          "DISTCC_DIR=" + slots_mount_point.string(),
          "DISTCC_LOG=" + (records_mount_point / "distcc").string(),
          "DISTCC_VERBOSE=1",
          "DISTCC_PAUSE_TIME_MSEC=50",
          "DISTCC_IO_TIMEOUT=3600"};
}

size_t count_matching_lines(const fs::path& file, const std::string& pattern) {
  std::ifstream lines(file);
  size_t count = 0;
  for (std::string line; std::getline(lines, line);) count += matches_any({pattern}, line) ? 1 : 0;
  return count;
}

}  // namespace

int CompilerCacheConfig::get_total_job_count() const {
  int count = jobs;
  if (remote == nullptr) return count;
  for (const auto& worker : remote->workers) count += worker.jobs;
  return count;
}

void CompilerCacheConfig::configure_job(sandbox::Job& job) const {
  const auto mount_writable = [&](const fs::path& directory, const fs::path& mount_point) {
    if (directory.empty()) return;
    fs::create_directories(directory);
    job.binds.push_back({directory, mount_point, true});
  };
  mount_writable(slots, slots_mount_point);
  mount_writable(records, records_mount_point);
  mount_writable(cache, cache_mount_point);
  mount_writable(resume_directory, resume_mount_point);
  if (!resume_directory.empty()) job.env["T4P_RESUME"] = resume_mount_point;
  if (remote != nullptr && remote->relay) {
    job.relay = &*remote->relay;
    job.relay_scope = cache_namespace;
  }
}

void CompilerCacheConfig::configure_launcher(Launcher& launcher, const std::string& identity,
                                             bool can_use_workers) const {
  for (int slot = 0; slot < jobs; ++slot)
    launcher.add_rule("slot", {slots_mount_point / std::to_string(slot)});
  launcher.add_rule("records", {records_mount_point}).add_rule("compiler-identity", {identity});
  if (cache.empty()) {
    if (!resume_directory.empty()) launcher.add_rule("cache", {resume_mount_point / "compiler"});
    return;
  }
  launcher.add_rule("cache", {cache_mount_point});
  if (remote == nullptr) return;
  if (remote->cache && !cache_namespace.empty())
    launcher.add_rule("shared-cache-port", {std::to_string(sandbox::Relay::get_port(0))});
  if (can_use_workers && !remote->workers.empty()) {
    launcher.add_rule("distcc", {native_tools_mount_point / "usr/bin/distcc"})
        .add_rule("env", get_distcc_environment(remote->workers, jobs));
  }
}

std::string CompilerCacheConfig::summary() const {
  const std::string events = try_read_file(records / cache_statistics_file).value_or("");
  if (events.empty()) return {};
  std::string text = fmt::format("{} compile(s), {} from the cache", events.size(),
                                 std::ranges::count(events, cache_hit_event));
  if (remote != nullptr && !remote->workers.empty()) {
    text += fmt::format(", {} on workers",
                        count_matching_lines(records / "distcc", "* on 127.0.0.1:* completed ok"));
  }
  return text;
}

}  // namespace t4p::toolchain
