// The binfmt_misc handler: emulate PATH ARGV0 ARGUMENT...
// The CPU model comes from a file, since `env -i` would drop QEMU_CPU.
//
// While packages are installed, dpkg would overwrite a native tool at a program's path. So
// /.t4p/substitutes/PATH replaces the program, and /.t4p/substitutes/PATH:SCRIPT an interpreter of that
// script.

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "execute.hpp"

namespace {

void try_exec_substitute(const char* program, const std::vector<std::string>& argv) {
  const std::string directory = "/.t4p/substitutes";
  std::array<char, PATH_MAX> real{};
  if (access(directory.c_str(), F_OK) != 0 || realpath(program, real.data()) == nullptr) return;
  const auto script =
      std::find_if(argv.begin() + 1, argv.end(), [](auto& argument) { return argument[0] != '-'; });
  const std::string name = script != argv.end() ? script->substr(script->rfind('/') + 1) : "";
  for (const auto& substitute : {directory + real.data(), directory + real.data() + ":" + name}) {
    if (access(substitute.c_str(), X_OK) == 0) exec_program(substitute, argv);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto model = read_records("/.t4p/cpu", '\n');
  if (argc < 3 || model.empty()) {
    std::fputs("t4p: emulate runs only as the sandbox's binfmt handler\n", stderr);
    return 126;
  }
  try_exec_substitute(argv[1], {argv + 2, argv + argc});
  std::vector<std::string> command{"qemu", "-cpu", model.front(), "-0", argv[2], "--", argv[1]};
  command.insert(command.end(), argv + 3, argv + argc);
  exec_program("/.t4p/qemu", command);
}
