// A repository with its submodules; libgit2 has no recursive clone.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "git_metadata.hpp"
#include "network.hpp"
#include "t4p/util/hash.hpp"
#include "tree.hpp"

namespace t4p::fetch {
namespace {

// The settings (url, update) of each submodule, by path.
std::map<std::string, StringMap> read_gitmodules(const fs::path& file) {
  if (!fs::is_regular_file(fs::symlink_status(file))) return {};
  const auto settings = create_git_object(git_config_free, git_config_open_ondisk, file.c_str());
  const auto iterator = create_git_object(git_config_iterator_free, git_config_iterator_glob_new,
                                          settings.get(), "^submodule\\.");
  std::map<std::string, StringMap> by_name;
  for (git_config_entry* entry = nullptr; git_config_next(&entry, iterator.get()) == 0;) {
    const std::string key = entry->name;
    const size_t dot = key.rfind('.');
    if (entry->value != nullptr) by_name[key.substr(0, dot)][key.substr(dot + 1)] = entry->value;
  }
  std::map<std::string, StringMap> by_path;
  for (auto& [name, module] : by_name) by_path[module["path"]] = module;
  return by_path;
}

std::string resolve_url(std::string parent, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  while (parent.ends_with('/')) parent.pop_back();
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    if (url.starts_with("../")) parent.resize(std::min(parent.rfind('/'), parent.size()));
  }
  return parent + "/" + std::string(url);
}

class Checkout {
 public:
  Checkout(const config::Source& source, const fs::path& root, const Fetcher& fetcher)
      : source_(source), root_(root), fetcher_(fetcher) {}

  GitResult fetch_all(const BuildHints& hints) {
    const Revision revision{source_.origin, source_.tag, source_.branch, source_.commit};
    const WrittenTree written = write(revision, root_, hints);
    if (source_.fetch_submodules) fetch_submodules(revision.url, "", written.submodules);
    return {written.commit, metadata_hash_};
  }

 private:
  struct WrittenTree {
    std::string commit;
    StringMap submodules;
  };

  // The temporary repository is in `directory`, whose file system has the space, and is removed on return.
  WrittenTree write(Revision revision, const fs::path& directory, const BuildHints& hints) {
    std::optional<Snapshot> snapshot(std::in_place, revision, directory, fetcher_);
    WrittenTree written{snapshot->get_commit(), snapshot->write_to(directory)};
    if (!snapshot->is_git_used(hints)) return written;
    if (!is_local(revision.url)) {
      log_line(fetcher_, "the build runs git; fetching the history and tags");
      snapshot.emplace(Revision{.url = revision.url, .commit = written.commit, .with_history = true},
                       directory, fetcher_);
    }
    const GitMetadata metadata(snapshot->get_repository(),
                               {.commit = written.commit, .branch = revision.branch});
    metadata.write_to(directory, snapshot->list_files() | std::views::keys | std::ranges::to<Strings>());
    metadata_hash_ = sha256(metadata_hash_ + metadata.compute_hash());
    return written;
  }

  // `prefix` is the parent's path with a final slash; empty at the top.
  void fetch_submodules(const std::string& parent_url, const std::string& prefix, const StringMap& commits) {
    check_rules(prefix, commits);
    auto recorded = read_gitmodules(root_ / prefix / ".gitmodules");
    for (const auto& [inner, commit] : commits) {
      const std::string path = prefix + inner;
      const auto rule = std::ranges::find(source_.submodules, path, &config::Submodule::path);
      const bool has_rule = rule != source_.submodules.end();
      StringMap& settings = recorded[inner];
      if (has_rule ? rule->skip : settings["url"].empty() || settings["update"] == "none") {
        log_line(fetcher_, "skipping the submodule " + path);
        continue;
      }
      const Revision revision{.url = has_rule ? rule->url : resolve_url(parent_url, settings["url"]),
                              .commit = commit};
      fetch_submodules(revision.url, path + "/",
                       write_submodule(revision, path, has_rule || is_local(parent_url)));
    }
  }

  StringMap write_submodule(const Revision& revision, const std::string& path, bool may_be_local) {
    try {
      if (!may_be_local &&
          !contains(Strings{"http", "https", "git"}, revision.url.substr(0, revision.url.find("://")))) {
        fail_fetch(revision.url, "a remote repository may only name http, https and git URLs", {});
      }
      // Without a repository of its own, git in a submodule would report the superproject's version.
      const auto git_use = metadata_hash_.empty() ? BuildHints::GitUse::never : BuildHints::GitUse::detect;
      return write(revision, root_ / path, {.git_use = git_use}).submodules;
    } catch (const Error& error) {
      if (error.code != ExitCode::step_failed) throw;
      throw Error(
          error.code, fmt::format("submodule {}: {}", path, error.what()),
          fmt::format("under the source, skip it with 'submodules: {{{0}: skip}}', or redirect it with "
                      "'submodules: {{{0}: URL}}'",
                      path));
    }
  }

  // A mistyped path is found before the submodules beside it are fetched.
  void check_rules(const std::string& prefix, const StringMap& commits) const {
    Strings paths;
    for (const auto& [inner, commit] : commits) paths.push_back(prefix + inner);
    for (const auto& rule : source_.submodules) {
      const auto leads_to_rule = [&](const std::string& path) {
        return (rule.path + "/").starts_with(path + "/");
      };
      if (!rule.path.starts_with(prefix) || std::ranges::any_of(paths, leads_to_rule)) continue;
      throw Error(ExitCode::bad_input, "there is no submodule at '" + rule.path + "'",
                  paths.empty() ? "remove it from 'submodules'" : suggest(rule.path, paths));
    }
  }

  const config::Source& source_;
  const fs::path& root_;
  const Fetcher& fetcher_;
  std::string metadata_hash_;
};

}  // namespace

GitResult fetch_git(const config::Source& source, const fs::path& directory, const Fetcher& fetcher,
                    const BuildHints& hints) {
  create_source_directory(directory);
  try {
    return Checkout(source, directory, fetcher).fetch_all(hints);
  } catch (Error& error) {
    error.location = source.location;
    throw;
  }
}

}  // namespace t4p::fetch
