// The half of Apt that chooses the archives and fills the index.

#include <fmt/core.h>

#include <algorithm>

#include "apt_layout.hpp"
#include "t4p/rootfs/apt.hpp"
#include "t4p/rootfs/apt_index.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/url.hpp"

namespace t4p::rootfs {
namespace {

using sandbox::host_work;

std::string make_apt_configuration(const std::string& architecture) {
  return fmt::format(R"(Dir "{0}/index";
Dir::State::status "{0}/status";
Dir::Cache::archives "{0}/files";
Dir::Cache::pkgcache "";
APT::Architecture "{1}";
APT::Architectures {{ "{1}"; }};
APT::Cmd::Pattern-Only "true";
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Acquire::ForceHash "SHA256";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
)",
                     host_work.string(), architecture);
}

// apt only warns, and a build would then take Debian's version of a package instead of the repository's.
void require_repository_lists(const std::string& apt_output, const config::DebianArchive& archive) {
  for (const auto& line : split(apt_output, '\n')) {
    for (const auto& repository : archive.repositories) {
      const std::string name =
          fmt::format("'{} {} ", remove_trailing_slashes(get_public_url(repository.url)), repository.suite);
      if (!contains(line, "Skipping acquire") || !contains(line, name)) continue;
      throw Error(
          ExitCode::bad_input,
          fmt::format("the repository '{}' {}", repository.name, line.substr(line.rfind("' doesn") + 2)),
          "check its `components`, and that it has packages for " + archive.architecture);
    }
  }
}

// Each line of `targets` is SOURCES_FILE:LINE_NUMBER LIST_FILE.
std::string format_repository_lists(const std::string& targets) {
  std::string text;
  for (const auto& line : split(targets, '\n')) {
    const Strings words = split(line.substr(line.find(':') + 1), ' ');
    const int number = std::stoi(words.at(0)) - 1;
    if (number > 0) text += fmt::format("{} {}\n", number, fs::path(words.at(1)).filename().string());
  }
  return text;
}

}  // namespace

std::string find_default_mirror(const std::string& suite, const fs::path& scratch, const OutputSink& log) {
  for (const auto& line : split(capture_output({"apt-get", "-qq", "indextargets", "--format", "$(REPO_URI)",
                                                "Origin: Debian", "Label: Debian"}),
                                '\n')) {
    if (line.starts_with("http")) return line;
  }
  const TempDirectory root(scratch);
  sandbox::run_on_host({.argv = {find_mmdebstrap(), "--mode=root", "--variant=extract",
                                 "--skip=update,check/signed-by", suite, host_work / "root"},
                        .binds = {{root.path(), host_work / "root", true}}},
                       log);
  for (const auto& word : split(read_file(root.path() / sources_list), ' ')) {
    if (word.starts_with("http")) return word;
  }
  throw Error(ExitCode::missing_host_requirement, "cannot find a Debian mirror",
              "name one with --set mirror=URL");
}

void Apt::read_lists(const Strings& sources, const std::string& architecture, bool network,
                     const OutputSink& log) const {
  host::require_program("apt-get", "apt");
  for (const char* directory : {"etc/apt/apt.conf.d", "etc/apt/preferences.d", "etc/apt/sources.list.d",
                                "var/lib/apt/lists/partial", "var/cache/apt"}) {
    fs::create_directories(index_ / directory);
  }
  write_file(index_ / sources_list, join(sources, "\n") + "\n");
  write_file(index_ / "apt.conf", make_apt_configuration(architecture));
  write_file(index_ / "no-packages", "");

  const TempDirectory unused(scratch_);
  const TempDirectory private_directory(scratch_);
  auto update = job({"apt-get", "update", "-o", "Dir::Cache::pkgcache=/dev/shm/cache"}, {}, unused.path());
  update.binds.front().writable = true;
  if (network) enable_network(update, private_directory.path());
  sandbox::run_on_host(update, log);
}

std::string Apt::get_mirror() const {
  return mirrors_.mirror.empty() ? find_default_mirror(mirrors_.suite, scratch_, fetcher_.log)
                                 : mirrors_.mirror;
}

