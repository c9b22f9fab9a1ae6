// Finds the compilers that a recipe's root has beyond the default GCC, and verifies a native replacement for
// each.

#include <fmt/core.h>

#include <algorithm>
#include <expected>

#include "handlers.hpp"
#include "rust_release.hpp"
#include "t4p/rootfs/dpkg.hpp"
#include "t4p/toolchain/toolchain.hpp"
#include "t4p/util/hash.hpp"
#include "workspace.hpp"

namespace t4p::steps {
namespace {

using toolchain::Compiler;

// Below a checkpoint's out/.
const fs::path descriptions_directory = "descriptions";
const fs::path host_packages_directory = "root";

std::vector<fs::path> list_unreplaced_compilers(const FindCompilers& action, const StepContext& context) {
  const Root& root = action.root;
  const sandbox::Overlay mounted = mount_layers(root.system, context);
  auto programs = toolchain::find_compilers(
      mounted.path(), root.compiler_search_path + ":" + get_root_environment(root, context).at("PATH"));
  std::erase_if(programs, [&](const fs::path& program) {
    return matches_any({"cpp", "*-cpp-*"}, program.filename()) ||
           (action.rust_release && program.filename() == "rustc") ||
           // A script is a wrapper, whose real compiler is found too.
           read_file(toolchain::prefix_path(mounted.path(), program)).starts_with("#!") ||
           // The toolchain step has decided about this one.
           (root.native_tools &&
            fs::exists(toolchain::prefix_path(get_native_tools(context.get(root.native_tools.value())).root,
                                              program)));
  });
  if (action.rust_release) programs.push_back("/" / toolchain::rust_release_prefix / "bin/rustc");
  return programs;
}

class CompilerVerifier {
 public:
  CompilerVerifier(const ReplaceCompilers& action, const StepContext& context)
      : action_(action), context_(context) {}

  // Returns how closely the replacement matches, or why it cannot be used.
  std::expected<std::string, std::string> verify(const Compiler& compiler) const {
    const bool has_reference = compiler.get_property("release").empty();
    const auto native_results = run_probe(compiler, true);
    if (!native_results) return std::unexpected("its native replacement cannot build the probe");
    if (!has_reference) return "the probe runs";
    const auto emulated_results = run_probe(compiler, false);
    if (!emulated_results) return std::unexpected("it cannot build the probe");
    Strings differences = toolchain::compare_probes(*emulated_results, *native_results);
    const bool is_identical = differences.empty() && compiler.get_property("family") != "rust";
    std::erase_if(differences, [](const auto& name) { return name.ends_with("-object"); });
    if (differences.empty()) return is_identical ? "identical objects" : "the same ABI and predefined macros";
    for (const auto& name : differences) log_difference(*emulated_results / name, *native_results / name);
    return std::unexpected("its native replacement differs in: " + join(differences, ", "));
  }

 private:
  std::optional<fs::path> run_probe(const Compiler& compiler, bool is_native) const {
    fs::path results =
        context_.scratch / fmt::format("probe-{}-{}", compiler.directory.filename().string(), is_native);
    fs::create_directory(results);
    Workspace::Options options{.binds = {{results, output_mount_point, true}}};
    if (is_native) options.native_compilers = {context_.staging.out() / host_packages_directory, {compiler}};
    const std::string driver = compiler.get_property("driver");
    const Strings argv{"bash", "probe-compiler.sh", driver.empty() ? compiler.get_property("family") : driver,
                       compiler.get_program()};
    if (Workspace(*action_.root, context_, options).run(argv, "/.t4p/data") != 0) return std::nullopt;
    return results;
  }

  void log_difference(const fs::path& emulated, const fs::path& native) const {
    const Strings expected = split(read_file(emulated), '\n');
    const Strings actual = split(try_read_file(native).value_or(""), '\n');
    for (const auto& line : expected) {
      if (!contains(actual, line)) context_.log("only the root's compiler: " + line + "\n");
    }
    for (const auto& line : actual) {
      if (!contains(expected, line)) context_.log("only its replacement: " + line + "\n");
    }
  }

