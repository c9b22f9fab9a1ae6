#include "system_calls.hpp"

#include <fcntl.h>
#include <link.h>
#include <linux/audit.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "absence_log.h"

extern "C" const ElfW(Ehdr) __ehdr_start;

namespace t4p::cache {
namespace {

// The leading arguments of a system call.
enum Signature { takes_no_file, takes_fd, takes_path, takes_directory_and_path };

struct SystemCall {
  int number;
  Access access;
  Signature signature = takes_no_file;
  bool has_open_flags = false;   // They follow the path, and determine the access.
  bool has_destination = false;  // A second path follows, with the same signature.
};

constexpr auto system_calls = std::to_array<SystemCall>({
    {SYS_openat, Access::read, takes_directory_and_path, true},
    {SYS_readlinkat, Access::inspect, takes_directory_and_path},
    {SYS_newfstatat, Access::inspect, takes_directory_and_path},
    {SYS_statx, Access::inspect, takes_directory_and_path},
    {SYS_faccessat, Access::inspect, takes_directory_and_path},
    {SYS_faccessat2, Access::inspect, takes_directory_and_path},
    {SYS_execve, Access::read, takes_path},
    {SYS_getdents64, Access::list, takes_fd},
    {SYS_unlinkat, Access::remove, takes_directory_and_path},
    {SYS_renameat2, Access::modify, takes_directory_and_path, false, true},
    {SYS_mkdirat, Access::make_directory, takes_directory_and_path},
    {SYS_fchmodat, Access::modify, takes_directory_and_path},
    {SYS_fchownat, Access::modify, takes_directory_and_path},
    {SYS_utimensat, Access::modify, takes_directory_and_path},
    {SYS_truncate, Access::modify, takes_path},
    {SYS_connect, Access::connect},
    {SYS_chdir, Access::unknown},
    {SYS_fchdir, Access::unknown},
    {SYS_chroot, Access::unknown},
    {SYS_execveat, Access::unknown},
    {SYS_openat2, Access::unknown},
    {SYS_linkat, Access::unknown},
    {SYS_symlinkat, Access::unknown},
    {SYS_mknodat, Access::unknown},
    {SYS_io_uring_setup, Access::unknown},
#ifdef SYS_renameat
    {SYS_renameat, Access::modify, takes_directory_and_path, false, true},
#endif
#ifdef SYS_open
    {SYS_open, Access::read, takes_path, true},
    {SYS_creat, Access::overwrite, takes_path},
    {SYS_readlink, Access::inspect, takes_path},
    {SYS_stat, Access::inspect, takes_path},
    {SYS_lstat, Access::inspect, takes_path},
    {SYS_access, Access::inspect, takes_path},
    {SYS_getdents, Access::list, takes_fd},
    {SYS_unlink, Access::remove, takes_path},
    {SYS_rename, Access::modify, takes_path, false, true},
    {SYS_mkdir, Access::make_directory, takes_path},
    {SYS_rmdir, Access::modify, takes_path},
    {SYS_chmod, Access::modify, takes_path},
    {SYS_chown, Access::modify, takes_path},
    {SYS_lchown, Access::modify, takes_path},
    {SYS_utime, Access::modify, takes_path},
    {SYS_utimes, Access::modify, takes_path},
    {SYS_link, Access::unknown},
    {SYS_symlink, Access::unknown},
    {SYS_mknod, Access::unknown},
#endif
});

// Traced only on standard input, which is no part of a key.
constexpr auto read_calls = std::to_array<uint32_t>({SYS_read, SYS_readv, SYS_pread64});

uint32_t get_audit_architecture() {
  return __ehdr_start.e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
}

std::optional<std::string> read_string(pid_t thread, uint64_t address) {
  // An aligned chunk never crosses into an unmapped page.
  std::array<char, 512> chunk;
  for (std::string text; text.size() < PATH_MAX;) {
    const uint64_t start = address + text.size();
    const size_t size = chunk.size() - start % chunk.size();
    const iovec local{chunk.data(), size};
    const iovec remote{reinterpret_cast<void*>(start), size};  // NOLINT(performance-no-int-to-ptr)
    if (process_vm_readv(thread, &local, 1, &remote, 1, 0) <= 0) break;
    const size_t length = strnlen(chunk.data(), size);
    text.append(chunk.data(), length);
    if (length < size) return text;
  }
  return std::nullopt;
}

// False for the assembler under -pipe, whose input comes from another traced process.
bool has_inherited_standard_input(pid_t thread) {
  struct stat inherited{};
  struct stat current{};
  return fstat(STDIN_FILENO, &inherited) != 0 ||
         stat(("/proc/" + std::to_string(thread) + "/fd/0").c_str(), &current) != 0 ||
         (current.st_dev == inherited.st_dev && current.st_ino == inherited.st_ino);
}

std::optional<std::string> get_descriptor_path(pid_t thread, int descriptor) {
  const std::string link = "/proc/" + std::to_string(thread) + "/fd/" + std::to_string(descriptor);
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(link.c_str(), target.data(), target.size());
  if (size <= 0 || target[0] != '/') return std::nullopt;
  return std::string(target.data(), size);
}

// Advances `argument` past the path. The path is empty if the call acts on a file that is already open.
std::optional<std::string> decode_path(pid_t thread, Signature signature, const __u64*& argument) {
  if (signature == takes_fd) return get_descriptor_path(thread, static_cast<int>(*argument++));
  const int directory_fd = signature == takes_directory_and_path ? static_cast<int>(*argument++) : AT_FDCWD;
  const uint64_t address = *argument++;
  auto name = address != 0 ? read_string(thread, address) : "";
  if (!name || name->empty() || name->starts_with('/') || directory_fd == AT_FDCWD) return name;
  return get_descriptor_path(thread, directory_fd).transform([&](const std::string& directory) {
    return directory + "/" + *name;
  });
}

Access classify_open_flags(uint64_t flags) {
  if ((flags & O_PATH) != 0) return Access::inspect;
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) return Access::create;
  if ((flags & O_TRUNC) != 0) return Access::overwrite;
  return (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY ? Access::read : Access::modify;
}

}  // namespace

std::vector<sock_filter> build_seccomp_filter(uint32_t action) {
  const sock_filter trace = BPF_STMT(BPF_RET | BPF_K, action);
  const sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const auto load = [](uint32_t offset) -> sock_filter { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset); };
  const auto skip_unless = [](uint32_t value, uint8_t count) -> sock_filter {
    return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count);
  };
  std::vector<sock_filter> filter{load(offsetof(seccomp_data, arch)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, get_audit_architecture(), 1, 0), trace,
                                  load(offsetof(seccomp_data, nr))};
  for (const uint32_t number : read_calls) {
    filter.insert(filter.end(), {skip_unless(number, 4), load(offsetof(seccomp_data, args)),
                                 skip_unless(STDIN_FILENO, 1), trace, allow});
  }
  filter.insert(filter.end(),
                {skip_unless(SYS_newfstatat, 4), load(offsetof(seccomp_data, args) + sizeof(uint32_t)),
                 skip_unless(untraced_call_marker, 1), allow, trace});
  for (const auto& call : system_calls) filter.insert(filter.end(), {skip_unless(call.number, 1), trace});
  filter.push_back(allow);
  return filter;
}

