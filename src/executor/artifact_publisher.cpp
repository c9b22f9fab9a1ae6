#include "artifact_publisher.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "manifest.hpp"
#include "t4p/python/requirement.hpp"
#include "t4p/python/version.hpp"
#include "t4p/report/package_index.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::executor {
namespace {

// Lists the artifacts that are not wheels, and so have no manifest to show that t4p wrote them.
constexpr auto artifact_list_name = ".t4p-artifacts";

bool is_wheel_file(const fs::path& file) {
  return file.extension() == ".whl";
}

fs::path get_manifest_path(const fs::path& wheel) {
  return wheel.string() + report::manifest_suffix;
}

// A wheel that someone has changed since is no longer t4p's to remove.
bool is_unmodified(const fs::path& wheel) {
  const auto hash = read_manifest_hash(get_manifest_path(wheel));
  return hash && fs::is_regular_file(wheel) && hash == sha256_file(wheel);
}

bool is_same_release(const fs::path& wheel, const fs::path& other) {
  const Strings a = split(wheel.filename().string(), '-');
  const Strings b = split(other.filename().string(), '-');
  return a.size() > 2 && b.size() > 2 && python::normalize_name(a[0]) == python::normalize_name(b[0]) &&
         (a[1] == b[1] ||
          (python::is_version(a[1]) && python::is_version(b[1]) &&
           python::satisfies_clause(a[1], "==", b[1]) && python::satisfies_clause(b[1], "==", a[1])));
}

}  // namespace

ArtifactPublisher::ArtifactPublisher(RunState& state, V1Migration& migration)
    : state_(state),
      migration_(migration),
      profile_directory_(state.options.output_directory / state.project.profile.name) {}

void ArtifactPublisher::require_replaceable(const fs::path& file) {
  if (!fs::exists(fs::symlink_status(file))) return;
  const Strings listed = split(try_read_file(profile_directory_ / artifact_list_name).value_or(""), '\n');
  if (is_wheel_file(file) ? read_manifest_hash(get_manifest_path(file)).has_value()
                          : contains(listed, file.lexically_relative(profile_directory_).native()))
    return;
  if (fs::is_regular_file(file) && migration_.has_artifact(sha256_file(file))) return;
  throw Error(ExitCode::bad_input,
              "t4p did not write this file, so it does not replace it with the artifact of that name",
              "move it away, or name another directory with --out", {file});
}

void ArtifactPublisher::record_other_artifact(const fs::path& file) const {
  const std::string list = try_read_file(profile_directory_ / artifact_list_name).value_or("");
  const std::string name = file.lexically_relative(profile_directory_);
  if (!contains(split(list, '\n'), name))
    write_file(profile_directory_ / artifact_list_name, list + name + "\n");
}

void ArtifactPublisher::remove_wheel(const fs::path& wheel) {
  // The manifest goes last, so that a kill leaves no wheel without one.
  for (const char* suffix : {"", ".metadata", report::manifest_suffix}) fs::remove(wheel.string() + suffix);
  changed_directories_.insert(wheel.parent_path());
}

// pip could prefer the older one, as it does a manylinux tag.
void ArtifactPublisher::remove_superseded_wheels(const fs::path& wheel) {
  for (const auto& other : list_directory(wheel.parent_path())) {
    if (!is_wheel_file(other) || !is_same_release(wheel, other) ||
        std::ranges::contains(state_.report.artifacts, other.string(), &report::Artifact::path) ||
        !is_unmodified(other))
      continue;
    spdlog::info("removing {}, which this build supersedes", other.string());
    remove_wheel(other);
  }
}

void ArtifactPublisher::update_report() {
  state_.report.artifacts = {std::from_range, artifacts_by_test_ | std::views::values | std::views::join};
}

