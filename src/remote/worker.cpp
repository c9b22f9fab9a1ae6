#include <cstdio>

#include "t4p/remote/remote.hpp"
#include "t4p/sandbox/namespaces.hpp"
#include "t4p/toolchain/compiler.hpp"
#include "t4p/util/host.hpp"

namespace t4p::remote {

int serve_compile(const toolchain::NativeTools& native_tools, const std::string& multiarch,
                  const std::string& expected_compiler, const fs::path& scratch) {
  if (toolchain::compute_compiler_identity(toolchain::get_compiler_packages(native_tools)) !=
      expected_compiler)
    throw Error(ExitCode::missing_host_requirement,
                "this worker's toolchain differs from the one that --compiler names");
  const TempDirectory directory(scratch);
  const fs::path layer = directory.path() / "layer";
  // The source arrives preprocessed, so nothing of the target's root is needed.
  toolchain::write_compiler_programs(native_tools, multiarch, {}, layer);
  write_file(layer / ".t4p/machine", host::get_machine());
  fs::create_directory(layer / "tmp");
  fs::permissions(layer / "tmp", fs::perms::all);
  // distccd is "insecure" in that it runs the command that the client names. The client has passed sshd.
  return sandbox::run_in_root(
      layer,
      {.argv = {toolchain::native_tools_mount_point / "usr/bin/distccd", "--inetd", "--enable-tcp-insecure",
                "--log-stderr", "--log-level=error"},
       .env = {{"PATH", toolchain::native_tools_mount_point / "usr/bin"}, {"LANG", "C.UTF-8"}},
       .binds = {{native_tools.root, toolchain::native_tools_mount_point},
                 {get_share_directory() / "libexec", "/.t4p/libexec"}},
       .streams = Streams::shared},
      [](std::string_view output) { std::fwrite(output.data(), 1, output.size(), stderr); });
}

}  // namespace t4p::remote
