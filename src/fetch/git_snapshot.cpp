#include <fcntl.h>

#include <array>

#include "build_scripts.hpp"
#include "git.hpp"
#include "network.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/redaction.hpp"
#include "tree.hpp"

namespace t4p::fetch {
namespace {

constexpr std::string_view file_scheme = "file://";

void write_blob(git_repository* repository, const git_tree_entry* entry, const fs::path& path) {
  const std::string content = read_blob(repository, git_tree_entry_id(entry));
  if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK) {
    fs::create_symlink(content, path);
    return;
  }
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL).get(), content);
  set_source_mode(path, git_tree_entry_filemode(entry) == GIT_FILEMODE_BLOB_EXECUTABLE);
  set_source_mtime(path, 0);
}

void write_tree(git_repository* repository, const git_oid* id, const fs::path& root, const fs::path& parent,
                StringMap& submodules) {
  const auto tree = create_git_object(git_tree_free, git_tree_lookup, repository, id);
  for (size_t i = 0; i < git_tree_entrycount(tree.get()); ++i) {
    throw_if_stopped();
    const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), i);
    const std::string name = git_tree_entry_name(entry);
    const fs::path inner = parent / name;
    // What exists already is "." or "..", or a second entry of one name, which could lead through a link.
    if (name == ".git" || contains(name, "/") || fs::exists(fs::symlink_status(root / inner))) {
      throw Error(ExitCode::step_failed, "the repository holds the unsafe path '" + inner.string() + "'");
    }
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB) {
      write_blob(repository, entry, root / inner);
      continue;
    }
    create_source_directory(root / inner);
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) {
      write_tree(repository, git_tree_entry_id(entry), root, inner, submodules);
    } else {
      submodules[inner] = git_oid_tostr_s(git_tree_entry_id(entry));
    }
  }
}

}  // namespace

std::string read_blob(git_repository* repository, const git_oid* id) {
  const auto blob = create_git_object(git_blob_free, git_blob_lookup, repository, id);
  return {static_cast<const char*>(git_blob_rawcontent(blob.get())), git_blob_rawsize(blob.get())};
}

void check_git(int result) {
  if (result < 0)
    throw Error(ExitCode::step_failed, redact(std::string("git: ") + git_error_last()->message));
}

void initialize_libgit2() {
  static const int result = [] {
    const int count = git_libgit2_init();
    // libgit2 runs no hook or filter program, so it can read another user's checkout, as in a container.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // These do not change how existing objects and references are read.
    std::array extensions{"worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
    return count;
  }();
  check_git(result);
}

bool is_local(const std::string& url) {
  return url.starts_with('/') || url.starts_with(file_scheme);
}

Snapshot::Snapshot(const Revision& revision, const fs::path& scratch, const Fetcher& fetcher) {
  initialize_libgit2();
  log_line(fetcher, trim("fetching " + revision.url + " " + revision.tag + revision.branch));
  std::string commit;
  if (is_local(revision.url)) {
    // libgit2 cannot fetch shallowly from a directory, and has no need to.
    const std::string path = revision.url.substr(revision.url.starts_with('/') ? 0 : file_scheme.size());
    git_repository* opened = nullptr;
    if (git_repository_open(&opened, path.c_str()) < 0) {
      fail_fetch(revision.url, git_error_last()->message, "name the top directory of a repository");
    }
    repository_.reset(opened);
    commit = resolve_locally(opened, revision);
  } else {
    require_network(fetcher, revision.url);
    repository_ = create_git_object(git_repository_free, git_repository_init,
                                    temporary_.emplace(scratch).path().c_str(), 1U);
    commit = fetch_remotely(repository_.get(), revision, fetcher);
  }
  git_object* found = nullptr;
  if (git_revparse_single(&found, repository_.get(), (commit + "^{commit}").c_str()) < 0) {
    fail_fetch(revision.url, "it has no commit " + commit, "check the commit, and that it has been pushed");
  }
  commit_.reset(reinterpret_cast<git_commit*>(found));
}

std::string Snapshot::get_commit() const {
  return git_oid_tostr_s(git_commit_id(commit_.get()));
}

Snapshot::Files Snapshot::list_files() const {
  const auto tree = create_git_object(git_tree_free, git_commit_tree, commit_.get());
  const auto add_file = [](const char* directory, const git_tree_entry* entry, void* files) {
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB) {
      static_cast<Files*>(files)->try_emplace(std::string(directory) + git_tree_entry_name(entry),
                                              *git_tree_entry_id(entry), git_tree_entry_filemode(entry));
    }
    return 0;
  };
  Files files;
  check_git(git_tree_walk(tree.get(), GIT_TREEWALK_PRE, add_file, &files));
  return files;
}

bool Snapshot::is_git_used(const BuildHints& hints) const {
  const auto files = list_files();
  Strings names;
  for (const auto& [name, file] : files) {
    if (file.mode != GIT_FILEMODE_LINK) names.push_back(name);
  }
  const auto read = [&](const std::string& name) { return read_blob(repository_.get(), &files.at(name).id); };
  return BuildScripts(names, read, hints).runs_git();
}

StringMap Snapshot::write_to(const fs::path& directory) const {
  StringMap submodules;
  write_tree(repository_.get(), git_commit_tree_id(commit_.get()), directory, {}, submodules);
  return submodules;
}

}  // namespace t4p::fetch
