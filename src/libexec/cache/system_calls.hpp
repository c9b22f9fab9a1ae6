#pragma once

// The system calls through which a process can depend on the file system or change it, and their decoding.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace t4p::cache {

enum class Access {
  inspect,    // stat, access, readlink
  read,       // open for reading, execve
  list,       // getdents
  create,     // open with O_EXCL
  overwrite,  // open with O_TRUNC, the destination of rename
  modify,     // Any change whose result depends on the previous state.
  make_directory,
  remove,

  connect,  // Has no path.
  unknown,  // Has no path. For example, chdir or a read from standard input.
};

// A relative `path` is relative to the initial working directory.
using AccessHandler = std::function<void(Access, const std::string& path)>;

// A seccomp filter that returns `action` for these system calls, and allows all others.
std::vector<sock_filter> build_seccomp_filter(uint32_t action);

// `thread` must be stopped at the entry of `call`.
void decode_system_call(pid_t thread, const seccomp_data& call, const AccessHandler& handle_access);

}  // namespace t4p::cache
