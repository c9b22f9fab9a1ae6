#include "t4p/steps/results.hpp"

#include <nlohmann/json.hpp>

#include "t4p/steps/actions.hpp"

namespace t4p::rootfs {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArchiveFile, name, sha256)
}  // namespace t4p::rootfs

namespace t4p::wheel {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metadata, name, version, requires_python, requires_dist)
}  // namespace t4p::wheel

namespace t4p::steps {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LayerResult, files, requested_packages, package_set, environment,
                                   host_directories)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ToolchainResult, native_compiler_verified)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilersResult, files, fallbacks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceResult, name, version, sha256, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PatchResult, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PipResult, pins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BundleResult, required_packages, requirements_known,
                                                trusted_files, metadata)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AuditResult, artifact_hashes, checks, accepted_findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestResult, install_commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepResult, identity, note, skipped, pin_answer, content_key)

namespace {

// Calls `visit` with each type of StepResult::data and its stored name.
void for_each_data_type(const auto& visit) {
  visit("layer", LayerResult{});
  visit("toolchain", ToolchainResult{});
  visit("compilers", CompilersResult{});
  visit("source", SourceResult{});
  visit("patch", PatchResult{});
  visit("pip", PipResult{});
  visit("bundle", BundleResult{});
  visit("audit", AuditResult{});
  visit("test", TestResult{});
}

}  // namespace

std::string serialize_result(const StepResult& result) {
  nlohmann::json json = result;
  for_each_data_type([&]<typename Data>(const char* name, const Data&) {
    if (const auto* data = std::get_if<Data>(&result.data)) json[name] = *data;
  });
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

StepResult parse_result(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  auto result = json.get<StepResult>();
  for_each_data_type([&]<typename Data>(const char* name, const Data&) {
    if (json.contains(name)) result.data = json[name].get<Data>();
  });
  return result;
}

std::string Checkpoint::get_identity(int output) const {
  if (output == required_packages_output) return join(get<BundleResult>().required_packages, " ");
  return result.identity.empty() ? key : result.identity;
}

std::vector<rootfs::ArchiveFile> Checkpoint::list_archive_files() const {
  if (const auto* layer = std::get_if<LayerResult>(&result.data)) return layer->files;
  if (const auto* source = std::get_if<SourceResult>(&result.data)) return source->files;
  if (const auto* compilers = std::get_if<CompilersResult>(&result.data)) return compilers->files;
  return {};
}

}  // namespace t4p::steps
