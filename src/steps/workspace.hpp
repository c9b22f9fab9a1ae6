#pragma once

#include "t4p/sandbox/sandbox.hpp"
#include "t4p/steps/execute.hpp"
#include "t4p/toolchain/provider.hpp"

namespace t4p::steps {

inline const fs::path stage_mount_point = "/build/stage";
inline const fs::path input_mount_point = "/.t4p/in";
inline const fs::path output_mount_point = "/.t4p/out";

// What the root itself sets: PATH, and an image's other variables.
Environment get_root_environment(const Root& root, const StepContext& context);

// The result of a ReplaceCompilers step; nullopt if it has replaced none.
std::optional<toolchain::NativeCompilers> get_native_compilers(const Checkpoint& checkpoint);

// A step's root, mounted and ready for commands.
class Workspace {
 public:
  enum class Mode {
    install,  // Native tools come first in PATH.
    inspect,  // Only the target's programs.
    build,    // Native tools and launchers shadow the target's programs.
    test,     // Only the target's programs, on exactly the board's CPU model.
  };

  struct Options {
    Mode mode = Mode::build;
    fs::path upper;  // Receives the changes. Empty: they are discarded.
    Environment env;
    std::vector<sandbox::Bind> binds;
    std::optional<Checkpoint> toolchain;  // For the toolchain's own probe, in place of the root's.
    std::optional<toolchain::NativeCompilers> native_compilers;  // The same, for their probes.
    bool network = false;
  };

  Workspace(const Root& root, const StepContext& context, const Options& options);

  // These return the exit code. Output goes to the step's log, and to `observer`.
  int run(const Strings& argv, const fs::path& directory, const Environment& env = {},
          const OutputSink& observer = {});
  int run_script(const config::Script& script, const fs::path& directory, const OutputSink& observer = {});
  int run_python(const config::Script& script, const fs::path& directory, const OutputSink& observer = {});
  // On t4p's own terminal.
  void open_shell(const fs::path& directory, const Environment& env = {});
  // Runs one of data/root/*.sh, and throws if it fails.
  void run_shipped(const Strings& script_and_arguments);

  // For each later command; 0 for none.
  void set_timeout(std::chrono::seconds timeout) { job_.timeout = timeout; }
  fs::path get_mount_point() const { return overlay_.value().path(); }

 private:
  void create_tool_overlay(const Root& root, const Options& options, const fs::path& layer);

  const StepContext& context_;
  TempDirectory directory_;
  sandbox::Job job_;
  std::optional<sandbox::Overlay> overlay_;
};

// Throws step_failed unless `exit_code` is 0.
void require_success(int exit_code, const std::string& command_name);

}  // namespace t4p::steps
