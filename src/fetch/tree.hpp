#pragma once

// Source trees have the same modes and times whatever their origin, the clock and the umask.

#include <chrono>

#include "t4p/util/filesystem.hpp"

namespace t4p::fetch {

constexpr unsigned get_source_mode(bool executable) {
  return executable ? 0755 : 0644;
}

inline void set_source_mode(const fs::path& path, bool executable) {
  fs::permissions(path, static_cast<fs::perms>(get_source_mode(executable)));
}

// Ranks are 2 s apart, the resolution of a zip file, and older than any file that a step writes.
inline void set_source_mtime(const fs::path& path, int64_t rank) {
  using namespace std::chrono;
  fs::last_write_time(path, file_clock::from_sys(sys_days(2000y / January / 1) + 2s * rank));
}

inline void create_source_directory(const fs::path& directory) {
  fs::create_directories(directory);
  set_source_mode(directory, true);
}

}  // namespace t4p::fetch
