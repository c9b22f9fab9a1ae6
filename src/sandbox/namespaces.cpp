#include "t4p/sandbox/namespaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "t4p/util/error.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/process.hpp"

namespace t4p::sandbox {
namespace {

std::string get_user_name() {
  const passwd* account = getpwuid(getuid());
  return account != nullptr ? account->pw_name : std::to_string(getuid());
}

constexpr int required_id_count = 65535;

// Empty if the user has none.
std::string find_first_subordinate_id(const std::string& kind) {
  for (const auto& line : split(try_read_file("/etc/sub" + kind).value_or(""), '\n')) {
    const auto range = split(line, ':');
    if (range.size() != 3 || (range[0] != get_user_name() && range[0] != std::to_string(getuid()))) continue;
    if (std::atoll(range[2].c_str()) >= required_id_count) return range[1];
  }
  return {};
}

bool has_subordinate_ids() {
  return !find_first_subordinate_id("uid").empty() && !find_first_subordinate_id("gid").empty();
}

// The command that maps `host_id` to 0, and the user's subordinate ids to the rest.
Strings build_id_map_command(const std::string& kind, unsigned host_id) {
  Strings argv{host::require_program("new" + kind + "map", "uidmap"), std::to_string(getpid())};
  append(argv, {"0", std::to_string(host_id), "1", "1", find_first_subordinate_id(kind),
                std::to_string(required_id_count)});
  return argv;
}

void write_process_file(pid_t pid, const std::string& name, const std::string& content) {
  write_all(open_file(fmt::format("/proc/{}/{}", pid, name), O_WRONLY).get(), content);
}

void map_single_id(pid_t pid) {
  write_process_file(pid, "setgroups", "deny");
  write_process_file(pid, "uid_map", fmt::format("0 {} 1\n", geteuid()));
  write_process_file(pid, "gid_map", fmt::format("0 {} 1\n", getegid()));
}

// Root keeps every id that it has.
void map_identically(pid_t pid) {
  for (const std::string map : {"uid_map", "gid_map"}) {
    std::string ranges;
    for (const auto& line : split(read_file("/proc/self/" + map), '\n')) {
      const auto range = split(line, ' ');
      ranges += fmt::format("{0} {0} {1}\n", range.at(0), range.at(2));
    }
    write_process_file(pid, map, ranges);
  }
}

// Ids can be mapped only from outside the namespace. The helper writes its error message, if any, to
// `channel`.
[[noreturn]] void map_ids_on_request(int channel, const std::vector<Strings>& commands) {
  try {
    char request = 0;
    if (read(channel, &request, 1) == 1) {
      if (commands.empty()) (geteuid() == 0 ? map_identically : map_single_id)(getppid());
      for (const auto& command : commands) capture_output(command);
    }
  } catch (const std::exception& error) {
    send(channel, error.what(), std::strlen(error.what()), MSG_NOSIGNAL);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

bool mount_overlay(const std::vector<fs::path>& layers, const fs::path& upper, const fs::path& work,
                   const fs::path& mount_point) {
  // Descriptors keep the options short, and free of the commas and colons that paths may hold.
  std::vector<Fd> directories;
  const auto name = [&](const fs::path& directory) {
    return fmt::format("/proc/self/fd/{}", directories.emplace_back(open_file(directory, O_PATH)).get());
  };
  fs::create_directories(work);
  Strings lower;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) lower.push_back(name(*layer));
  // A read-only overlay needs two layers.
  if (upper.empty()) lower.push_back(name(work));
  // Without xino inode numbers fit 32 bits. "volatile" spares syncs: the store syncs at the end of a run.
  std::string options = "userxattr,xino=off,index=off,lowerdir=" + join(lower, ":");
  if (!upper.empty()) options += fmt::format(",volatile,upperdir={},workdir={}", name(upper), name(work));
  return mount("t4p", mount_point.c_str(), "overlay", 0, options.c_str()) == 0;
}

void unmount(const fs::path& mount_point) {
  // Its directory is removed next, and that must never reach into the mount.
  if (umount2(mount_point.c_str(), MNT_DETACH) != 0) std::abort();
}

// The host's "/" cannot be a layer, because of the mounts below it. So each directory gets an overlay of its
// own.
void mount_host_directory(const fs::path& directory, const std::vector<fs::path>& layers,
                          const fs::path& upper, const fs::path& work, const fs::path& root) {
  std::vector<fs::path> parts{directory};
  for (const auto& layer : layers) {
    const auto part = resolve_in_root(layer, directory);
    if (part && fs::is_directory(*part)) parts.push_back(*part);
  }
  const fs::path changes = upper.empty() ? upper : upper / directory.relative_path();
  if (mount_overlay(parts, changes, work, resolve_in_root(root, directory).value())) return;
  throw Error(ExitCode::missing_host_requirement,
              fmt::format("cannot put the host's {} into the root: {}", directory.string(), strerror(errno)),
              "it may hold neither another mount nor T4P_HOME; or take the root from a tarball");
}

}  // namespace

void require_subordinate_ids() {
  if (geteuid() == 0 || has_subordinate_ids()) return;
  throw Error(ExitCode::missing_host_requirement,
              get_user_name() + " has no subordinate ids in /etc/subuid and /etc/subgid",
              "sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 " + get_user_name() +
                  "; a root from an image, a tarball or the host needs none");
}

void enter_namespaces() {
  static bool entered = false;
  if (entered) return;
  std::vector<Strings> commands;
  if (geteuid() != 0 && has_subordinate_ids())
    commands = {build_id_map_command("uid", getuid()), build_id_map_command("gid", getgid())};

  auto [channel, helper_channel] = socket_pair(SOCK_STREAM);
  const pid_t helper = fork();
  if (helper < 0) throw_errno("fork");
  (helper == 0 ? channel : helper_channel) = Fd();
  if (helper == 0) map_ids_on_request(helper_channel.get(), commands);

  std::array<char, 1024> error_message{};
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
    throw Error(ExitCode::missing_host_requirement,
                fmt::format("cannot create a user namespace: {}", std::strerror(errno)),
                host::get_namespace_advice());
  }
  write_all(channel.get(), "!");
  const bool has_error =
      TEMP_FAILURE_RETRY(read(channel.get(), error_message.data(), error_message.size() - 1)) != 0;
  waitpid(helper, nullptr, 0);
  if (has_error || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
    throw Error(
        ExitCode::missing_host_requirement,
        fmt::format("cannot set up a user namespace: {}", has_error ? error_message.data() : strerror(errno)),
        host::get_namespace_advice());
  }
  // The modes of a root's files must not depend on the user's umask.
  umask(022);
  entered = true;
}

void isolate_thread() {
  if (unshare(CLONE_NEWNS) != 0) throw_errno("create a mount namespace");
}

Overlay::Overlay(const std::vector<fs::path>& layers, const fs::path& upper, const fs::path& scratch,
                 const Strings& host_directories)
    : directory_(scratch) {
  fs::create_directory(path());
  for (const fs::path directory : upper.empty() ? Strings{} : host_directories)
    fs::create_directories(upper / directory.relative_path());
  if (!mount_overlay(layers, upper, directory_.path() / "work", path())) {
    throw Error(ExitCode::missing_host_requirement,
                fmt::format("cannot mount an overlay in {}: {}", scratch.string(), strerror(errno)),
                host::get_overlay_advice(scratch));
  }
  try {
    for (size_t index = 0; index < host_directories.size(); ++index)
      mount_host_directory(host_directories[index], layers, upper, directory_.path() / std::to_string(index),
                           path());
  } catch (...) {
    unmount(path());
    throw;
  }
}

Overlay::~Overlay() {
  unmount(path());
}

}  // namespace t4p::sandbox
