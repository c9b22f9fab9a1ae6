#include <fmt/core.h>

#include <algorithm>
#include "artifact_search.hpp"
#include "handlers.hpp"
#include "provenance.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/python/version.hpp"
#include "t4p/util/content_search.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/wheel/archive.hpp"
#include "t4p/wheel/metadata.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

// Keeps what the recipe installed under $T4P_STAGE, and its license texts, for the wheels that will bundle
// it.
void copy_staged_files(const fs::path& mounted_root, const fs::path& output_directory) {
  const auto stage = resolve_in_root(mounted_root, stage_mount_point);
  if (!stage) return;
  fs::copy(*stage, output_directory / stage_directory,
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const char* pattern : {"LICEN[CS]E*", "COPYING*", "debian/copyright"}) {
    for (const auto& file : expand_pattern(mounted_root, pattern))
      copy_atomically(resolve_in_root(mounted_root, file).value(),
                      output_directory / licenses_directory / file.filename());
  }
}

// "1.7" for "v1.7.0a0+git1": builds from a checkout commonly add such suffixes.
std::string get_release_number(std::string version) {
  version.erase(0, version.find_first_of("0123456789"));
  version.erase(std::min(version.find_first_not_of("0123456789.!"), version.size()));
  if (version.ends_with('.')) version.pop_back();
  return version;
}

void require_version(const fs::path& wheel, const std::string& actual, const std::string& expected,
                     const std::string& origin) {
  if (!python::is_version(expected) || !python::is_version(actual) ||
      python::satisfies_clause(get_release_number(actual), "==", get_release_number(expected)))
    return;
  throw Error(ExitCode::wheel_rejected,
              fmt::format("{} has the version {}, but {} says {}", wheel.filename().string(), actual, origin,
                          expected),
              "correct the recipe's `version`; if the wheel's is wrong, add the plugin that computes it, "
              "such as python3-setuptools-scm, to `packages.build`");
}

void require_consistent_version(const BundleArtifacts& action, const StepContext& context,
                                const fs::path& wheel, bool is_only_wheel) {
  const wheel::Metadata metadata = wheel::read_metadata(wheel);
  if (is_only_wheel || metadata.name == python::normalize_name(action.recipe_name))
    require_version(wheel, metadata.version, action.recipe_version, "the recipe");
  // As it was fetched or patched: a build may rewrite PKG-INFO.

  const sandbox::Overlay source = mount_patched_source(action, context);
  for (const auto& directory : action.command_directories) {
    const auto file = resolve_in_root(source.path(), source_mount_point / directory / "PKG-INFO");
    const std::string text = file ? read_file(*file) : "";
    if (python::normalize_name(join(wheel::get_header_values(text, "Name"), "")) == metadata.name)
      require_version(wheel, metadata.version, join(wheel::get_header_values(text, "Version"), ""),
                      "the source's PKG-INFO");
  }
}

void require_no_secret(const BundleArtifacts& action, const fs::path& artifact) {
  for (const auto& name : action.secret_names) {
    const std::string value = get_environment_variable(name);
    if (value.size() < min_distinctive_secret_size || !file_contains_any(artifact, {value})) continue;
    throw Error(ExitCode::wheel_rejected,
                fmt::format("{} contains the value of the secret {}", artifact.filename().string(), name),
                "keep the build from writing it into its output");
  }
}

std::vector<wheel::SourceComponent> list_source_components(const BundleArtifacts& action,
                                                           const StepContext& context) {
  std::vector<wheel::SourceComponent> components;
  for (const auto& [layer, url] : std::views::zip(action.root.sources, action.source_urls)) {
    const auto& source = context.get(layer.step).get<SourceResult>();
    components.push_back({source.name, source.version, url, source.sha256});
  }
  return components;
}

}  // namespace

StepResult execute_action(const BundleArtifacts& action, const StepContext& context) {
  const sandbox::Overlay root = mount_layers(list_layers(action.root), context);
  const ProvenanceIndex provenance(action, context, root.path());
  Environment env = action.env;
  env.merge(get_root_environment(action.root, context));
  wheel::BundleRequest request{.target = action.target,
                               .root = root.path(),
                               .library_path = split(env["LD_LIBRARY_PATH"], ':'),
                               .never_bundle = action.never_bundle,
                               .runtime_dependencies = list_wheels(action.runtime_dependencies, context),
                               .provenance = [&](const fs::path& path) { return provenance.find(path); },
                               .temporary_directory = context.scratch,
                               .output_directory = context.staging.out() / artifacts_directory,
                               .sources = list_source_components(action, context),
                               .tool_version = T4P_VERSION};
  fs::create_directories(request.output_directory);
  BundleResult result;
  std::vector<fs::path> wheels;
  size_t library_count = 0;
  const auto artifacts = find_artifacts(action, context, root.path());
  for (const auto& path : artifacts) {
    request.wheel = resolve_in_root(root.path(), path).value();
    if (!is_wheel(path)) {
      copy_atomically(request.wheel, request.output_directory / path.filename());
      continue;
    }
    require_consistent_version(action, context, request.wheel,
                               std::ranges::count_if(artifacts, is_wheel) == 1);
    // The python-wheel step leaves here what the wheel's own metadata should have said.
    const auto bounds = resolve_in_root(root.path(), path.string() + ".requires");
    request.extra_requirements = split(bounds ? read_file(*bounds) : "", '\n');
    const auto bundled = wheel::bundle_wheel(request);
    wheels.push_back(bundled.wheel);
    result.metadata.push_back(wheel::read_metadata(bundled.wheel));
    library_count += bundled.bundled.size();
    for (const auto& [file, origin] : bundled.bundled) {
      context.log(fmt::format("bundled {} {} {}\n", file, origin.package, origin.version));
      if (!origin.package.empty()) result.trusted_files.push_back(file);
    }
    for (const auto& library : bundled.system_libraries)
      result.required_packages.push_back(provenance.find(library).package);
  }
  for (const auto& artifact : list_directory(request.output_directory)) require_no_secret(action, artifact);
  copy_staged_files(root.path(), context.staging.out());
  if (action.guesses_packages)
    append(result.required_packages,
           guess_packages_for_wheels(wheels, request.runtime_dependencies, action.target));
  std::erase(result.required_packages, "");
  result.required_packages = sorted_unique(result.required_packages);
  return {.note = library_count > 0 ? fmt::format("{} libraries bundled", library_count) : "",
          .data = result};
}

}  // namespace t4p::steps
