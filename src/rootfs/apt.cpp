#include "t4p/rootfs/apt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "apt_layout.hpp"
#include "t4p/rootfs/apt_index.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::rootfs {
namespace {

using sandbox::host_work;

const Strings install_command{"apt-get", "install", "--yes", "--no-install-recommends"};

// --print-uris gives: 'URL' NAME SIZE SHA256:HASH
std::vector<ArchiveFile> parse_files(const std::string& listing) {
  constexpr std::string_view label = "SHA256:";
  std::vector<ArchiveFile> files;
  for (const auto& line : split(listing, '\n')) {
    if (!line.starts_with('\'')) continue;
    const auto words = split(line, ' ');
    if (words.size() != 4 || !words[3].starts_with(label)) {
      throw Error(ExitCode::step_failed, "the archive gives no SHA-256 for " + words.at(1));
    }
    files.push_back({words[1], words[3].substr(label.size()), words[0].substr(1, words[0].size() - 2)});
  }
  std::ranges::sort(files, {}, &ArchiveFile::name);
  return files;
}

}  // namespace

Apt::Apt(fs::path index, Mirrors mirrors, fetch::Fetcher fetcher, fs::path scratch)
    : index_(std::move(index)),
      mirrors_(std::move(mirrors)),
      fetcher_(std::move(fetcher)),
      scratch_(std::move(scratch)) {}

sandbox::Job Apt::job(Strings argv, const fs::path& status, const fs::path& directory) const {
  fs::create_directories(directory / "partial");
  return {.argv = std::move(argv),
          .env = {{"APT_CONFIG", host_work / "index/apt.conf"}},
          .directory = host_work / "files",
          .binds = {{index_, host_work / "index"},
                    {status.empty() ? index_ / "no-packages" : status, host_work / "status"},
                    {directory, host_work / "files", true}}};
}

// From the first archive that has it. A snapshot has all that an archive of retired releases has.
fs::path Apt::download_locked(const ArchiveFile& file) const {
  fetch::Fetcher fetcher = fetcher_;
  fetcher.cache /= "apt";
  Strings mirrors = split(
      get_mirror() + "\n" + (mirrors_.snapshot.empty() ? mirrors_.archive_mirror : mirrors_.snapshot), '\n');
  // No other server may learn the names of a repository's packages.
  auto entries =
      mirrors_.repositories.empty() ? std::vector<StringMap>{} : find_entries_by_hash(index_, {file.sha256});
  for (const auto& [position, url] : std::views::enumerate(mirrors_.repositories)) {
    if (!entries.empty() && entries.back()[repository_field] == std::to_string(position + 1)) mirrors = {url};
  }
  for (auto mirror = mirrors.begin();; ++mirror) {
    const std::string top = remove_trailing_slashes(*mirror);
    try {
      return fetch::download_by_hash({top + file.url.substr(locked_archive.size()), file.sha256}, fetcher);
    } catch (Error& error) {
      error.hint =
          "name an archive that still has it with --snapshot, or write a new lock file with `t4p lock "
          "--refresh`";
      if (mirror + 1 == mirrors.end()) throw;
      fetcher.log(std::string(error.what()) + "\n");
    }
  }
}

std::string Apt::ask(const Strings& argv, const std::vector<config::Package>& packages,
                     const fs::path& status) const {
  const TempDirectory empty(scratch_);
  auto question = job(argv, status, empty.path());
  for (const auto& package : packages) question.argv.push_back(package.name);
  std::string answer;
  try {
    sandbox::run_on_host(question, [&](std::string_view chunk) { answer += chunk; });
  } catch (const Error&) {
    fetcher_.log(answer);
    for (const auto& [name, location] : packages) {
      const bool no_package = contains(answer, "locate package " + name + "\n") ||
                              contains(answer, "'" + name + "' has no installation");
      const bool no_source = contains(answer, "find a source package for " + name + "\n");
      if ((no_package || no_source) && is_locked()) {
        throw Error(ExitCode::bad_input, fmt::format("the lock file does not pin the package '{}'", name),
                    "run `t4p lock` with the same recipes and options", location);
      }
      if (no_package) {
        throw Error(ExitCode::bad_input, fmt::format("the target's release has no package '{}'", name),
                    suggest(name, list_package_names()), location);
      }
      if (no_source) {
        throw Error(ExitCode::bad_input,
                    fmt::format("Debian has no source package '{}' in this release", name),
                    "name another release with `suite`", location);
      }
    }
    throw;
  }
  return answer;
}

Strings Apt::list_package_names() const {
  return split(ask({"apt-cache", "pkgnames"}, {}, {}), '\n');
}

