#include "source_planner.hpp"

#include <fmt/core.h>

#include "t4p/util/url.hpp"

namespace t4p::planner {
namespace {

using SourceKind = config::Source::Kind;

PinRequest make_commit_request(const config::Recipe& recipe, const config::Source& source) {
  const std::string ref = !source.tag.empty()      ? "tag " + source.tag
                          : !source.branch.empty() ? source.branch
                                                   : "the default branch";
  const std::string origin = config::get_public_origin(source);
  return {PinRequest::Kind::commit, fmt::format("git {} {}", get_public_url(source.origin), ref),
          fmt::format("{}: {} of {}", (fs::path(recipe.name) / source.into / "").parent_path().string(), ref,
                      origin.empty() ? "a local repository" : origin)};
}

steps::PathSource make_path_source(const config::Recipe& recipe, const config::Source& source,
                                   const fetch::Exclusions& exclusions) {
  const std::string cache_id =
      join({source.origin, recipe.file, fetch::get_build_hints(recipe, source).to_string(),
            join(source.include, "\n")},
           "\n");
  return {{.label = fs::path(source.origin).filename(),
           .cache_id = cache_id,
           .compute_hash = [&recipe, &source,
                            exclusions] { return fetch::hash_local(recipe, source, exclusions); },
           .is_editable = true},
          {[&recipe, &source, exclusions](const fs::path& destination) {
            fetch::copy_local(recipe, source, exclusions, destination);
          }}};
}

Dependency add_source(SystemPlanner& system, const config::Recipe& recipe, const config::Source& source) {
  const auto& lock_file = system.options.lock_file;
  const config::Profile& profile = system.profile;
  Step step{.id = recipe.name + "/source", .summary = "fetch the source", .recipe = &recipe};
  steps::FetchSource action{.directory = source.into, .location = {source.location}};
  switch (source.kind) {
    case SourceKind::debian:
      action.origin = steps::DebianSource{
          system.get_source_index(source.suite), {source.origin, source.location}, source.debian_patches};
      break;
    case SourceKind::url:
      action.origin = steps::UrlSource{{source.origin, source.sha256},
                                       {source.is_hash_verified},
                                       {source.debian_pool},
                                       {{profile.debian.suite, profile.debian.mirror}}};
      break;
    case SourceKind::path:
      action.origin = make_path_source(recipe, source, system.options.exclusions);
      break;
    case SourceKind::git:
      action.origin = steps::GitSource{{source.origin},
                                       source.tag,
                                       source.branch,
                                       source.commit,
                                       source.fetch_submodules,
                                       source.submodules,
                                       fetch::get_build_hints(recipe, source)};
      if (source.commit.empty()) step.pin = make_commit_request(recipe, source);
      if (step.pin && lock_file)
        step.pin->locked_answer = lock_file->require(lock_file->commits, step.pin->lock_name);
      break;
    case SourceKind::pypi:
      action.origin =
          steps::PypiSource{source.origin, source.sha256, {profile.pip_index}, profile.target.python};
      if (source.sha256.empty()) {
        step.pin = {PinRequest::Kind::pypi,
                    fmt::format("pypi {} {} {}", source.origin, profile.target.python,
                                get_public_url(profile.pip_index)),
                    source.origin};
      }
      if (step.pin && lock_file) step.pin->locked_answer = lock_file->require(lock_file->pypi, source.origin);
      break;
  }
  step.locked = step.pin && lock_file;
  step.action = std::move(action);
  return system.builder.add(std::move(step));
}

}  // namespace

std::vector<steps::SourceLayer> add_sources(SystemPlanner& system, const config::Recipe& recipe) {
  std::vector<steps::SourceLayer> layers;
  layers.reserve(recipe.sources.size());
  for (const auto& source : recipe.sources)
    layers.push_back({add_source(system, recipe, source), source.into});
  return layers;
}

}  // namespace t4p::planner
