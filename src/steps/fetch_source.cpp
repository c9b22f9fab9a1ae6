#include <sys/xattr.h>

#include <algorithm>

#include "handlers.hpp"
#include "t4p/rootfs/dpkg.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::steps {
namespace {

// One source's fetch. Each `fetch_from` fills `destination`, and returns an identity for the files alone.
struct SourceFetch {
  const FetchSource& action;
  const StepContext& context;
  fs::path destination;

  StepResult fetch_from(const DebianSource& source) const {
    const TempDirectory downloads(context.scratch);
    const auto files = open_index(source.index, context).download_source(source.package, downloads.path());
    rootfs::unpack_source(downloads.path(), source.with_patches, destination, context.log);
    const auto& description =
        *std::ranges::find_if(files, [](const auto& file) { return file.name.ends_with(".dsc"); });
    const std::string stem = fs::path(description.name).stem();
    return {
        .identity = rootfs::hash_archive_files(files) + (source.with_patches ? " patched" : ""),
        .note = stem,
        .data = SourceResult{split(stem, '_').front(), split(stem, '_').back(), description.sha256, files}};
  }

  StepResult fetch_from(const GitSource& source) const {
    config::Source request{.kind = config::Source::Kind::git,
                           .origin = source.url.text,
                           .tag = source.tag,
                           .branch = source.branch,
                           .commit = source.commit,
                           .fetch_submodules = source.with_submodules,
                           .submodules = source.submodules,
                           .location = *action.location};
    if (!context.pinned_answer.empty()) request.commit = split(context.pinned_answer, ' ').front();
    // Under a lock file a moved tag is an error. The store's pin keeps its commit.
    if (!context.pinned_answer.empty() && !context.is_locked) request.tag.clear();
    const auto [commit, metadata_hash] =
        fetch::fetch_git(request, destination, context.get_fetcher(), source.hints);
    // Not the branch or tag: a commit is the same, whatever named it.
    std::string identity = commit + metadata_hash + config::get_public_origin(request) +
                           (source.with_submodules ? " submodules" : "");
    for (const auto& submodule : source.submodules) identity += submodule.skip ? "\n" + submodule.path : "";
    // With the tags, so that --refresh notices a new one on the same commit.
    const std::string answer =
        context.is_locked || metadata_hash.empty() ? commit : commit + " " + metadata_hash;
    return {.identity = identity,
            .note = "commit " + commit,
            .pin_answer = answer,
            .data = SourceResult{.version = commit}};
  }

  // Returns whether the file is in the download cache now.
  bool try_download_from_pool(const UrlSource& source) const {
    if (source.debian_pool->empty()) return false;
    std::string mirror = source.debian_mirrors->mirror;
    if (mirror.empty())
      mirror = rootfs::find_default_mirror(source.debian_mirrors->suite, context.scratch, context.log);
    if (!mirror.ends_with('/')) mirror += '/';
    const std::string name = config::get_url_file_name(source.download.url);
    try {
      fetch::download({mirror + "pool/" + *source.debian_pool + "/" + name, source.download.sha256},
                      context.get_fetcher());
      return true;
    } catch (const Error& error) {
      context.log(std::string(error.what()) + "\n");
      return false;
    }
  }

  StepResult fetch_from(const UrlSource& source) const {
    const auto& [url, hash] = source.download;
    fetch::fetch_url({.origin = url,
                      .sha256 = hash,
                      .is_hash_verified = *source.is_hash_verified || try_download_from_pool(source),
                      .location = *action.location},
                     destination, context.get_fetcher());
    return {.identity = hash + config::get_url_file_name(url), .data = SourceResult{.sha256 = hash}};
  }

  StepResult fetch_from(const PypiSource& source) const {
    const config::Source request{.kind = config::Source::Kind::pypi,
                                 .origin = source.requirement,
                                 .sha256 = source.sha256.empty() ? context.pinned_answer : source.sha256,
                                 .location = *action.location};
    const auto archive =
        fetch::find_on_pypi(request, {.target = {.python = source.python}, .pip_index = source.index.text},
                            context.get_fetcher());
    fetch_from(UrlSource{archive});
    return {.identity = archive.sha256 + source.requirement,
            .note = config::get_url_file_name(archive.url),
            .pin_answer = archive.sha256,
            .data = SourceResult{.name = source.requirement, .sha256 = archive.sha256}};
  }

  StepResult fetch_from(const PathSource& source) const {
    (*source.copy)(destination);
    const std::string hash = source.content.compute_hash();
    return {.identity = hash, .data = SourceResult{.sha256 = hash}};
  }
};

}  // namespace

StepResult execute_action(const FetchSource& action, const StepContext& context) {
  // Git keeps no downloads, so only an earlier checkpoint has the pinned commit.
  if (context.offline && std::holds_alternative<GitSource>(action.origin) &&
      !std::get<GitSource>(action.origin).url.text.starts_with('/')) {
    if (auto restored = context.restore_pinned_checkpoint()) return *restored;
  }
  const fs::path top = context.staging.layer() / source_mount_point.relative_path();
  const SourceFetch fetch{action, context, context.scratch / "source"};
  StepResult result = std::visit([&](const auto& origin) { return fetch.fetch_from(origin); }, action.origin);
  const fs::path destination = action.directory.empty() ? top : top / action.directory;
  fs::create_directories(destination.parent_path());
  fs::rename(fetch.destination, destination);
  // It replaces what an earlier source has at this path, such as an empty submodule.
  if (setxattr(destination.c_str(), "user.overlay.opaque", "y", 1, 0) != 0 && errno != ENOTSUP)
    throw_errno("mark " + destination.string() + " as opaque");

  result.identity = Sha256().field(result.identity).field(action.directory).hex();
  auto& source = std::get<SourceResult>(result.data);
  if (source.name.empty()) source.name = action.directory.empty() ? "source" : action.directory;
  return result;
}

}  // namespace t4p::steps
