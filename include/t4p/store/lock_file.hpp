#pragma once

// A lock file is the pins of one build, for other machines. docs/repeating.md describes format 1.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::store {

struct LockedArchive {
  std::string snapshot;  // Has the files that have left the mirror; may be empty.
  std::vector<StringMap>
      packages;  // Entries of the index, which was verified when the lock file was written.
};

// In each map the key is the request, and the value its answer.
struct LockFile {
  // Throws bad_input for a file that is absent, or not a valid lock file.
  static LockFile read(const fs::path& file);
  void write(const fs::path& destination) const;
  // Adds the pins of `older` for the requests and packages that this one lacks.
  void merge(const LockFile& older);

  // Returns the answer, or throws bad_input.
  template <typename Answer>
  const Answer& require(const std::map<std::string, Answer>& section, const std::string& request) const {
    if (!section.contains(request)) throw_missing_pin(request);
    return section.at(request);
  }
  [[noreturn]] void throw_missing_pin(const std::string& request) const;
  [[noreturn]] void throw_invalid(const std::string& cause) const;

  fs::path file;
  std::map<std::string, LockedArchive> archives;
  StringMap commits;
  StringMap pypi;
  StringMap images;
  std::map<std::string, Strings> pip;
  StringMap files;        // What an imported root's own package manager installed.
  StringMap wheelhouses;  // Each resolution of requirements, as JSON.
};

}  // namespace t4p::store