// The mirror's and the proxy's passwords go into files, since other users can read a command line.
void Apt::enable_network(sandbox::Job& job, const fs::path& private_directory) const {
  const fs::path mount_point = host_work / "private";
  Strings private_urls{mirrors_.mirror, mirrors_.archive_mirror};
  append(private_urls, mirrors_.repositories);
  std::string sources;
  for (const auto& line : split(read_file(index_ / sources_list), '\n')) {
    Strings words = split(line, ' ');
    const auto url = std::ranges::find(private_urls, words.at(2), get_public_url);
    if (url != private_urls.end()) words[2] = *url;
    sources += join(words, " ") + "\n";
  }
  write_file(private_directory / "sources.list", sources);
  std::string settings =
      capture_output({"apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::https"});
  settings += fmt::format("Dir::Etc::SourceList \"{}/sources.list\";\n", mount_point.string());
  write_file(private_directory / "apt.conf", settings);
  append(job.argv, {"--config-file", mount_point / "apt.conf"});
  if (const char* file = fetch::get_certificate_file())
    append(job.argv, {"-o", std::string("Acquire::https::CAInfo=") + file});
  job.binds.push_back({private_directory, mount_point});
  job.network = true;
}

std::string Apt::update(const config::DebianArchive& archive, const std::string& kind) const {
  require_network(fetcher_, "the package index of " + archive.suite);
  Strings sources;
  // Each archive has its own keyring, so that no key signs for another archive.
  const auto add_source = [&](const config::Repository& repository) {
    const std::string keyring = fetch::read_keyring(repository.key.value(), fetcher_);
    // apt tells the two forms of a key by the file's name.
    const std::string key_name =
        fmt::format("key{}.{}", sources.size(), contains(keyring, "-----BEGIN PGP") ? "asc" : "gpg");
    write_file(index_ / key_name, keyring);
    Strings signers{host_work / "index" / key_name};
    append(signers, repository.key->fingerprints);
    sources.push_back(fmt::format("{} [signed-by={}] {} {} {}", kind, join(signers, ","),
                                  get_public_url(repository.url), repository.suite,
                                  join(repository.components, " ")));
  };
  const std::string mirror = get_mirror();
  add_source({"", mirror, archive.suite, archive.components, archive.key});
  std::ranges::for_each(archive.repositories, add_source);

  std::string output;
  const auto log = [&](std::string_view chunk) {
    output += chunk;
    fetcher_.log(chunk);
  };
  try {
    read_lists(sources, archive.architecture, true, log);
  } catch (const Error&) {
    const std::string url = get_public_url(mirror);
    const std::string missing_release = fmt::format("{} {} Release' does not have a Release file",
                                                    remove_trailing_slashes(url), archive.suite);
    if (mirrors_.archive_mirror.empty() || !contains(output, missing_release)) throw;
    const std::string archive_url = get_public_url(mirrors_.archive_mirror);
    fetcher_.log(fmt::format("{} has no release {}; trying {}\n", url, archive.suite, archive_url));
    sources.front().replace(sources.front().find("] " + url) + 2, url.size(), archive_url);
    read_lists(sources, archive.architecture, true, log);
  }

  if (!archive.repositories.empty()) {
    require_repository_lists(output, archive);
    const std::string targets =
        ask({"apt-get", "indextargets", "--format", "$(SOURCESENTRY) $(FILENAME)"}, {}, {});
    write_file(index_ / repository_lists, format_repository_lists(targets));
  }

  Sha256 release;
  for (const auto& file : list_directory(index_ / lists_directory)) {
    if (file.string().ends_with("Release")) release.field(read_file(file));
  }
  for (const auto& repository : archive.repositories) release.field(join(repository.components, " "));
  return release.field(kind).field(archive.architecture).field(join(archive.components, " ")).hex();
}

std::string Apt::take_from_lock(const config::DebianArchive& archive, const std::string& kind,
                                const std::string& entries) const {
  const std::string list =
      kind == "deb" ? "main/binary-" + archive.architecture + "/Packages" : "main/source/Sources";
  const fs::path suite = index_ / locked_directory / "dists" / archive.suite;
  write_file(suite / list, entries);
  write_file(
      suite / "Release",
      fmt::format("Suite: {}\nDate: Thu, 01 Jan 1970 00:00:01 UTC\nArchitectures: {}\nComponents: main\n"
                  "SHA256:\n {} {} {}\n",
                  archive.suite, archive.architecture, sha256(entries), entries.size(), list));

  // These entries come from a signed index, and each file is held to its entry's hash.
  read_lists({fmt::format("{} [trusted=yes] {} {} main", kind, locked_archive, archive.suite)},
             archive.architecture, false, fetcher_.log);
  return Sha256().field(entries).field(kind).field(archive.architecture).hex();
}

bool Apt::is_locked() const {
  return fs::exists(index_ / locked_directory);
}

}  // namespace t4p::rootfs
