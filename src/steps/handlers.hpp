#pragma once

// The implementation of each action, and the helpers that several share.

#include "t4p/steps/execute.hpp"

namespace t4p::steps {

StepResult execute_action(const FetchIndex& action, const StepContext& context);
StepResult execute_action(const CheckPackages& action, const StepContext& context);
StepResult execute_action(const UnpackNativeTools& action, const StepContext& context);
StepResult execute_action(const UnpackHostPackages& action, const StepContext& context);
StepResult execute_action(const Bootstrap& action, const StepContext& context);
StepResult execute_action(const InstallPackages& action, const StepContext& context);
StepResult execute_action(const ImportRoot& action, const StepContext& context);
StepResult execute_action(const ProbeToolchain& action, const StepContext& context);
StepResult execute_action(const FindCompilers& action, const StepContext& context);
StepResult execute_action(const ReplaceCompilers& action, const StepContext& context);
StepResult execute_action(const InstallRust& action, const StepContext& context);
StepResult execute_action(const FetchCrates& action, const StepContext& context);
StepResult execute_action(const FetchSource& action, const StepContext& context);
StepResult execute_action(const ApplyPatch& action, const StepContext& context);
StepResult execute_action(const DownloadWheels& action, const StepContext& context);
StepResult execute_action(const FetchWheel& action, const StepContext& context);
StepResult execute_action(const CreateEnvironment& action, const StepContext& context);
StepResult execute_action(const InstallNeeds& action, const StepContext& context);
StepResult execute_action(const RunCommand& action, const StepContext& context);
StepResult execute_action(const ReadRequirements& action, const StepContext& context);
StepResult execute_action(const BundleArtifacts& action, const StepContext& context);
StepResult execute_action(const CopyWheels& action, const StepContext& context);
StepResult execute_action(const AuditArtifacts& action, const StepContext& context);
StepResult execute_action(const TestWheels& action, const StepContext& context);

// Downloads it if necessary.
fs::path get_local_file(const FileOrDownload& file, const StepContext& context);
config::ArchiveKey get_archive_key(const SigningKey& key);
rootfs::Apt open_index(const PackageIndex& index, const StepContext& context);

inline bool is_wheel(const fs::path& file) {
  return file.extension() == ".whl";
}
std::vector<fs::path> list_artifacts(const Dependencies& steps, const StepContext& context);
std::vector<fs::path> list_wheels(const Dependencies& steps, const StepContext& context);

// Debian's likely package for each of these Requires-Dist lines that applies and that `provided_names` lacks.
Strings guess_packages(const Strings& requirements, const Target& target, const Strings& provided_names);
// The same for these wheels' requirements, which they and `dependencies` may meet themselves.
Strings guess_packages_for_wheels(const std::vector<fs::path>& wheels,
                                  const std::vector<fs::path>& dependencies, const Target& target);

// Runs data/root/create_environment.py, whose changes go to `upper`.
void create_environment(const Root& root, const StepContext& context, const fs::path& upper,
                        const std::vector<fs::path>& wheels, const std::vector<fs::path>& tool_wheels,
                        const Strings& arguments);

// Below a bundle step's out/.
inline const fs::path stage_directory = "stage";
inline const fs::path licenses_directory = "licenses";

}  // namespace t4p::steps
