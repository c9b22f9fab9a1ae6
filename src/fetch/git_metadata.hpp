#pragma once

#include <set>

#include "git.hpp"

namespace t4p::fetch {

struct HeadState {
  std::string commit;
  std::string branch;  // Empty: detached.
  bool is_dirty = false;
  std::string prefix;  // The source's path in the checkout; empty at its root.
};

// What version tools read from a repository: the commit objects of HEAD's history, and the tags on them. It
// has no configuration, hook, remote, reflog, stash or other branch, and no tree or blob of any commit.
class GitMetadata {
 public:
  // `repository` must outlive this object.
  GitMetadata(git_repository* repository, HeadState head);

  std::string compute_hash() const;
  // Creates `directory`/.git, in which `tracked_files` are HEAD's files with their current content.
  void write_to(const fs::path& directory, const Strings& tracked_files) const;

 private:
  void collect_commits();
  void collect_tags();
  std::string write_replacement_commit(git_repository* copy, const git_oid& tree_id) const;

  git_repository* repository_;
  GitPointer<git_odb> database_;
  HeadState head_;
  std::set<std::string> object_ids_;  // Of commits and annotated tags.
  std::set<std::string> shallow_commits_;
  StringMap tag_refs_;
};

}  // namespace t4p::fetch
