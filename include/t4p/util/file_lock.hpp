#pragma once

#include "t4p/util/filesystem.hpp"

namespace t4p {

// Takes an exclusive flock(2) on `file`, which it creates. The lock lasts while the descriptor or a duplicate
// is open. Calls `on_wait` once if it has to wait; throws Interrupted after a stop signal.
Fd lock_file(const fs::path& file, const std::function<void()>& on_wait = {});

bool is_file_locked(const fs::path& file);

}  // namespace t4p
