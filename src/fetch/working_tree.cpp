#include "working_tree.hpp"

#include <git2/sys/repository.h>
#include <sys/stat.h>

#include <format>

#include "t4p/util/hash.hpp"

namespace t4p::fetch {
namespace {

// An unreadable file is an error: without its patterns, ignored files would be copied.
std::string read_if_regular(const fs::path& file) {
  return fs::is_regular_file(file) ? read_file(file) : "";
}

std::string get_environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// libgit2 cannot read a split or sparse index. The git that wrote it can.
GitPointer<git_index> read_index_with_git(const fs::path& root) {
  auto index = create_git_object(git_index_free, git_index_new);
  const Strings command{"git", "-C", root, "-c", "core.fsmonitor=false", "ls-files", "-z", "-t", "--stage"};
  for (const auto& line : split(capture_output(command), '\0')) {
    const size_t tab = line.find('\t');
    const Strings fields = split(line.substr(0, tab), ' ');  // Status, mode, object id and stage.
    git_index_entry entry{.mode = static_cast<uint32_t>(std::stoul(fields.at(1), nullptr, 8)),
                          .path = &line[tab + 1]};
    if (fields[0] == "S") entry.flags_extended = GIT_INDEX_ENTRY_SKIP_WORKTREE;
    check_git(git_oid_fromstr(&entry.id, fields.at(2).c_str()));
    check_git(git_index_add(index.get(), &entry));
  }
  return index;
}

}  // namespace

bool WorkingTree::is_root(const fs::path& directory) {
  std::error_code ignored;
  const fs::path marker = directory / ".git";
  return fs::exists(marker / "HEAD", ignored) ||
         (fs::is_regular_file(marker, ignored) && read_file(marker).starts_with("gitdir:"));
}

WorkingTree::WorkingTree(fs::path root) : root_(std::move(root)) {
  initialize_libgit2();
  git_repository* repository = nullptr;
  if (git_repository_open_ext(&repository, root_.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) < 0) {
    throw Error(ExitCode::bad_input,
                std::format("cannot open the git checkout {}: {}", root_.string(), git_error_last()->message),
                "t4p needs its repository to tell which files are ignored; build from a plain `git clone`");
  }
  repository_.reset(repository);
  load_global_rules();
  load_index();
}

void WorkingTree::load_index() {
  if (git_index* index = nullptr; git_repository_index(&index, repository_.get()) == 0) {
    index_.reset(index);
  } else {
    index_ = read_index_with_git(root_);
    check_git(git_repository_set_index(repository_.get(), index_.get()));
  }
  for (size_t i = 0; i < git_index_entrycount(index_.get()); ++i) {
    std::string path = root_ / git_index_get_byindex(index_.get(), i)->path;
    while (path.size() >= root_.native().size() && tracked_paths_.insert(path).second)
      path.resize(path.rfind('/'));
  }
}

void WorkingTree::load_global_rules() {
  const auto settings = create_git_object(git_config_free, git_repository_config, repository_.get());
  if (const std::string file = get_environment_value("GIT_CONFIG_GLOBAL"); fs::is_regular_file(file)) {
    check_git(git_config_add_file_ondisk(settings.get(), file.c_str(), GIT_CONFIG_LEVEL_GLOBAL,
                                         repository_.get(), 1));
  }
  int ignore_case = 0;
  ignore_case_ =
      git_config_get_bool(&ignore_case, settings.get(), "core.ignoreCase") == 0 && ignore_case != 0;
  const std::string config_home = get_environment_value("XDG_CONFIG_HOME");
  fs::path excludes_file =
      (config_home.empty() ? get_environment_value("HOME") + "/.config" : config_home) + "/git/ignore";
  if (git_buf value{}; git_config_get_path(&value, settings.get(), "core.excludesFile") == 0) {
    excludes_file = root_ / value.ptr;
    git_buf_dispose(&value);
  }
  const fs::path common_directory = git_repository_commondir(repository_.get());
  global_rules_.emplace_back(read_if_regular(common_directory / "info/exclude"), ignore_case_);
  // As git does, skips a file in an inaccessible home directory.
  if (std::error_code ignored; fs::exists(excludes_file, ignored))
    global_rules_.emplace_back(read_if_regular(excludes_file), ignore_case_);
}

bool WorkingTree::is_ignored(const fs::path& path, bool is_directory) {
  return !is_tracked(path) && matches_rules(path, is_directory);
}

bool WorkingTree::matches_rules(const fs::path& path, bool is_directory) {
  if (path == root_) return false;
  const fs::path parent = path.parent_path();
  if (!is_directory_excluded_.contains(parent)) is_directory_excluded_[parent] = matches_rules(parent, true);
  if (is_directory_excluded_[parent]) return true;
  for (fs::path directory = parent;; directory = directory.parent_path()) {
    if (!rules_by_directory_.contains(directory)) {
      const fs::path file = directory / ".gitignore";
      rules_by_directory_.try_emplace(directory, fs::is_symlink(file) ? "" : read_if_regular(file),
                                      ignore_case_);
    }
    if (const auto result =
            rules_by_directory_.at(directory).match(path.lexically_relative(directory), is_directory))
      return *result;
    if (directory == root_) break;
  }
  for (const auto& rules : global_rules_) {
    if (const auto result = rules.match(path.lexically_relative(root_), is_directory)) return *result;
  }
  return false;
}

// libgit2 also reports files that a sparse checkout omits, and files that Git LFS has expanded.
bool WorkingTree::is_modified(const git_diff_delta& delta) const {
  const git_index_entry* entry = git_index_get_bypath(index_.get(), delta.old_file.path, 0);
  if (entry == nullptr) return true;
  if ((entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) != 0) return false;
  if (delta.status != GIT_DELTA_MODIFIED || delta.old_file.mode != delta.new_file.mode ||
      !S_ISREG(entry->mode))
    return true;
  return !read_blob(repository_.get(), &entry->id)
              .contains("\noid sha256:" + sha256_file(root_ / entry->path));
}

bool WorkingTree::is_dirty() const {
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_UNTRACKED;
  const auto tree = create_git_object(git_object_free, git_revparse_single, repository_.get(), "HEAD^{tree}");
  const auto staged = create_git_object(git_diff_free, git_diff_tree_to_index, repository_.get(),
                                        reinterpret_cast<git_tree*>(tree.get()), index_.get(), &options);
  if (git_diff_num_deltas(staged.get()) > 0) return true;
  const auto unstaged =
      create_git_object(git_diff_free, git_diff_index_to_workdir, repository_.get(), index_.get(), &options);
  for (size_t i = 0; i < git_diff_num_deltas(unstaged.get()); ++i) {
    if (is_modified(*git_diff_get_delta(unstaged.get(), i))) return true;
  }
  return false;
}

}  // namespace t4p::fetch
