#include "t4p/audit/auditor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks.hpp"
#include "policy.hpp"

namespace t4p::audit {
namespace {

std::string format_byte_count(uint64_t bytes) {
  if (bytes < 10'000) return fmt::format("{} bytes", bytes);
  return bytes < 10'000'000 ? fmt::format("{} kB", bytes / 1000) : fmt::format("{} MB", bytes / 1'000'000);
}

}  // namespace

void AuditContext::add_finding(const std::string& check, const std::string& file, const std::string& where,
                               const std::string& cause, const std::string& remedy) {
  const auto acceptance = std::ranges::find_if(request.acceptances, [&](const Acceptance& entry) {
    return entry.check == check && (contains(entry.files, file) || matches_any(entry.files, file));
  });
  if (acceptance != request.acceptances.end()) {
    report.accepted_findings.push_back({check, file, where, cause, acceptance->reason});
    return;
  }
  const std::string alternative = fmt::format(
      R"(. If it is harmless, add to the recipe: accepted_findings: [{{check: {}, files: ["{}"]}}])", check,
      file == request.wheel.filename() ? "*.whl" : file);
  report.findings.push_back({check, file, where, cause, remedy + alternative});
}

AuditReport audit_wheel(const AuditRequest& request) {
  const wheel::Installation installed(request.wheel, request.runtime_dependencies, request.target,
                                      request.temporary_directory, wheel::WheelArchive::Unpack::binaries);
  AuditContext state{request, installed};
  const std::vector<std::pair<std::string, void (*)(AuditContext&)>> rootless_checks{
      {"tags", check_tags},
      {"contents", check_contents},
      {"record", check_record},
      {"extension-suffix", check_extension_suffixes},
      {"machine", check_machine},
      {"float-abi", check_float_abi},
      {"page-alignment", check_page_alignment},
      {"executable-stack", check_executable_stack},
      {"single-copy", check_single_copies},
      {"instructions", check_instructions},
      {"gpu-targets", check_gpu_targets},
      {"required-features", check_required_features}};
  for (const auto& [name, check] : rootless_checks) {
    check(state);
    state.report.checks_run.push_back(name);
  }

  const Strings root_checks{"libraries", "symbol-versions", "symbols"};
  if (!installed.wheel_binaries.empty()) {
    const auto root =
        request.get_root ? request.get_root(state.report, list_system_sonames(installed)) : std::nullopt;
    if (!root) {
      state.report.checks_not_run = root_checks;
      return state.report;
    }
    wheel::SystemLibraries system(*root, request.target);
    check_glibc_of_tags(state, system);
    check_linking(state, system);
  }
  append(state.report.checks_run, root_checks);
  state.report.manylinux = select_manylinux_tag(state);
  return state.report;
}

Strings list_system_libraries(const std::vector<fs::path>& wheels, const Target& target,
                              const fs::path& temporary_directory) {
  Strings sonames;
  for (const auto& wheel : wheels) {
    std::vector<fs::path> others = wheels;
    std::erase(others, wheel);
    append(sonames, list_system_sonames(
                        {wheel, others, target, temporary_directory, wheel::WheelArchive::Unpack::binaries}));
  }
  return sorted_unique(sonames);
}

Strings guess_package_names(const std::string& soname) {
  for (const auto& [pattern, package] : get_audit_rules().library_packages) {
    if (matches_any({pattern}, soname)) return {package, package + "t64"};
  }
  const size_t suffix = soname.find(".so.");
  if (suffix == std::string::npos || matches_any({"*[!A-Za-z0-9._+-]*"}, soname)) return {};
  std::string stem = soname.substr(0, suffix);
  for (char& c : stem) c = c == '_' ? '-' : static_cast<char>(std::tolower(c));
  if (stem.starts_with("libpython")) return {stem};
  // Debian's policy names libgomp.so.1 libgomp1, and libX11.so.6 libx11-6.
  const std::string version = soname.substr(suffix + 4);
  return {stem + version, stem + version + "t64", stem + "-" + version, stem + "-" + version + "t64"};
}

std::string render_report(const AuditReport& report) {
  std::string text;
  for (const auto& finding : report.findings) {
    text += fmt::format("{}{}{} [{}]\n  cause: {}\n  remedy: {}\n", finding.file,
                        finding.where.empty() ? "" : ": ", finding.where, finding.check, finding.cause,
                        finding.remedy);
  }
  for (const auto& finding : report.accepted_findings) {
    text += fmt::format("accepted: {} [{}]: {}{}\n", finding.file, finding.check, finding.cause,
                        finding.reason.empty() ? "" : " (reason: " + finding.reason + ")");
  }
  for (const auto& item : report.unchecked) {
    text += fmt::format("unchecked: {}{}: {}\n", item.file,
                        item.bytes != 0 ? ", " + format_byte_count(item.bytes) : "", item.reason);
  }
  if (!report.gpus.empty()) text += fmt::format("it contains GPU code for {}\n", join(report.gpus, ", "));
  if (!report.checks_not_run.empty()) {
    text += fmt::format("not run, for lack of the target's root: {}\n", join(report.checks_not_run, ", "));
  }
  return text;
}

}  // namespace t4p::audit
