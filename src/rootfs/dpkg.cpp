#include "t4p/rootfs/dpkg.hpp"

#include "apt_layout.hpp"
#include "t4p/util/host.hpp"

namespace t4p::rootfs {

StringMap read_installed_packages(const fs::path& root) {
  StringMap versions;
  const auto status = resolve_in_root(root, dpkg_status);
  std::string package;
  for (const auto& line : split(status ? read_file(*status) : "", '\n')) {
    const std::string value = line.substr(line.find(' ') + 1);
    if (line.starts_with("Package: ")) package = value;
    if (line.starts_with("Version: ")) versions[package] = value;
  }
  return versions;
}

StringMap get_package_versions(const std::vector<ArchiveFile>& debs) {
  StringMap versions;
  for (const auto& deb : debs) {
    const auto parts = split(deb.name, '_');
    std::string version = parts.at(1);
    if (const size_t colon = version.find("%3a"); colon != std::string::npos) version.replace(colon, 3, ":");
    versions[parts[0]] = version;
  }
  return versions;
}

std::string get_upstream_version(const std::string& version) {
  const std::string without_epoch = version.substr(version.find(':') + 1);
  return without_epoch.substr(
      0, contains(without_epoch, "-") ? without_epoch.rfind('-') : without_epoch.find('+'));
}

std::string to_merged_usr_path(const std::string& path) {
  return path.starts_with("/lib") ? "/usr" + path : path;
}

StringMap read_file_owners(const fs::path& root) {
  StringMap owners;
  for (const auto& list : list_directory(resolve_in_root(root, "var/lib/dpkg/info").value_or(""))) {
    if (list.extension() != ".list" || fs::is_symlink(list)) continue;
    const std::string package = split(list.stem().string(), ':').front();
    for (const auto& path : split(read_file(list), '\n')) owners[to_merged_usr_path(path)] = package;
  }
  return owners;
}

void unpack_packages(const fs::path& debs, const fs::path& root, const OutputSink& log) {
  create_merged_usr(root);
  // The largest first, so that none is left to run alone.
  constexpr auto script =
      R"sh(set -o pipefail; ls -S -- *.deb | xargs -d '\n' -n 1 -P "$(nproc)" bash -o pipefail -c '
    dpkg-deb --fsys-tarfile "./$1" |
      tar -x -C "$0" --keep-directory-symlink --anchored --exclude=./usr/share/{doc,info,locale,man}' "$0")sh";
  sandbox::run_on_host(
      {.argv = {"bash", "-c", script, sandbox::host_work / "root"},
       .directory = sandbox::host_work / "files",
       .binds = {{debs, sandbox::host_work / "files"}, {root, sandbox::host_work / "root", true}}},
      log);
}

void unpack_source(const fs::path& files, bool with_patches, const fs::path& directory,
                   const OutputSink& log) {
  using sandbox::host_work;
  Strings argv{host::require_program("dpkg-source", "dpkg-dev"), "--no-copy"};
  if (!with_patches) argv.emplace_back("--skip-patches");
  for (const auto& file : list_directory(files)) {
    if (file.extension() == ".dsc") append(argv, {"--extract", host_work / "files" / file.filename()});
  }
  argv.push_back(host_work / "out" / directory.filename());
  sandbox::run_on_host(
      {.argv = argv,
       .binds = {{files, host_work / "files"}, {directory.parent_path(), host_work / "out", true}}},
      log);
  fs::remove_all(directory / ".pc");
}

}  // namespace t4p::rootfs
