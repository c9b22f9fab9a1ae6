#pragma once

// gitignore(5). libgit2's own matcher drops a negation whose pattern is in another file.

#include <optional>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::fetch {

// The patterns of one file.
class IgnoreRules {
 public:
  IgnoreRules(std::string_view text, bool ignore_case);
  // Whether the last matching pattern ignores `path`, which is relative to the file's directory.
  std::optional<bool> match(const std::string& path, bool is_directory) const;

 private:
  struct Rule {
    Strings components;
    bool is_negated, is_directory_only;
  };
  std::vector<Rule> rules_;
  int fnmatch_flags_;
};

}  // namespace t4p::fetch
