#include "t4p/sandbox/emulator.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <unistd.h>

#include <utility>

#include "t4p/sandbox/namespaces.hpp"
#include "t4p/util/host.hpp"

namespace t4p::sandbox {
namespace {

const fs::path binfmt_directory = "/proc/sys/fs/binfmt_misc";

fs::path find_qemu(const Target& target) {
  return host::require_program("qemu-" + target.arch.qemu + "-static", "qemu-user-static");
}

bool has_private_binfmt() {
  static const bool mounted = [] {
    enter_namespaces();
    const char* choice = std::getenv("T4P_BINFMT");
    return (choice == nullptr || std::string(choice) != "host") &&
           mount("t4p", binfmt_directory.c_str(), "binfmt_misc", 0, nullptr) == 0;
  }();
  return mounted;
}

// Matches the little-endian programs and shared objects of one machine.
void register_handler(const Arch& arch) {
  const std::map<std::string, int> machines{{"arm", EM_ARM}, {"aarch64", EM_AARCH64}, {"x86_64", EM_X86_64}};
  const auto repeat = [](int count, const std::string& byte) { return join(Strings(count, byte), ""); };
  const std::string magic = fmt::format(R"(\x7fELF\x{:02x}\x01{}\x02\x00\x{:02x}\x00)", arch.bits / 32,
                                        repeat(10, R"(\x00)"), machines.at(arch.qemu));
  const std::string mask = repeat(6, R"(\xff)") + repeat(10, R"(\x00)") + R"(\xfe\xff\xff\xff)";
  write_all(open_file(binfmt_directory / "register", O_WRONLY).get(),
            fmt::format(":t4p-{}:M::{}:{}:/.t4p/libexec/emulate:P", arch.qemu, magic, mask));
}

void require_host_handler(const Arch& arch) {
  const auto lines = split(try_read_file(binfmt_directory / ("qemu-" + arch.qemu)).value_or(""), '\n');
  for (const auto& line : lines) {
    // Only with F does the handler work in a root that has no qemu of its own.
    if (lines.front() == "enabled" && line.starts_with("flags:") && contains(line, "F")) return;
  }
  throw Error(
      ExitCode::missing_host_requirement,
      fmt::format("this host has no binfmt handler qemu-{} with the F flag, which t4p needs before Linux 6.7",
                  arch.qemu),
      // Not through systemd-binfmt, which containers lack and Ubuntu disables under WSL2.
      fmt::format("sudo apt install qemu-user-static; sudo mount -t binfmt_misc none {0}; sudo tee "
                  "{0}/register </usr/lib/binfmt.d/qemu-{1}.conf",
                  binfmt_directory.string(), arch.qemu));
}

void write_cpu_files(const Target& target, const fs::path& tool_directory, Job& job) {
  const long count = sysconf(_SC_NPROCESSORS_ONLN);
  std::string cpuinfo;
  for (long cpu = 0; cpu < count; ++cpu) {
    cpuinfo += fmt::format("processor\t: {}\n{}\n\n", cpu, trim(target.cpu.cpuinfo));
    fs::create_directories(tool_directory / "cpus" / fmt::format("cpu{}", cpu));
  }
  for (const char* name : {"possible", "present", "online"}) {
    write_file(tool_directory / "cpus" / name, fmt::format("0-{}\n", count - 1));
  }
  write_file(tool_directory / "cpus/kernel_max", fmt::format("{}\n", count - 1));
  job.binds.push_back({tool_directory / "cpus", "/sys/devices/system/cpu"});
  if (target.cpu.cpuinfo.empty() && target.board.cpuinfo.empty()) return;
  write_file(tool_directory / "cpuinfo",
             (target.cpu.cpuinfo.empty() ? read_file("/proc/cpuinfo") : cpuinfo) + target.board.cpuinfo);
  job.binds.push_back({tool_directory / "cpuinfo", "/proc/cpuinfo"});
}

void write_device_tree(const Board& board, const fs::path& tool_directory, Job& job) {
  for (const auto& [path, content] : board.device_tree)
    write_file(tool_directory / "device-tree" / path, content);
  if (!board.device_tree.empty())
    job.binds.push_back({tool_directory / "device-tree", "/sys/firmware/devicetree/base"});
}

}  // namespace

bool runs_natively(const Target& target) {
  return target.arch.name == host::get_machine();
}

bool emulates_page_size(const Target& target) {
  if (target.cpu.qemu_model.empty() || std::cmp_less_equal(target.page_size, getpagesize())) return false;
  // qemu 9 dropped the option, and prints a warning for it in every process.
  static const bool has_option =
      contains(capture_output({find_qemu(target), "-h"}), "set the host page size");
  return has_option;
}

void require_emulator(const Target& target) {
  if (target.cpu.qemu_model.empty()) return;
  find_qemu(target);
  if (runs_natively(target)) return;
  if (!has_private_binfmt()) {
    require_host_handler(target.arch);
  } else if (!fs::exists(binfmt_directory / ("t4p-" + target.arch.qemu))) {
    register_handler(target.arch);
  }
}

void configure_target_emulation(const Target& target, bool exact_cpu, const fs::path& layer, Job& job) {
  require_emulator(target);
  const fs::path tool_directory = layer / ".t4p";
  write_file(tool_directory / "machine", target.arch.name);
  write_cpu_files(target, tool_directory, job);
  write_device_tree(target.board, tool_directory, job);
  job.binds.push_back({get_share_directory() / "libexec", "/.t4p/libexec"});
  const std::string& model = target.cpu.qemu_model;
  if (model.empty()) return;

  write_file(tool_directory / "cpu", model);
  job.binds.push_back({find_qemu(target), "/.t4p/qemu"});
  if (exact_cpu && emulates_page_size(target)) job.env["QEMU_PAGESIZE"] = std::to_string(target.page_size);
  if (runs_natively(target)) {
    if (exact_cpu) write_file(tool_directory / "cpu-by-restart", model);
  } else if (!has_private_binfmt()) {
    write_file(tool_directory / "cpu-by-environment", model);
    job.env["QEMU_CPU"] = model;
  }
}

}  // namespace t4p::sandbox
