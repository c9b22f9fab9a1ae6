#pragma once

#include <git2.h>

#include <memory>

#include "t4p/fetch/fetch.hpp"

namespace t4p::fetch {

template <typename Object>
using GitPointer = std::unique_ptr<Object, void (*)(Object*)>;

// Throws libgit2's last error for a negative result.
void check_git(int result);

void initialize_libgit2();

// Calls a function of libgit2 that returns an object through its first argument.
template <typename Object, typename Function, typename... Arguments>
GitPointer<Object> create_git_object(void (*release)(Object*), Function function, Arguments... arguments) {
  Object* object = nullptr;
  check_git(function(&object, arguments...));
  return {object, release};
}

// No tag, branch or commit means the default branch.
struct Revision {
  std::string url;
  std::string tag, branch, commit;
  bool with_history = false;  // Fetch all ancestors and tags too.
};

std::string read_blob(git_repository* repository, const git_oid* id);
bool is_local(const std::string& url);

// One commit and its files, in a local repository or fetched into a temporary one.
class Snapshot {
 public:
  struct File {
    git_oid id;
    git_filemode_t mode;
  };
  using Files = std::map<std::string, File>;  // By path.

  // A temporary repository is made in `scratch`.
  Snapshot(const Revision& revision, const fs::path& scratch, const Fetcher& fetcher);

  std::string get_commit() const;
  git_repository* get_repository() const { return repository_.get(); }
  Files list_files() const;
  bool is_git_used(const BuildHints& hints) const;
  // Writes the files as they are stored, whatever the user's git settings. Returns each submodule's commit,
  // by path.
  StringMap write_to(const fs::path& directory) const;

 private:
  std::optional<TempDirectory> temporary_;
  GitPointer<git_repository> repository_{nullptr, git_repository_free};
  GitPointer<git_commit> commit_{nullptr, git_commit_free};
};

// Each returns the name of the commit, which is then in `repository`.
std::string resolve_locally(git_repository* repository, const Revision& revision);
std::string fetch_remotely(git_repository* repository, const Revision& revision, const Fetcher& fetcher);

}  // namespace t4p::fetch
