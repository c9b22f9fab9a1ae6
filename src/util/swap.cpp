#include "t4p/util/swap.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/swap.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "t4p/util/error.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/process.hpp"

namespace t4p::host {
namespace {

void remove_swap(const fs::path& file) {
  swapoff(file.c_str());
  unlink(file.c_str());
}

void activate_swap_file(const fs::path& file, int fd, uint64_t bytes) {
  constexpr uint64_t room_for_the_build = 8ULL << 30;
  if (fs::space(file).available < bytes + room_for_the_build) {
    throw Error(ExitCode::missing_host_requirement, "has no room for a swap file");
  }
  if (fallocate(fd, 0, 0, static_cast<off_t>(bytes)) != 0) throw_errno("make a swap file");
  capture_output({require_program("mkswap", "util-linux"), file});
  if (swapon(file.c_str(), 0) != 0) throw_errno("switch on a swap file");
}

}  // namespace

Swap::Swap(const fs::path& directory, uint64_t bytes) {
  if (geteuid() != 0) throw Error(ExitCode::missing_host_requirement, "cannot add swap without root");
  const fs::path file = directory / std::to_string(getpid());
  // The lock, which the keeper inherits, tells other runs that the file is in use.
  const Fd claim = open_file(file, O_RDWR | O_CREAT | O_EXCL, 0600);
  flock(claim.get(), LOCK_EX);
  std::array<int, 2> ends{};
  try {
    activate_swap_file(file, claim.get(), bytes);
    keeper_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (keeper_ < 0) throw_errno("start the swap file's keeper");
  } catch (...) {
    remove_swap(file);
    throw;
  }
  const Fd far_end(ends[0]);
  control_socket_ = Fd(ends[1]);
  if (keeper_ != 0) return;

  setsid();
  for (const int fd : {ends[1], STDOUT_FILENO, STDERR_FILENO}) close(fd);
  char nothing = 0;
  TEMP_FAILURE_RETRY(read(far_end.get(), &nothing, 1));
  remove_swap(file);
  _exit(0);
}

Swap::~Swap() {
  control_socket_ = Fd();
  TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
}

void Swap::remove_abandoned(const fs::path& directory) {
  for (const auto& file : list_directory(directory)) {
    const Fd claim(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    if (claim && flock(claim.get(), LOCK_EX | LOCK_NB) == 0) remove_swap(file);
  }
}

}  // namespace t4p::host
