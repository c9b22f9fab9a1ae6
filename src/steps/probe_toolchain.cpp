#include <fmt/core.h>

#include <expected>

#include "handlers.hpp"

#include "t4p/toolchain/toolchain.hpp"
#include "t4p/util/hash.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

// The error says why the native compiler cannot replace the target's.
std::expected<void, std::string> verify_native_compiler(const Root& root, const StepContext& context) {
  const auto run_probe = [&](bool native) {
    fs::path results = context.scratch / (native ? "native-probe" : "emulated-probe");
    fs::create_directory(results);
    const Checkpoint toolchain{.directory = context.staging, .result = {.data = ToolchainResult{native}}};
    Workspace(root, context, {.binds = {{results, output_mount_point, true}}, .toolchain = toolchain})
        .run_shipped({"probe.sh"});
    return results;
  };
  const fs::path emulated_results = run_probe(false);
  try {
    const Strings differences = toolchain::compare_probes(emulated_results, run_probe(true));
    if (differences.empty()) return {};
    return std::unexpected("their results differ from the target compiler's in: " + join(differences, ", "));
  } catch (const Error& error) {
    if (error.code != ExitCode::step_failed) throw;
    return std::unexpected("they cannot build the probe");
  }
}

}  // namespace

StepResult execute_action(const ProbeToolchain& action, const StepContext& context) {
  const Root& root = action.root;
  Workspace(root, context,
            {.mode = Workspace::Mode::inspect, .binds = {{context.staging.out(), output_mount_point, true}}})
      .run_shipped({"ask-toolchain.sh"});
  if (const std::string python = trim(read_file(context.staging.out() / "python"));
      python != root.target.python) {
    throw Error(ExitCode::bad_input,
                fmt::format("the root's python3 is {}, not {}", python, root.target.python),
                "correct `target.python`, or put the right Python's directory into `system.path`",
                {*action.profile_file});
  }
  StepResult result;
  bool verified = false;
  if (root.native_tools) {
    const auto verdict = verify_native_compiler(root, context);
    verified = verdict.has_value();
    result.note = verified
                      ? "the native tools compile exactly as the target's compiler does"
                      : "gcc and g++ run under emulation, not as native tools, because " + verdict.error();
  }
  result.identity = Sha256()
                        .field(toolchain::read_toolchain(context.staging.out()).identity)
                        .field(verified ? "native" : "")
                        .hex();
  result.data = ToolchainResult{verified};
  return result;
}

}  // namespace t4p::steps
