#include "relocation.hpp"

#include <fstream>

#include "t4p/sandbox/sandbox.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/host.hpp"

namespace t4p::toolchain {
namespace {

std::vector<fs::path> list_library_directories() {
  return {"usr/lib/" + host::get_multiarch(), "usr/lib", "usr/local/lib"};
}

}  // namespace

bool is_elf_file(const fs::path& file) {
  std::string magic(4, '\0');
  std::ifstream(file).read(magic.data(), 4);
  return magic == "\177ELF";
}

fs::path find_loader(const fs::path& root) {
  for (const auto& file : list_directory(root / list_library_directories().front())) {
    if (matches_any({"ld-linux*", "ld64.so*"}, file.filename())) return file.lexically_relative(root);
  }
  throw Error(ExitCode::step_failed, "the host's packages have no dynamic loader");
}

void trim_unpacked_root(const fs::path& root, const fs::path& mount_point, const std::string& multiarch) {
  // The cross compiler's headers and libraries are Debian's: ARMv7 code would end up in an ARMv6 wheel.
  for (const char* name : {"include", "lib"}) fs::remove_all(root / "usr" / multiarch / name);
  for (const auto& version : list_directory(root / "usr/lib/gcc-cross" / multiarch)) {
    for (const auto& file : list_directory(version)) {
      if (!matches_any({"cc1*", "f951", "collect2", "lto*", "liblto_plugin*"}, file.filename()))
        fs::remove_all(file);
    }
  }
  // Older releases link libraries by absolute paths, which would resolve into the target's root.
  for (const auto& file : list_directory(root / list_library_directories().front())) {
    if (!fs::is_symlink(file) || fs::read_symlink(file).is_relative()) continue;
    const fs::path destination = mount_point / fs::read_symlink(file).relative_path();
    fs::remove(file);
    fs::create_symlink(destination, file);
  }
}

void relocate_programs(const fs::path& root, const fs::path& mount_point,
                       const std::vector<fs::path>& programs, const OutputSink& log) {
  const auto get_job_path = [&](const fs::path& file) {
    return sandbox::host_work / "root" / file.lexically_relative(root);
  };
  Strings run_path, allocator, compiler_libraries;
  for (const auto& directory : list_library_directories()) {
    run_path.push_back(mount_point / directory);
    for (const auto& file : list_directory(root / directory)) {
      if (matches_any({"libmimalloc.so.?"}, file.filename())) allocator = {"--add-needed", file.filename()};
      // A library's own DT_RUNPATH would turn off the program's DT_RPATH for that library's dependencies.
      if (matches_any({"libLLVM*", "libclang-cpp*", "librustc_driver*", "libstd-*"}, file.filename()) &&
          !fs::is_symlink(file) && is_elf_file(file))
        compiler_libraries.push_back(get_job_path(file));
    }
  }
  Strings executables, compilers, plugins;
  for (const auto& program : programs) {
    if (!is_elf_file(program)) continue;
    (program.extension() == ".so" ? plugins : executables).push_back(get_job_path(program));
    if (matches_any({"cc1*", "f951", "lto1", "*-as", "*-ld.bfd", "clang", "rustc"}, program.filename()))
      compilers.push_back(get_job_path(program));
  }
  // One change at a time: patchelf 0.14 corrupts files when it combines them.
  const auto patch = [&](Strings argv, const Strings& files) {
    if (files.empty()) return;
    argv.insert(argv.begin(), host::require_program("patchelf", "patchelf"));
    append(argv, sorted_unique(files));
    sandbox::run_on_host({.argv = argv, .binds = {{root, sandbox::host_work / "root", true}}}, log);
  };
  if (!allocator.empty()) patch(allocator, compilers);
  patch({"--remove-rpath"}, compiler_libraries);
  patch({"--add-needed", "/.t4p/libexec/native_shim.so"}, executables);
  for (const auto& files : {executables, plugins})
    patch({"--force-rpath", "--set-rpath", join(run_path, ":")}, files);
  // Last: patchelf 0.18 aborts on cc1 if its other tables grow after this.
  patch({"--set-interpreter", mount_point / find_loader(root)}, executables);
}

}  // namespace t4p::toolchain
