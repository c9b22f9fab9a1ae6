#pragma once

// Finds out from a source's build scripts which inputs, besides file content, its build depends on.

#include <unordered_set>

#include "t4p/fetch/fetch.hpp"

namespace t4p::fetch {

// The words of a script without its comment lines, in lowercase and with '-' for '_'.
class ScriptText {
 public:
  void append(std::string_view script);
  bool has_word(const std::string& word) const { return words_.contains(word); }
  // A space at either end of a phrase matches a word boundary.
  bool has_any(std::initializer_list<std::string_view> phrases) const;
  bool runs_git() const;
  bool compares_mtimes() const;

 private:
  std::string text_ = " ";
  std::unordered_set<std::string> words_;
};

// The build system's entry files, and the scripts that they refer to.
class BuildScripts {
 public:
  using ReadFile = std::function<std::string(const std::string& name)>;
  // `names` are the relative paths of the source's regular files.
  BuildScripts(Strings names, const ReadFile& read_source_file, BuildHints hints);

  bool runs_git() const;
  bool uses_branch_name() const;
  // Whether setuptools-scm would use its fallback version, rather than look in a parent directory.
  bool ignores_parent_checkout() const;
  bool compares_mtimes() const;

 private:
  bool has_generated_file() const;

  Strings locale_guard_;
  BuildHints hints_;
  ScriptText text_;
  bool has_makefile_ = false;
};

}  // namespace t4p::fetch
