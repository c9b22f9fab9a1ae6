#include "git_metadata.hpp"

#include <algorithm>
#include "t4p/util/cancellation.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::fetch {
namespace {

constexpr size_t id_length = 40;
// Tracked but absent, so that git reports a dirty tree.
constexpr auto dirty_marker = ".t4p-uncommitted-changes";

git_oid parse_id(const std::string& text) {
  git_oid id{};
  check_git(git_oid_fromstr(&id, text.c_str()));
  return id;
}

bool has_object(git_odb* database, const std::string& hex_id) {
  const git_oid id = parse_id(hex_id);
  return git_odb_exists(database, &id) != 0;
}

std::string read_object(git_odb* database, const std::string& hex_id) {
  const git_oid id = parse_id(hex_id);
  const auto object = create_git_object(git_odb_object_free, git_odb_read, database, &id);
  return {static_cast<const char*>(git_odb_object_data(object.get())), git_odb_object_size(object.get())};
}

// Returns the tree's id. Files are marked assume-unchanged, so that a recipe's patches do not change the
// version.
git_oid write_index(git_repository* copy, const fs::path& directory, const Strings& files, bool is_dirty) {
  const auto index = create_git_object(git_index_free, git_repository_index, copy);
  const auto add_entry = [&](const char* name, uint32_t mode, uint16_t flags, const std::string& content) {
    git_index_entry entry{.mode = mode, .flags = flags, .path = name};
    check_git(git_blob_create_from_buffer(&entry.id, copy, content.data(), content.size()));
    check_git(git_index_add(index.get(), &entry));
  };
  for (const auto& name : files) {
    throw_if_stopped();
    const fs::path file = directory / name;
    const fs::file_status status = fs::symlink_status(file);
    if (fs::is_symlink(status)) {
      add_entry(name.c_str(), GIT_FILEMODE_LINK, GIT_INDEX_ENTRY_VALID, fs::read_symlink(file));
    } else {
      const bool is_executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      add_entry(name.c_str(), is_executable ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB,
                GIT_INDEX_ENTRY_VALID, read_file(file));
    }
  }
  if (is_dirty) add_entry(dirty_marker, GIT_FILEMODE_BLOB, 0, "\n");
  git_oid tree_id{};
  check_git(git_index_write_tree(&tree_id, index.get()));
  check_git(git_index_write(index.get()));
  return tree_id;
}

}  // namespace

GitMetadata::GitMetadata(git_repository* repository, HeadState head)
    : repository_(repository),
      database_(create_git_object(git_odb_free, git_repository_odb, repository)),
      head_(std::move(head)) {
  // The name becomes a path in the copy, and a recipe that pins a commit can have any `branch`.
  if (int is_valid = 0; git_branch_name_is_valid(&is_valid, head_.branch.c_str()) < 0 || is_valid == 0)
    head_.branch.clear();
  collect_commits();
  collect_tags();
}

// Parses the objects itself: a missing parent then marks a shallow boundary, also in a linked worktree.
void GitMetadata::collect_commits() {
  constexpr std::string_view label = "\nparent ";
  for (Strings pending{head_.commit}; !pending.empty();) {
    throw_if_stopped();
    const std::string commit = std::move(pending.back());
    pending.pop_back();
    if (!object_ids_.insert(commit).second) continue;
    const std::string text = read_object(database_.get(), commit);
    Strings parents;
    for (size_t offset = text.find('\n'); text.compare(offset, label.size(), label) == 0;
         offset += label.size() + id_length)
      parents.push_back(text.substr(offset + label.size(), id_length));
    if (std::ranges::all_of(parents, std::bind_front(has_object, database_.get()))) {
      pending.append_range(parents);
    } else {
      shallow_commits_.insert(commit);
    }
  }
}

void GitMetadata::collect_tags() {
  const auto iterator = create_git_object(git_reference_iterator_free, git_reference_iterator_glob_new,
                                          repository_, "refs/tags/*");
  for (const char* name = nullptr; git_reference_next_name(&name, iterator.get()) == 0;) {
    Strings chain;  // Any annotated tags, then their target.
    git_oid id{};
    if (git_reference_name_to_id(&id, repository_, name) < 0) continue;
    chain.emplace_back(git_oid_tostr_s(&id));
    for (git_tag* tag = nullptr; git_tag_lookup(&tag, repository_, &id) == 0; git_tag_free(tag)) {
      id = *git_tag_target_id(tag);
      chain.emplace_back(git_oid_tostr_s(&id));
    }
    if (!object_ids_.contains(chain.back())) continue;
    tag_refs_[name] = chain.front();
    object_ids_.insert_range(chain);
  }
}

std::string GitMetadata::compute_hash() const {
  Sha256 hash;
  hash.field(head_.commit).field(head_.branch).field(head_.is_dirty ? "dirty" : "").field(head_.prefix);
  for (const auto& commit : shallow_commits_) hash.field(commit);
  for (const auto& [name, id] : tag_refs_) hash.field(name).field(id);
  return hash.hex();
}

// HEAD's own tree may have files that the source omits. A replacement (git-replace(1)) keeps HEAD's id.
std::string GitMetadata::write_replacement_commit(git_repository* copy, const git_oid& tree_id) const {
  std::string text = read_object(database_.get(), head_.commit);
  text.replace(std::string_view("tree ").size(), id_length, git_oid_tostr_s(&tree_id));
  git_oid id{};
  check_git(git_odb_write(&id, create_git_object(git_odb_free, git_repository_odb, copy).get(), text.data(),
                          text.size(), GIT_OBJECT_COMMIT));
  return git_oid_tostr_s(&id);
}

void GitMetadata::write_to(const fs::path& directory, const Strings& tracked_files) const {
  // Not git_repository_init, whose result depends on the user's configuration.
  const fs::path git_directory = directory / ".git";
  const auto write_line = [&](const std::string& name, const std::string& line) {
    write_file(git_directory / name, line + "\n");
  };
  fs::create_directories(git_directory / "objects/pack");
  fs::create_directories(git_directory / "refs");
  write_line("config", "[core]\n\trepositoryformatversion = 0\n\tbare = false");
  write_line("HEAD", head_.branch.empty() ? head_.commit : "ref: refs/heads/" + head_.branch);
  if (!head_.branch.empty()) write_line("refs/heads/" + head_.branch, head_.commit);
  for (const auto& [name, id] : tag_refs_) write_line(name, id);
  if (!shallow_commits_.empty()) write_line("shallow", join({std::from_range, shallow_commits_}, "\n"));
  write_file(git_directory / "t4p-prefix", head_.prefix);  // For python-wheel.

  const auto pack = create_git_object(git_packbuilder_free, git_packbuilder_new, repository_);
  for (const auto& hex_id : object_ids_) {
    const git_oid id = parse_id(hex_id);
    check_git(git_packbuilder_insert(pack.get(), &id, nullptr));
  }
  check_git(git_packbuilder_write(pack.get(), (git_directory / "objects/pack").c_str(), 0, nullptr, nullptr));

  const auto copy = create_git_object(git_repository_free, git_repository_open, directory.c_str());
  const std::string replacement =
      write_replacement_commit(copy.get(), write_index(copy.get(), directory, tracked_files, head_.is_dirty));
  if (replacement != head_.commit) write_line("refs/replace/" + head_.commit, replacement);
}

}  // namespace t4p::fetch
