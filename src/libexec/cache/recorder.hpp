#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "inputs.hpp"
#include "system_calls.hpp"

namespace t4p::cache {

struct Recording {
  std::string input_list;
  std::string result_key;
  std::vector<std::string> output_paths;  // The compile wrote or removed these.
};

// Derives a compile's inputs and outputs from its file accesses.
class Recorder {
 public:
  Recorder(const FileHasher& hasher, bool allows_connections, std::vector<std::string> ignored_paths = {})
      : hasher_(hasher), allows_connections_(allows_connections), ignored_paths_(std::move(ignored_paths)) {}

  // Must be called before the access takes effect.
  void record_access(Access access, const std::string& path);

  // For a lookup of `path` that failed with ENOENT at any time during the compile.
  void record_absence(Access access, const std::string& path);

  // Nothing unless the inputs provably determine the outputs.
  std::optional<Recording> create_recording(std::string_view command_key) const;

 private:
  struct Input {
    Dependencies dependencies = 0;
    FileState state;
  };
  struct Output {
    std::string path;
    bool is_temporary = false;
  };

  void record_input(const std::string& path, Dependencies dependencies);
  void record_output(const std::string& path, bool is_temporary);
  bool is_output(const std::string& path) const;

  const FileHasher& hasher_;
  bool allows_connections_;
  std::vector<std::string> ignored_paths_;
  bool is_complete_ = true;
  bool has_formatted_time_ = false;
  std::unordered_map<std::string, Input> inputs_;
  std::map<std::string, Output> outputs_;  // By canonical path.
  std::set<std::string, std::less<>> output_names_;
};

}  // namespace t4p::cache