void Apt::require_known(const std::vector<config::Package>& packages) const {
  // Packages of different recipes may conflict, and need not go together.
  std::map<fs::path, std::vector<config::Package>> by_file;
  for (const auto& package : packages) by_file[package.location.file].push_back(package);
  Strings argv = install_command;
  argv.emplace_back("--print-uris");
  for (const auto& [file, group] : by_file) ask(argv, group, {});
}

std::vector<ArchiveFile> Apt::download(Strings argv, const std::vector<config::Package>& packages,
                                       const fs::path& status, const fs::path& directory) const {
  Strings listing = argv;
  listing.emplace_back("--print-uris");
  auto files = parse_files(ask(listing, packages, status));
  const fs::path cache = fetcher_.cache / "apt";
  fs::create_directories(cache);
  fs::create_directories(directory);
  std::vector<ArchiveFile> missing;
  for (const auto& file : files) {
    const fs::path cached = cache / file.sha256;
    if (fs::exists(cached) && sha256_file(cached) == file.sha256) {
      fs::create_hard_link(cached, directory / file.name);
    } else {
      missing.push_back(file);
    }
  }
  if (missing.empty()) return files;

  require_network(fetcher_, missing.front().name);
  if (is_locked()) {
    for (const auto& file : missing) fs::create_hard_link(download_locked(file), directory / file.name);
    return files;
  }
  argv.emplace_back("--download-only");
  for (const auto& package : packages) argv.push_back(package.name);
  auto fetch = job(argv, status, directory);
  const TempDirectory private_directory(scratch_);
  enable_network(fetch, private_directory.path());
  size_t begun = 0;
  sandbox::run_on_host(fetch, [&](std::string_view output) {
    fetcher_.log(output);
    for (const auto& line : split(output, '\n')) begun += line.starts_with("Get:") ? 1 : 0;
    if (output.ends_with('\n')) fetcher_.log(fmt::format("[{}/{}] downloads\n", begun, missing.size()));
  });
  const TempDirectory staging(scratch_);
  for (const auto& file : missing) {
    fs::create_hard_link(directory / file.name, staging.path() / file.name);
    fs::rename(staging.path() / file.name, cache / file.sha256);
  }
  return files;
}

std::vector<ArchiveFile> Apt::gather(const std::vector<config::Package>& packages, const fs::path& status,
                                     const fs::path& directory) const {
  return download(install_command, packages, status, directory);
}

std::vector<ArchiveFile> Apt::download_source(const config::Package& package,
                                              const fs::path& directory) const {
  return download({"apt-get", "source", "--only-source"}, {package}, {}, directory);
}

void Apt::unpack_root(const Strings& packages, const fs::path& debs, const fs::path& root) const {
  // mmdebstrap works from our lists and files, so that the root matches the index and needs no network.
  const fs::path archives = "var/cache/apt/archives";
  fs::create_directories(root / archives);
  fs::copy(debs, root / archives, fs::copy_options::recursive | fs::copy_options::create_hard_links);
  copy_package_lists(debs, index_, root);
  create_merged_usr(root);
  const Strings sources = split(read_file(index_ / sources_list), '\n');
  const std::string architecture =
      trim(ask({"apt-config", "dump", "--format", "%v", "APT::Architecture"}, {}, {}));
  Strings argv{find_mmdebstrap(), "--mode=root", "--variant=extract", "--architectures=" + architecture,
               "--skip=check/empty,check/qemu,check/signed-by,update,cleanup/apt"};
  for (const auto& package : packages) argv.push_back("--include=" + package);
  append(argv, {split(sources.front(), ' ').at(3), host_work / "root"});
  append(argv, sources);
  sandbox::run_on_host(
      {.argv = argv, .binds = {{index_, host_work / "index"}, {root, host_work / "root", true}}},
      fetcher_.log);
  // These describe the host and its mirror.
  for (const auto& leftover :
       {lists_directory, archives, sources_list, fs::path("etc/resolv.conf"), fs::path("etc/hostname"),
        fs::path("var/cache/apt/pkgcache.bin"), fs::path("var/cache/apt/srcpkgcache.bin"), fs::path("dev")}) {
    fs::remove_all(root / leftover);
  }
  for (const auto& directory : {lists_directory / "partial", archives / "partial", fs::path("dev")}) {
    fs::create_directories(root / directory);
  }
}

std::string hash_archive_files(const std::vector<ArchiveFile>& files) {
  Sha256 hash;
  for (const auto& file : files) hash.field(file.name).field(file.sha256);
  return hash.hex();
}

}  // namespace t4p::rootfs
