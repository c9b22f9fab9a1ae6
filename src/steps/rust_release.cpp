#include "rust_release.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <set>

#include "handlers.hpp"
#include "t4p/toolchain/provider.hpp"

namespace t4p::steps {
namespace {

toml::table read_release_manifest(const RustRelease& release, const StepContext& context) {
  try {
    return toml::parse_file(fetch::download(release.manifest, context.get_fetcher()).native());
  } catch (const toml::parse_error& error) {
    throw Error(ExitCode::bad_input,
                fmt::format("the manifest of Rust {} is not TOML: {}", release.version, error.description()));
  }
}

// The manifest has the official server's URLs. Like rustup, this takes the same paths from the manifest's own
// server.
config::Source find_component(const toml::table& manifest, const RustRelease& release,
                              const std::string& component, const std::string& triple) {
  const auto entry = manifest["pkg"][component]["target"][triple];
  const std::string url = entry["xz_url"].value_or("");
  const std::string sha256 = entry["xz_hash"].value_or("");
  if (!url.contains("/dist/") || sha256.size() != release.manifest.sha256.size() ||
      sha256.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Error(ExitCode::bad_input,
                fmt::format("Rust {} has no {} for {}", release.version, component, triple),
                "name another `rust.version`");
  const std::string& manifest_url = release.manifest.url;
  return {.kind = config::Source::Kind::url,
          .origin = manifest_url.substr(0, manifest_url.rfind("/dist/")) + url.substr(url.rfind("/dist/")),
          .sha256 = sha256};
}

}  // namespace

void install_rust_release(const RustRelease& release, const fs::path& root, const StepContext& context) {
  const toml::table manifest = read_release_manifest(release, context);
  const fs::path prefix = root / toolchain::rust_release_prefix;
  fs::create_directories(prefix);
  const std::set<std::pair<std::string, std::string>> components{{"rustc", release.host_triple},
                                                                 {"cargo", release.host_triple},
                                                                 {"rust-std", release.host_triple},
                                                                 {"rust-std", release.target_triple}};
  for (const auto& [component, triple] : components) {
    const TempDirectory unpacked(context.scratch);
    fetch::fetch_url(find_component(manifest, release, component, triple), unpacked.path(),
                     context.get_fetcher());
    const std::string name = component == "rust-std" ? component + "-" + triple : component;
    for (const char* part : {"bin", "lib"}) {
      const auto directory = resolve_in_root(unpacked.path(), fs::path(name) / part);
      if (!directory) continue;
      // Without links, so that no later component is written through one.
      fs::copy(*directory, prefix / part,
               fs::copy_options::recursive | fs::copy_options::skip_symlinks |
                   fs::copy_options::create_hard_links);
    }
  }
}

StepResult execute_action(const InstallRust& action, const StepContext& context) {
  install_rust_release(action.release, context.staging.layer(), context);
  return {.note = "Rust " + action.release.version, .data = LayerResult{}};
}

}  // namespace t4p::steps
