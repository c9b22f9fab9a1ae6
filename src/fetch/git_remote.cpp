// Finds the commit that a revision names, and fetches as little as the server allows.

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "git.hpp"
#include "network.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::fetch {
namespace {

constexpr auto all_tags = "refs/tags/*:refs/tags/*";

using Refs = StringMap;  // The commit of each full name.

std::string get_requested_ref(const Revision& revision) {
  if (!revision.tag.empty()) return "refs/tags/" + revision.tag;
  return revision.branch.empty() ? "HEAD" : "refs/heads/" + revision.branch;
}

[[noreturn]] void fail_missing_ref(const Revision& revision, const Refs& refs) {
  const bool is_tag = !revision.tag.empty();
  const std::string& name = is_tag ? revision.tag : revision.branch;
  if (name.empty()) fail_fetch(revision.url, "it has no default branch", "name a branch, tag or commit");
  const std::string prefix = is_tag ? "refs/tags/" : "refs/heads/";
  Strings choices;
  for (const auto& [ref, commit] : refs) {
    if (ref.starts_with(prefix)) choices.push_back(ref.substr(prefix.size()));
  }
  fail_fetch(revision.url, fmt::format("it has no {} '{}'", is_tag ? "tag" : "branch", name),
             suggest(name, choices));
}

std::string choose_commit(const Revision& revision, const Refs& refs) {
  if (!revision.commit.empty() && revision.tag.empty()) return revision.commit;
  const auto found = refs.find(get_requested_ref(revision));
  if (found == refs.end()) fail_missing_ref(revision, refs);
  if (!revision.commit.empty() && found->second != revision.commit) {
    fail_fetch(
        revision.url,
        fmt::format("the tag '{}' names the commit {}, not {}", revision.tag, found->second, revision.commit),
        "the tag has moved, or 'commit' is wrong; find out which before you change it");
  }
  return found->second;
}

void check_transfer(int result, const std::string& url) {
  throw_if_stopped();
  if (result >= 0) return;
  const git_error* error = git_error_last();
  const std::string cause = trim(error->message);
  if (result == GIT_ECERTIFICATE) fail_fetch(url, "its certificate is not trusted", certificate_hint);
  // libgit2 reports an HTTP status only in its message.
  constexpr std::string_view status_label = "status code: ";
  const size_t status = cause.find(status_label);
  const bool is_permanent =
      status != std::string::npos
          ? !is_retryable_status(std::atol(cause.c_str() + status + status_label.size()))
          : result == GIT_EAUTH || error->klass == GIT_ERROR_INVALID || error->klass == GIT_ERROR_SSH;
  if (is_permanent) fail_fetch(url, cause, "check the URL, and any user name and password in it");
  throw TransientError(cause);
}

std::span<const git_remote_head*> list_heads(git_remote* remote) {
  const git_remote_head** heads = nullptr;
  size_t count = 0;
  check_git(git_remote_ls(&heads, &count, remote));
  return {heads, count};
}

void create_tag_refs(git_repository* repository, git_remote* remote) {
  for (const auto* head : list_heads(remote)) {
    if (const std::string_view name = head->name; name.starts_with("refs/tags/") && !name.ends_with("^{}"))
      create_git_object(git_reference_free, git_reference_create, repository, head->name, &head->oid, 1,
                        nullptr);
  }
}

Refs list_advertised_refs(git_remote* remote) {
  Refs refs;
  for (const auto* head : list_heads(remote)) {
    std::string name = head->name;
    // An annotated tag is followed by the commit that it names.
    if (name.ends_with("^{}")) name.resize(name.size() - 3);
    refs[name] = git_oid_tostr_s(&head->oid);
  }
  return refs;
}

git_fetch_options make_fetch_options() {
  git_fetch_options options = GIT_FETCH_OPTIONS_INIT;
  options.proxy_opts.type = GIT_PROXY_AUTO;
  options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
  options.callbacks.transfer_progress = [](const git_indexer_progress*, void*) {
    return stop_requested() ? -1 : 0;
  };
  options.callbacks.sideband_progress = [](const char*, int, void*) { return stop_requested() ? -1 : 0; };
  return options;
}

int download_refs(git_remote* remote, Strings refspecs, int depth) {
  std::vector<char*> pointers;
  for (auto& refspec : refspecs) pointers.push_back(refspec.data());
  const git_strarray requested{pointers.data(), pointers.size()};
  git_fetch_options options = make_fetch_options();
  options.depth = depth;
  return git_remote_download(remote, &requested, &options);
}

std::string fetch_once(git_repository* repository, const Revision& revision, const Fetcher& fetcher) {
  const auto remote =
      create_git_object(git_remote_free, git_remote_create_anonymous, repository, revision.url.c_str());
  const git_fetch_options options = make_fetch_options();
  check_transfer(
      git_remote_connect(remote.get(), GIT_DIRECTION_FETCH, &options.callbacks, &options.proxy_opts, nullptr),
      revision.url);
  const Refs refs = list_advertised_refs(remote.get());
  std::string commit = choose_commit(revision, refs);
  const auto tip = std::ranges::find(refs, commit, &Refs::value_type::second);
  Strings refspecs{tip != refs.end() ? tip->first : commit};
  if (revision.with_history) refspecs.emplace_back(all_tags);
  int result = download_refs(remote.get(), refspecs, revision.with_history ? GIT_FETCH_DEPTH_FULL : 1);
  if (result < 0 && tip == refs.end() && git_error_last()->klass == GIT_ERROR_INVALID) {
    log_line(fetcher, "the server does not allow fetching by commit id; fetching the whole history");
    result = download_refs(remote.get(), {"refs/heads/*:refs/heads/*", all_tags}, GIT_FETCH_DEPTH_FULL);
  }
  // libgit2's error for the server's "not our ref". The caller reports the missing commit.
  if (result < 0 && tip == refs.end() && contains(git_error_last()->message, "unexpected packet type"))
    return commit;
  check_transfer(result, revision.url);
  if (revision.with_history) create_tag_refs(repository, remote.get());
  return commit;
}

}  // namespace

