#include "t4p/util/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "t4p/util/cancellation.hpp"
#include "t4p/util/error.hpp"

namespace t4p {

Fd lock_file(const fs::path& file, const std::function<void()>& on_wait) {
  Fd fd = open_file(file, O_RDWR | O_CREAT);
  for (bool notified = false; flock(fd.get(), LOCK_EX | LOCK_NB) != 0; notified = true) {
    if (errno != EWOULDBLOCK) throw_errno("lock " + file.string());
    if (!notified && on_wait) on_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throw_if_stopped();
  }
  return fd;
}

bool is_file_locked(const fs::path& file) {
  const Fd fd = try_open_file(file, O_RDONLY);
  return fd && flock(fd.get(), LOCK_SH | LOCK_NB) != 0;
}

}  // namespace t4p
