// A profile's `system`: a Debian archive to bootstrap from, or a root that exists already.

#include <algorithm>

#include "catalog.hpp"
#include "data_tables.hpp"
#include "reading.hpp"

namespace t4p::config {
namespace {

ArchiveKey read_key(const Node& node) {
  ArchiveKey key;
  if (node["file"]) {
    key.file = require_file(node["file"], "key");
  } else {
    key.download = read_download(node);
  }
  for (auto fingerprint : node["fingerprints"].texts()) {
    std::erase(fingerprint, ' ');
    std::ranges::transform(fingerprint, fingerprint.begin(), ::toupper);
    key.fingerprints.push_back(fingerprint);
  }
  if (key.fingerprints.empty()) {
    node["fingerprints"].fail("no key is trusted", "list a fingerprint, as gpg --show-keys prints it");
  }
  return key;
}

Repository read_repository(const Node& node, const Profile& profile) {
  Repository repository{.name = node["name"].text, .url = read_url(node["url"])};
  if (node["key"]) repository.key = read_key(node["key"]);
  if (profile.manager == "apt") {
    repository.suite =
        node["suite"] || profile.system.suite.empty() ? node.at("suite").text : profile.system.suite;
    repository.components = node["components"] ? node["components"].texts() : Strings{"main"};
  }
  return repository;
}

void read_archive(const Node& node, Profile& profile) {
  if (!node["mirror"].text.empty()) profile.system.mirror = read_url(node["mirror"]);
  if (!node["components"].children.empty()) profile.system.components = node["components"].texts();
  if (node["key"]) {
    profile.system.key = read_key(node["key"]);
    profile.system.archive_mirror.clear();
  }
  if (node["archive_mirror"]) profile.system.archive_mirror = read_url(node["archive_mirror"]);
  // An archive with its own key is not Debian's.
  if (!node["key"] && !get_distribution(profile.system.suite)) {
    profile.debian.mirror = profile.system.mirror;
    profile.debian.archive_mirror = profile.system.archive_mirror;
  }
  for (const auto& entry : node["repositories"].children) {
    const Repository repository = read_repository(entry, profile);
    for (const auto& earlier : profile.system.repositories) {
      if (earlier.name == repository.name)
        entry["name"].fail("two repositories have the name '" + repository.name + "'", "rename one");
      if (earlier.url == repository.url && earlier.suite == repository.suite)
        entry["url"].fail("the repository '" + earlier.name + "' has the same url and suite",
                          "list all components in one entry");
    }
    profile.system.repositories.push_back(repository);
  }
}

ImportedRoot read_imported(const Node& system, const Profile& profile) {
  ImportedRoot root{.path = system["path"].texts()};
  if (const Node& image = system["image"]) {
    root.kind = ImportedRoot::Kind::image;
    root.image = image.text;
  } else if (const Node& tarball = system["tarball"]) {
    root.kind = ImportedRoot::Kind::tarball;
    if (tarball.kind == Node::Kind::text) {
      root.file = require_file(tarball, "tarball");
    } else {
      root.download = read_download(tarball);
    }
  } else {
    root.kind = ImportedRoot::Kind::host;
    root.directories = system["host"]["folders"].texts();
    root.database = get_manager(profile.manager).at("database").text;
    if (system["repositories"]) {
      system["repositories"].key_position.fail("nothing is installed in a root from the host",
                                               "remove 'repositories'");
    }
  }
  for (const auto& node : system["repositories"].children)
    root.repositories.push_back(read_repository(node, profile));
  return root;
}

std::vector<Package> base_packages(const Node& document, const char* purpose, const Profile& profile) {
  auto packages = read_packages(document["packages"][purpose]);
  if (!document["system"]["default_packages"].flag(!document["system"]["host"])) return packages;
  for (const auto& name : get_manager(profile.manager).at(purpose).texts()) packages.push_back({name, {}});
  return packages;
}

}  // namespace

bool is_imported(const Node& system) {
  return system.find("image") != nullptr || system.find("tarball") != nullptr ||
         system.find("host") != nullptr;
}

void read_system(const Node& document, Scope& scope, Profile& profile) {
  const Node& system = document["system"];
  const std::string suite = scope.get_value("suite", system);
  profile.manager = scope.get_value("manager", system);
  profile.manager_script = get_manager(profile.manager).at("script").text;
  profile.purl_type = get_manager(profile.manager).at("purl").text;
  profile.install_command = get_manager(profile.manager).at("install").text;
  // A root that is not Debian's takes its native tools and source packages from the newest release by
  // default.
  const Node& distribution = get_distribution(suite);
  const std::string debian_suite = suite.empty() || distribution ? list_suite_names().back() : suite;
  const Node& compiler_suite = system["compiler_suite"];
  if (get_distribution(compiler_suite.text))
    compiler_suite.fail("native compilers come only from Debian",
                        "name one of its releases, such as " + debian_suite);
  profile.compiler_suite = compiler_suite ? compiler_suite.text : debian_suite;
  profile.debian = {.suite = debian_suite,
                    .architecture = scope.get_value("architecture", system),
                    .components = {"main"},
                    .key = get_debian_key(make_text_node(debian_suite)),
                    .archive_mirror = get_debian_archive_mirror()};
  profile.system = profile.debian;
  profile.system.suite = suite;
  if (!suite.empty()) profile.system.key = get_debian_key(make_text_node(suite));
  if (distribution) {
    profile.system.mirror = distribution.at("mirrors")[profile.system.architecture].text;
    profile.system.components = distribution.at("components").texts();
    profile.system.archive_mirror = distribution.at("archive_mirror").text;
  }

  if (is_imported(system)) {
    if (system["suite"] && profile.manager != "apt")
      system["suite"].key_position.fail("'suite' names a Debian release, and goes only with the manager apt",
                                        "remove it");
    profile.imported = read_imported(system, profile);

  } else {
    for (const auto& entry : system.children) {
      if (contains({"debian", "compiler_suite", "mirror"}, entry.key)) continue;
      entry.key_position.fail("'" + entry.key + "' cannot go with 'debian'",
                              entry.key == "repositories"
                                  ? "move it below 'debian'"
                                  : "it describes a root from 'image', 'tarball' or 'host'");
    }
    read_archive(system["debian"], profile);
  }
  if (!system["mirror"].text.empty()) profile.debian.mirror = read_url(system["mirror"]);
  profile.run_packages = base_packages(document, "run", profile);
  profile.build_packages = base_packages(document, "build", profile);
}

}  // namespace t4p::config
