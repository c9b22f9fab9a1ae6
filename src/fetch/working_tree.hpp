#pragma once

#include <unordered_set>

#include "git.hpp"
#include "ignore_rules.hpp"

namespace t4p::fetch {

// A user's checkout, which is only read. Paths are canonical, and below its root.
class WorkingTree {
 public:
  static bool is_root(const fs::path& directory);
  explicit WorkingTree(fs::path root);

  const fs::path& get_root() const { return root_; }
  git_repository* get_repository() const { return repository_.get(); }
  // For a directory: whether it contains a tracked file.
  bool is_tracked(const fs::path& path) const { return tracked_paths_.contains(path.native()); }
  // Whether `path` is untracked, and a pattern excludes it or a parent directory.
  bool is_ignored(const fs::path& path, bool is_directory);
  // As for `git describe --dirty`: untracked files do not count.
  bool is_dirty() const;

 private:
  void load_index();
  void load_global_rules();
  bool matches_rules(const fs::path& path, bool is_directory);
  bool is_modified(const git_diff_delta& delta) const;

  fs::path root_;
  GitPointer<git_repository> repository_{nullptr, git_repository_free};
  GitPointer<git_index> index_{nullptr, git_index_free};
  std::unordered_set<std::string> tracked_paths_;
  bool ignore_case_ = false;
  std::vector<IgnoreRules> global_rules_;  // In order of precedence.
  std::map<std::string, IgnoreRules> rules_by_directory_;
  std::map<std::string, bool> is_directory_excluded_;
};

}  // namespace t4p::fetch
