#pragma once

// The sandbox's processes, as its first one sees them.

#include <dirent.h>

#include "execute.hpp"

inline std::vector<std::string> list_numeric_entries(const std::string& directory) {
  std::vector<std::string> names;
  if (DIR* listing = opendir(directory.c_str())) {
    while (const dirent* entry = readdir(listing)) {
      if (std::isdigit(entry->d_name[0]) != 0) names.emplace_back(entry->d_name);
    }
    closedir(listing);
  }
  return names;
}

inline std::vector<std::string> list_other_processes() {
  std::vector<std::string> directories;
  for (const auto& pid : list_numeric_entries("/proc")) {
    if (pid != "1") directories.push_back("/proc/" + pid);
  }
  return directories;
}

// One character for each thread: R runs, S sleeps, T is stopped.
inline std::string get_thread_states(const std::string& process) {
  std::string states;
  for (const auto& thread : list_numeric_entries(process + "/task")) {
    const auto parts = read_records(process + "/task/" + thread + "/stat", ')');
    if (parts.size() > 1 && parts.back().size() > 1) states += parts.back()[1];
  }
  return states;
}
