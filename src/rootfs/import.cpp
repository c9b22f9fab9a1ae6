#include "t4p/rootfs/import.hpp"

#include <fmt/core.h>

#include "t4p/sandbox/sandbox.hpp"
#include "t4p/util/host.hpp"

namespace t4p::rootfs {
namespace {

const fs::path work_inside = sandbox::host_work / "work";

// Runs one of the host's programs in `directory`. Returns its output.
std::string run_tool(sandbox::Job job, const std::string& package, const fs::path& directory,
                     const OutputSink& log) {
  job.argv.front() = host::require_program(job.argv.front(), package);
  job.binds.push_back({directory, work_inside, true});
  job.directory = work_inside;
  std::string output;
  sandbox::run_on_host(std::move(job), [&](std::string_view chunk) {
    output += chunk;
    log(chunk);
  });
  return output;
}

// "host:5000/name:tag" gives "host:5000/name".
std::string get_repository_name(const std::string& image) {
  const std::string name = image.substr(0, image.find('@'));
  const size_t slash = name.rfind('/');
  return name.substr(0, name.find(':', slash == std::string::npos ? 0 : slash));
}

// The rest of each line that starts with `label`: warnings come in the same stream.
Strings read_labeled_lines(const std::string& output, const std::string& label) {
  Strings values;
  for (const auto& line : split(output, '\n')) {
    if (line.starts_with(label)) values.push_back(line.substr(label.size()));
  }
  return values;
}

void take_contents(const fs::path& from, const fs::path& root) {
  for (const auto& entry : list_directory(from)) fs::rename(entry, root / entry.filename());
}

}  // namespace

void add_working_directories(const fs::path& root) {
  for (const fs::path name : {"root", "tmp", "var", "var/tmp"}) {
    const auto parent = resolve_in_root(root, "/" / name.parent_path());
    if (parent && !fs::exists(fs::symlink_status(*parent / name.filename())))
      fs::create_directory(*parent / name.filename());
  }
}

PulledImage pull_image(const std::string& name, const Arch& arch, const fs::path& root,
                       const fs::path& scratch, const fetch::Fetcher& fetcher) {
  fetch::require_network(fetcher, "the image " + name);
  const TempDirectory work(scratch);
  const auto skopeo = [&](const Strings& arguments) {
    const StringMap platforms{{"x86_64", "amd64"}, {"aarch64", "arm64"}, {"arm", "arm"}};
    sandbox::Job job{.argv = {"skopeo", "--tmpdir", work_inside, "--override-arch", platforms.at(arch.qemu)},
                     .network = true};
    if (arch.qemu == "arm") append(job.argv, {"--override-variant", arch.name.substr(3, 2)});
    append(job.argv, arguments);
    // Where it finds the user's logins, and the policy on signatures.
    for (const char* variable : {"HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"}) {
      if (const char* value = std::getenv(variable)) job.env[variable] = value;
    }
    return run_tool(job, "skopeo", work.path(), fetcher.log);
  };

  PulledImage image;
  if (const size_t sign = name.find('@'); sign != std::string::npos) {
    image.digest = name.substr(sign + 1);
  } else {
    const std::string answer = skopeo(
        {"inspect", "--retry-times=3", "--no-tags", "--format=digest {{.Digest}}", "docker://" + name});
    image.digest = read_labeled_lines(answer, "digest ").at(0);
  }
  // Signatures are checked on the way in; the directory has no place to keep them.
  skopeo({"copy", "--retry-times=3", "--remove-signatures", "--dest-oci-accept-uncompressed-layers",
          fmt::format("docker://{}@{}", get_repository_name(name), image.digest), "oci:image:root"});
  image.environment = read_labeled_lines(
      skopeo({"inspect", "--format={{range .Env}}env {{println .}}{{end}}", "oci:image:root"}), "env ");
  run_tool({.argv = {"umoci", "raw", "unpack", "--rootless", "--image", "image:root", "root"}}, "umoci",
           work.path(), fetcher.log);
  take_contents(work.path() / "root", root);
  add_working_directories(root);
  return image;
}

void unpack_tarball(const fs::path& file, const fs::path& root, const fs::path& scratch,
                    const OutputSink& log) {
  const TempDirectory work(scratch);
  const fs::path inside = sandbox::host_work / "tarball";
  // Device files cannot be made here, and the sandbox brings its own.
  run_tool(
      {.argv = {"tar", "--extract", "--file", inside, "--no-same-owner", "--anchored",
                "--no-wildcards-match-slash", "--exclude=dev/*", "--exclude=./dev/*", "--exclude=*/dev/*"},
       .binds = {{file, inside}}},
      "tar", work.path(), log);
  fs::path top = work.path();
  for (const auto& entry : resolve_in_root(top, "usr") ? std::vector<fs::path>{} : list_directory(top)) {
    if (!fs::is_symlink(entry) && fs::is_directory(entry) && resolve_in_root(entry, "usr")) top = entry;
  }
  if (!resolve_in_root(top, "usr")) {
    throw Error(ExitCode::bad_input, "the tarball has no directory usr, so it is not a root file system");
  }
  take_contents(top, root);
  add_working_directories(root);
}

void export_pinned_keys(const config::ArchiveKey& key, const fs::path& file, const fs::path& scratch,
                        const fetch::Fetcher& fetcher) {
  const TempDirectory home(scratch);
  write_file(home.path() / "given", fetch::read_keyring(key, fetcher));
  const auto gpg = [&](const Strings& arguments) {
    Strings argv{"gpg", "--homedir", ".", "--batch", "--quiet", "--no-autostart"};
    append(argv, arguments);
    run_tool({.argv = argv}, "gnupg", home.path(), fetcher.log);
  };
  gpg({"--import", "given"});
  Strings arguments{"--armor", "--output", "pinned", "--export"};
  append(arguments, key.fingerprints);
  gpg(arguments);
  if (!fs::exists(home.path() / "pinned")) {
    throw Error(ExitCode::bad_input, "the repository's key file has no key " + join(key.fingerprints, " or "),
                "gpg --show-keys prints its fingerprints");
  }
  copy_atomically(home.path() / "pinned", file);
}

}  // namespace t4p::rootfs