  const ReplaceCompilers& action_;
  const StepContext& context_;
};

// Why Debian's archive has no replacement; empty if it has one.
std::string explain_missing_package(const Strings& packages, const Strings& known_names,
                                    const ReplaceCompilers& action, const rootfs::Apt& apt) {
  if (packages.empty()) return "it is not from a Debian package; name an official release under `rust`";
  for (const auto& name : packages) {
    if (contains(known_names, name)) continue;
    return apt.is_locked()
               ? fmt::format("the lock file does not pin {}; run `t4p lock` again", name)
               : fmt::format("Debian {} has no {}; name another release in `system.compiler_suite`",
                             action.index.mirrors->suite, name);
  }
  return {};
}

}  // namespace

std::optional<toolchain::NativeCompilers> get_native_compilers(const Checkpoint& checkpoint) {
  auto compilers = toolchain::read_compilers(checkpoint.directory.out() / descriptions_directory);
  if (compilers.empty()) return std::nullopt;
  return toolchain::NativeCompilers{checkpoint.directory.out() / host_packages_directory,
                                    std::move(compilers), checkpoint.get_identity()};
}

StepResult execute_action(const FindCompilers& action, const StepContext& context) {
  const auto programs = list_unreplaced_compilers(action, context);
  const fs::path descriptions = context.staging.out() / descriptions_directory;
  fs::create_directories(descriptions);
  for (const auto& [index, program] : std::views::enumerate(programs)) {
    Workspace::Options options{.mode = Workspace::Mode::inspect,
                               .binds = {{descriptions, output_mount_point, true}}};
    if (action.rust_release)
      options.env = {{"T4P_RUST_RELEASE", action.rust_release->version},
                     {"T4P_RUST_TRIPLE", action.rust_release->target_triple}};
    Workspace(action.root, context, options)
        .run_shipped({"describe-compiler.sh", output_mount_point / std::to_string(index), program});
  }
  Sha256 identity;
  Strings names;
  for (const auto& compiler : toolchain::read_compilers(descriptions)) {
    names.push_back(compiler.get_program());
    for (const auto& file : list_directory(compiler.directory))
      identity.field(file.lexically_relative(descriptions).native()).field(read_file(file));
  }
  return {.identity = identity.hex(), .note = join(names, ", "), .skipped = names.empty()};
}

StepResult execute_action(const ReplaceCompilers& action, const StepContext& context) {
  const fs::path descriptions = context.staging.out() / descriptions_directory;
  fs::create_directories(context.staging.out());
  fs::copy(context.get(action.found).directory.out() / descriptions_directory, descriptions,
           fs::copy_options::recursive);
  if (fs::is_empty(descriptions)) return {.identity = "none", .skipped = true, .data = CompilersResult{}};

  CompilersResult result;
  const auto fall_back = [&](const Compiler& compiler, const std::string& reason) {
    result.fallbacks.push_back(
        fmt::format("{} runs under emulation, because {}", compiler.get_program().string(), reason));
    fs::remove_all(compiler.directory);
  };
  const rootfs::Apt apt = open_index(action.index, context);
  const Strings known_names = apt.list_package_names();
  Strings names;
  for (const auto& compiler : toolchain::read_compilers(descriptions)) {
    const Strings packages = get_provider(compiler).list_host_packages(compiler, action.target);
    const std::string reason = explain_missing_package(packages, known_names, action, apt);
    if (!reason.empty() && !compiler.get_property("release").empty())
      throw Error(ExitCode::bad_input, "the Rust release needs a linker for the host, and " + reason);
    reason.empty() ? append(names, packages) : fall_back(compiler, reason);
  }

  const fs::path root = context.staging.out() / host_packages_directory;
  if (!names.empty()) {
    // The pattern names an allocator that makes compilers faster, if the release has it.
    names.push_back(toolchain::get_native_tool_catalog().allocator);
    names = sorted_unique(std::move(names));
    Packages packages;
    for (const auto& name : names) packages.push_back({name, {}});
    result.files = apt.gather(packages, {}, context.scratch / "debs");
    rootfs::unpack_packages(context.scratch / "debs", root, context.log);
    if (action.rust_release) install_rust_release(*action.rust_release, root, context);
    toolchain::prepare_native_compilers(toolchain::read_compilers(descriptions), action.target, root,
                                        context.log);
  }

  Strings notes;
  StringMap versions = rootfs::get_package_versions(result.files);
  for (const auto& compiler : toolchain::read_compilers(descriptions)) {
    const auto verdict = CompilerVerifier(action, context).verify(compiler);
    const std::string release = compiler.get_property("release");
    if (!verdict && !release.empty())
      throw Error(ExitCode::step_failed,
                  fmt::format("Rust {} cannot build a program for this root", release));
    if (!verdict) {
      fall_back(compiler, verdict.error());
      continue;
    }
    const std::string package = get_provider(compiler).list_host_packages(compiler, action.target).front();
    notes.push_back(fmt::format("{} runs natively as {} ({})", compiler.get_program().string(),
                                release.empty() ? package + " " + versions[package] : "Rust " + release,
                                *verdict));
  }
  append(notes, result.fallbacks);
  Sha256 identity;
  identity.field(context.get(action.found).get_identity())
      .field(rootfs::hash_archive_files(result.files))
      .field(join(notes, "\n"));
  if (action.rust_release) identity.field(action.rust_release->manifest.sha256);
  for (const auto& tool : action.tools) identity.field(tool.compute_hash());
  return {.identity = identity.hex(), .note = join(notes, "; "), .data = result};
}

}  // namespace t4p::steps
