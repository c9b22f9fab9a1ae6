#include "t4p/util/host.hpp"

#include "testing.hpp"

using namespace t4p;

constexpr uint64_t gib = 1 << 30;

TEST_CASE("jobs follow cores and memory") {
  CHECK(host::get_job_count({.cores = 16, .memory = 64 * gib}, 2 * gib) == 16);
  CHECK(host::get_job_count({.cores = 16, .memory = 7 * gib}, 2 * gib) == 3);
  CHECK(host::get_job_count({.cores = 16, .memory = gib}, 2 * gib) == 1);
}

TEST_CASE("the limits of a control group and of its parents count") {
  const TempDirectory system;
  const auto write = [&](const char* file, const std::string& text) {
    write_file(system.path() / file, text);
  };
  write("proc/meminfo", "MemTotal: 33554432 kB\nMemAvailable: 16777216 kB\nSwapTotal: 1048576 kB\n");
  CHECK(host::get_resources(system.path()).memory == 16 * gib);
  CHECK(host::get_resources(system.path()).capacity == 33 * gib);

  SECTION("version 2") {
    write("proc/self/cgroup", "0::/parent/own\n");
    write("sys/fs/cgroup/parent/memory.max", std::to_string(4 * gib));
    write("sys/fs/cgroup/parent/memory.stat", "anon " + std::to_string(gib) + "\nfile 99\n");
    write("sys/fs/cgroup/parent/own/memory.max", "max\n");
    write("sys/fs/cgroup/parent/own/cpu.max", "50000 100000\n");
  }
  SECTION("version 1") {
    write("proc/self/cgroup", "4:memory:/own\n2:cpu,cpuacct:/\n");
    write("sys/fs/cgroup/memory/own/memory.limit_in_bytes", std::to_string(3 * gib));
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  }
  CHECK(host::get_resources(system.path()).memory == 3 * gib);
  CHECK(host::get_resources(system.path()).cores == 1);
}

TEST_CASE("the advice on user namespaces names this machine's own obstacle") {
  const t4p::TempDirectory system;
  const auto advice_with = [&](const char* file, const char* content) {
    t4p::write_file(system.path() / file, content);
    return t4p::host::get_namespace_advice(system.path());
  };
  CHECK_THAT(advice_with("proc/sys/user/max_user_namespaces", "0\n"), says("user.max_user_namespaces="));
  CHECK_THAT(advice_with("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"),
             says("{ userns, }"));
  CHECK_THAT(advice_with(".dockerenv", ""), says("--privileged"));
}