bool ArtifactPublisher::publish_artifacts(const planner::Delivery& delivery) {
  const steps::Checkpoint& audited = state_.checkpoints[delivery.audit].value();
  const fs::path directory = profile_directory_ / delivery.recipe->variant;
  remove_stale_temporary_files(directory);
  std::vector<report::Artifact> artifacts;
  for (const auto& [name, hash] : audited.get<steps::AuditResult>().artifact_hashes) {
    const fs::path destination = directory / name;
    if (std::ranges::contains(state_.report.artifacts, destination.string(), &report::Artifact::path))
      throw Error(ExitCode::bad_input, "two recipes make an artifact named " + name, "rename one of them");
    const fs::path stored = audited.directory.out() / steps::artifacts_directory / name;
    const bool is_current = fs::is_regular_file(destination) && sha256_file(destination) == hash;
    if (!is_current && (!fs::exists(stored) || sha256_file(stored) != hash)) return false;
    if (!is_current) require_replaceable(destination);
    // First what marks the file as t4p's, in case of a kill.
    const report::Artifact& artifact = artifacts.emplace_back(destination, hash);
    if (!is_wheel_file(destination)) {
      record_other_artifact(destination);
    } else if (const std::string manifest = make_manifest(state_, delivery, artifact);
               try_read_file(get_manifest_path(destination)) != manifest) {
      write_file(get_manifest_path(destination), manifest);
      changed_directories_.insert(directory);
    }
    if (!is_current) copy_atomically(stored, destination);
    if (!is_current && is_wheel_file(destination)) new_wheels_.push_back(destination);
  }
  // The last test's lines replace these if the whole build passes.
  for (const auto& line :
       state_.checkpoints[delivery.test].value().get<steps::TestResult>().install_commands) {
    if (!contains(state_.report.install, line)) state_.report.install.push_back(line);
  }
  artifacts_by_test_[delivery.test] = artifacts;
  update_report();
  for (const auto& artifact : artifacts) {
    if (is_wheel_file(artifact.path)) remove_superseded_wheels(artifact.path);
  }
  return true;
}

void ArtifactPublisher::withdraw_if_rejected(graph::StepIndex step, const std::exception_ptr& error) {
  std::vector<fs::path> rejected_files;
  try {
    std::rethrow_exception(error);
  } catch (const steps::RejectedError& rejection) {
    rejected_files = rejection.artifacts;
  } catch (...) {
    return;
  }
  const auto& deliveries = state_.plan.deliveries;
  const auto delivery = std::ranges::find_if(
      deliveries, [&](const auto& each) { return each.audit == step || each.test == step; });
  // Otherwise the wheels have failed together, in the wheelhouse's test.
  std::vector<fs::path> withdrawn = delivery == deliveries.end() ? new_wheels_ : std::vector<fs::path>{};
  for (const auto& wheel : delivery != deliveries.end()
                               ? list_directory(profile_directory_ / delivery->recipe->variant)
                               : std::vector<fs::path>{}) {
    const auto is_rejected_file = [&](const fs::path& file) {
      return is_same_release(file, wheel) && sha256_file(file) == sha256_file(wheel);
    };
    // The audit reads the wheel before it is stripped, so the manifest has to show that it is the same build.
    if (is_wheel_file(wheel) && is_unmodified(wheel) &&
        (read_file(get_manifest_path(wheel)).contains(state_.checkpoints[delivery->bundle].value().key) ||
         std::ranges::any_of(rejected_files, is_rejected_file)))
      withdrawn.push_back(wheel);
  }
  for (const auto& wheel : withdrawn) {
    spdlog::warn("removing {}, which has failed its checks", wheel.string());
    remove_wheel(wheel);
    for (auto& [test, artifacts] : artifacts_by_test_)
      std::erase_if(artifacts, [&](const auto& artifact) { return artifact.path == wheel; });
    for (const auto& directory : {wheel.parent_path(), profile_directory_}) rmdir(directory.c_str());
  }
  if (!withdrawn.empty()) state_.report.install.clear();
  update_report();
}

void ArtifactPublisher::publish_timeline() const {
  const auto& artifacts = state_.report.artifacts;
  const fs::path file = profile_directory_ / report::timeline_file;
  if (std::ranges::none_of(artifacts, is_wheel_file, &report::Artifact::path) ||
      std::ranges::contains(artifacts, file.string(), &report::Artifact::path))
    return;
  if (!fs::exists(fs::symlink_status(file)) || is_timeline(file)) write_file(file, make_timeline(state_));
}

void ArtifactPublisher::update_indexes() {
  for (const auto& directory : std::exchange(changed_directories_, {})) {
    try {
      report::update_package_index(directory);
    } catch (const Error& error) {
      // It must not hide the result of the build.
      spdlog::warn("the package index of {} is out of date: {}", directory.string(), trim(error.render()));
    }
  }
}

}  // namespace t4p::executor
