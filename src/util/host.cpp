#include "t4p/util/host.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>

#include "t4p/util/error.hpp"
#include "t4p/util/process.hpp"

namespace t4p::host {
namespace {

// The number after `label` in a file; 0 for "max", -1 or no such file.
uint64_t read_number(const fs::path& file, const std::string& label = "") {
  const std::string text = "\n" + try_read_file(file).value_or("");
  const size_t at = text.find("\n" + label);
  if (at == std::string::npos) return 0;
  return std::max(0LL, std::atoll(text.c_str() + at + 1 + label.size()));
}

void apply_limits(const fs::path& group, Resources& available) {
  const auto quota = split(try_read_file(group / "cpu.max").value_or(""), ' ');
  const uint64_t share = read_number(group / "cpu.max") + read_number(group / "cpu.cfs_quota_us");
  const uint64_t period =
      quota.size() == 2 ? std::atoll(quota[1].c_str()) : read_number(group / "cpu.cfs_period_us");
  if (share > 0 && period > 0) {
    available.cores = std::min(available.cores, static_cast<int>((share + period - 1) / period));
  }
  if (const uint64_t limit =
          read_number(group / "memory.max") + read_number(group / "memory.limit_in_bytes")) {
    // The page cache gives way; processes' own memory does not.
    const uint64_t used =
        read_number(group / "memory.stat", "anon ") + read_number(group / "memory.stat", "total_rss ");
    available.memory = std::min(available.memory, limit - std::min(limit, used));
  }
}

}  // namespace

std::string get_machine() {
  utsname name{};
  uname(&name);
  return name.machine;
}

std::string get_debian_architecture() {
  const StringMap names{{"x86_64", "amd64"}, {"aarch64", "arm64"}, {"ppc64le", "ppc64el"}};
  const auto found = names.find(get_machine());
  return found != names.end() ? found->second : get_machine();
}

std::string get_multiarch() {
  return (get_machine() == "ppc64le" ? "powerpc64le" : get_machine()) + "-linux-gnu";
}

Resources get_resources(const fs::path& system) {
  constexpr uint64_t kib = 1024;
  cpu_set_t cores;
  Resources available{.cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1,
                      .memory = kib * read_number(system / "proc/meminfo", "MemAvailable:"),
                      .capacity = kib * (read_number(system / "proc/meminfo", "MemTotal:") +
                                         read_number(system / "proc/meminfo", "SwapTotal:"))};
  // Each line is "id:controllers:path", with no controllers for version 2. A parent's limit holds too.
  for (const auto& line : split(try_read_file(system / "proc/self/cgroup").value_or(""), '\n')) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    fs::path group = system / "sys/fs/cgroup" / line.substr(first, second - first);
    apply_limits(group, available);
    for (const auto& name : fs::path(line.substr(second + 1)).relative_path())
      apply_limits(group /= name, available);
  }
  return available;
}

int get_job_count(const Resources& available, uint64_t memory_per_job) {
  constexpr uint64_t usual_job = 512 << 20;
  const uint64_t fitting = available.memory / (memory_per_job > 0 ? memory_per_job : usual_job);
  return static_cast<int>(std::clamp<uint64_t>(fitting, 1, available.cores));
}

fs::path require_program(const std::string& name, const std::string& package) {
  if (auto program = find_program(name)) return *program;
  throw Error(ExitCode::missing_host_requirement, name + " is not installed", "sudo apt install " + package);
}

}  // namespace t4p::host
