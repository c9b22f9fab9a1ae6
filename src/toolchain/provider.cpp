#include <algorithm>

#include "providers.hpp"
#include "relocation.hpp"

namespace t4p::toolchain {
namespace {

bool selects_cpu(const std::string& flag) {
  return flag.starts_with("-march=") || flag.starts_with("-mcpu=");
}

}  // namespace

std::string Compiler::get_property(const std::string& name) const {
  return trim(try_read_file(directory / name).value_or(""));
}

std::vector<Compiler> read_compilers(const fs::path& directory) {
  std::vector<Compiler> compilers;
  for (auto& entry : list_directory(directory)) compilers.emplace_back(std::move(entry));
  return compilers;
}

const CompilerProvider& get_provider(const Compiler& compiler) {
  const std::string family = compiler.get_property("family");
  return family == "rust"    ? get_rust_provider()
         : family == "clang" ? get_clang_provider()
                             : get_gcc_provider();
}

std::vector<fs::path> find_compilers(const fs::path& root, const std::string& search_path) {
  const Strings names{"cc",
                      "c++",
                      "gcc",
                      "g++",
                      "cpp",
                      "gfortran",
                      "clang",
                      "rustc",
                      "*-linux*-g[c+][c+]",
                      "*-linux*-c++",
                      "gcc-[0-9]*",
                      "g++-[0-9]*",
                      "gfortran-[0-9]*",
                      "*-gcc-[0-9]*",
                      "*-g++-[0-9]*",
                      "*-cpp-[0-9]*",
                      "*-gfortran-[0-9]*",
                      "clang-[0-9]*"};
  Strings directories = split(search_path, ':');
  for (const auto& [parent, suffix] : {std::pair{"/opt", "bin"}, {"/opt/rh", "root/usr/bin"}}) {
    for (const auto& prefix : list_directory(resolve_in_root(root, parent).value_or("")))
      directories.push_back(remove_prefix_path(root, prefix / suffix));
  }
  Strings compilers;
  for (const auto& directory : directories) {
    for (const auto& file : list_directory(resolve_in_root(root, directory).value_or(""))) {
      const auto resolved = matches_any(names, file.filename())
                                ? resolve_in_root(root, remove_prefix_path(root, file))
                                : std::nullopt;
      // These are proxies, which call the real compiler.
      if (resolved && !matches_any({"ccache", "rustup"}, resolved->filename()))
        compilers.push_back(remove_prefix_path(root, *resolved));
    }
  }
  compilers = sorted_unique(compilers);
  return {compilers.begin(), compilers.end()};
}

void prepare_native_compilers(const std::vector<Compiler>& compilers, const Target& target,
                              const fs::path& root, const OutputSink& log) {
  Strings patterns;
  for (const auto& compiler : compilers)
    append(patterns, get_provider(compiler).list_program_patterns(compiler, target));
  trim_unpacked_root(root, native_compilers_mount_point, target.multiarch);
  // The host's libc.so names the loader by this path, which the linker looks up below its sysroot.
  fs::remove_all(root / "lib64");
  fs::create_directory_symlink(find_loader(root).parent_path(), root / "lib64");
  std::vector<fs::path> programs;
  for (const auto& entry : fs::recursive_directory_iterator(root / "usr")) {
    if (!matches_any(patterns, entry.path().lexically_relative(root))) continue;
    if (const auto program = resolve_in_root(root, remove_prefix_path(root, entry)))
      programs.push_back(*program);
  }
  relocate_programs(root, native_compilers_mount_point, programs, log);
}

std::string get_rust_triple(const std::string& arch, const std::string& multiarch) {
  const std::string system = multiarch.substr(multiarch.find('-'));
  const bool is_armv7 = arch == "armv7l" && system.ends_with("hf");
  return (is_armv7 ? "armv7" : multiarch.substr(0, multiarch.find('-'))) + "-unknown" + system;
}

void shadow_file(const fs::path& root, const fs::path& path, const std::optional<fs::path>& native_tool,
                 const fs::path& layer) {
  const auto target_program = resolve_in_root(root, path);
  if (!target_program || !native_tool) return;
  const fs::path destination = layer / target_program->lexically_relative(root);
  fs::create_directories(destination.parent_path());
  if (!fs::exists(destination)) fs::create_hard_link(*native_tool, destination);
}

fs::path preserve_target_program(const fs::path& root, const fs::path& program, const fs::path& layer) {
  fs::path copy = program.parent_path() / (".t4p-" + program.filename().string());
  copy_atomically(prefix_path(root, program), prefix_path(layer, copy));
  return copy;
}

void add_compiler_flags(Launcher& launcher, Strings defaults, const Target& target) {
  if (std::ranges::any_of(target.cflags, selects_cpu)) std::erase_if(defaults, selects_cpu);
  for (const auto& flag : defaults) {
    launcher.add_rule(selects_cpu(flag)                  ? "native-tool-cpu"
                      : flag.contains("_FORTIFY_SOURCE") ? "native-tool-optimizing"
                                                         : "native-tool-first",
                      {flag});
  }
  for (const auto& flag : target.cflags) launcher.add_rule(selects_cpu(flag) ? "cpu" : "first", {flag});
  launcher.add_rule("native", target.cpu.native_flags).add_rule("compiler", {""});
}

std::string get_package_suffix(std::string multiarch) {
  std::ranges::replace(multiarch, '_', '-');
  return multiarch;
}

}  // namespace t4p::toolchain