std::string resolve_locally(git_repository* repository, const Revision& revision) {
  git_strarray list{};
  check_git(git_reference_list(&list, repository));
  Strings names(list.strings, list.strings + list.count);
  git_strarray_dispose(&list);
  names.emplace_back("HEAD");
  Refs refs;
  for (const auto& name : names) {
    git_object* commit = nullptr;
    if (git_revparse_single(&commit, repository, (name + "^{commit}").c_str()) < 0) continue;
    refs[name] = git_oid_tostr_s(git_object_id(commit));
    git_object_free(commit);
  }
  return choose_commit(revision, refs);
}

std::string fetch_remotely(git_repository* repository, const Revision& revision, const Fetcher& fetcher) {
  // libgit2's options are process-wide.
  static std::mutex options_mutex;
  const std::scoped_lock lock(options_mutex);
  const auto timeout_ms = static_cast<int>(std::chrono::milliseconds(fetcher.stall_timeout).count());
  git_libgit2_opts(GIT_OPT_SET_SERVER_CONNECT_TIMEOUT, timeout_ms);
  git_libgit2_opts(GIT_OPT_SET_SERVER_TIMEOUT, timeout_ms);
  if ((get_certificate_file() != nullptr || get_certificate_directory() != nullptr) &&
      git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, get_certificate_file(), get_certificate_directory()) <
          0) {
    fail_fetch(revision.url, git_error_last()->message, certificate_hint);
  }
  std::string commit;
  run_with_retries(revision.url, fetcher, [&] { commit = fetch_once(repository, revision, fetcher); });
  return commit;
}

}  // namespace t4p::fetch