void decode_system_call(pid_t thread, const seccomp_data& call, const AccessHandler& handle_access) {
  const auto* entry = std::ranges::find(system_calls, call.nr, &SystemCall::number);
  if (call.arch != get_audit_architecture()) return handle_access(Access::unknown, {});
  if (entry == system_calls.end()) {
    // One of read_calls.
    if (has_inherited_standard_input(thread)) handle_access(Access::unknown, {});
    return;
  }
  if (entry->signature == takes_no_file) return handle_access(entry->access, {});

  const __u64* argument = call.args;
  const auto handle_path = [&](Access access, const std::optional<std::string>& decoded_path) {
    if (!decoded_path) return handle_access(Access::unknown, {});
    if (!decoded_path->empty()) handle_access(access, *decoded_path);
  };
  auto first_path = decode_path(thread, entry->signature, argument);
  // Clang resolves the path of each open file with readlink.
  constexpr std::string_view descriptor_directory = "/proc/self/fd/";
  if (entry->access == Access::inspect && first_path && first_path->starts_with(descriptor_directory)) {
    const std::string number = first_path->substr(descriptor_directory.size());
    if (!number.contains('/')) first_path = get_descriptor_path(thread, std::atoi(number.c_str()));
  }
  handle_path(entry->has_open_flags ? classify_open_flags(*argument) : entry->access, first_path);
  if (entry->has_destination) handle_path(Access::overwrite, decode_path(thread, entry->signature, argument));
}

}  // namespace t4p::cache
