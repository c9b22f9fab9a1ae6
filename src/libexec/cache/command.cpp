#include "command.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <utility>

#include "encoding.hpp"
#include "io.hpp"

namespace t4p::cache {
namespace {

using Patterns = std::initializer_list<const char*>;

bool matches_pattern(const char* text, Patterns patterns) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, text, 0) == 0; });
}

bool has_argument(const Arguments& arguments, Patterns patterns) {
  return std::ranges::any_of(
      arguments, [&](const auto& argument) { return matches_pattern(argument.c_str(), patterns); });
}

void append_expanded(Arguments& expanded, const std::string& argument, int& remaining_file_count) {
  expanded.push_back(argument);
  if (!argument.starts_with('@') || remaining_file_count-- <= 0) return;
  // GCC's syntax: quotes group, and a backslash escapes the next character.
  std::optional<std::string> token;
  char quote = 0;
  bool is_escaped = false;
  for (const char character : read_regular_file(argument.substr(1)).value_or("") + "\n") {
    if (!is_escaped && quote == 0 && std::string_view(" \t\r\n\f\v").contains(character)) {
      if (token) append_expanded(expanded, *std::exchange(token, {}), remaining_file_count);
      continue;
    }
    if (!token) token.emplace();
    const bool is_literal = std::exchange(is_escaped, false);
    if (!is_literal && character == '\\') {
      is_escaped = true;
    } else if (!is_literal && (quote == 0 ? character == '"' || character == '\'' : character == quote)) {
      quote = quote == 0 ? character : '\0';
    } else {
      *token += character;
    }
  }
}

bool is_elf_file(const std::string& path) {
  std::array<char, SELFMAG> magic{};
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return read(file.get(), magic.data(), magic.size()) > 0 && std::string_view(magic) == ELFMAG;
}

// Plugins, specs files and substituted programs can read any variable.
// So can Rust code, with env!.
bool may_read_any_variable(const CompileCommand& command) {
  return command.is_rustc ||
         has_argument(command.user_arguments, {"*-plugin*", "-fplugin*", "-load", "-specs*", "--specs*",
                                               "-B*", "--prefix*", "--config*"}) ||
         std::ranges::any_of(Patterns{"COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_PRELOAD", "LD_AUDIT"},
                             [](const char* name) { return getenv(name) != nullptr; });
}

// Those that GCC, Clang, binutils, glibc or qemu read.
bool is_compiler_variable(const char* assignment) {
  return matches_pattern(assignment, {"PATH=*",
                                      "CPATH=*",
                                      "PWD=*",
                                      "TZ=*",
                                      "TERM=*",
                                      "COLUMNS=*",
                                      "LANG*",
                                      "LC_*",
                                      "LD_*",
                                      "LOCPATH=*",
                                      "NLSPATH=*",
                                      "GCONV_PATH=*",
                                      "GCC_*",
                                      "COLLECT_*",
                                      "GFORTRAN_*",
                                      "CLANG_*",
                                      "CCC_*",
                                      "LLVM_*",
                                      "HIP*",
                                      "ROCM_*",
                                      "CUDA_*",
                                      "QEMU_*",
                                      "AS_*",
                                      "GNUTARGET=*",
                                      "POSIXLY_CORRECT=*",
                                      "SOURCE_DATE_EPOCH=*",
                                      "DEPENDENCIES_OUTPUT=*",
                                      "SUNPRO_DEPENDENCIES=*",
                                      "LIBRARY_PATH=*",
                                      "C_INCLUDE_PATH=*",
                                      "CPLUS_INCLUDE_PATH=*",
                                      "OBJC*_INCLUDE_PATH=*"});
}

}  // namespace

Arguments expand_response_files(const Arguments& arguments) {
  // GCC's limit, which ends a file that includes itself.
  int remaining_file_count = 2000;
  Arguments expanded;
  for (const auto& argument : arguments) append_expanded(expanded, argument, remaining_file_count);
  return expanded;
}

bool is_compile(const CompileCommand& command) {
  if (!command.is_rustc) return std::ranges::contains(command.user_arguments, "-c");
  return has_argument(command.user_arguments, {"--out-dir*", "-o"}) &&
         !has_argument(command.user_arguments, {"--print*"});
}

Arguments list_ignored_paths(const CompileCommand& command) {
  constexpr std::string_view prefix = "dependency=";
  if (!command.is_rustc) return {};
  Arguments paths;
  for (const auto& argument : command.user_arguments) {
    if (argument.starts_with(prefix)) paths.push_back(argument.substr(prefix.size()));
  }
  const char* flags = getenv("CARGO_MAKEFLAGS");
  int reader = 0;
  int writer = 0;
  if (flags != nullptr && std::sscanf(flags, "-j --jobserver-fds=%d,%d", &reader, &writer) == 2) {
    for (const int descriptor : {reader, writer}) paths.push_back("/dev/fd/" + std::to_string(descriptor));
  }
  return paths;
}

bool is_cacheable(const CompileCommand& command) {
  // The recorder recognizes time zone files by their default location.
  const char* time_zone = getenv("TZ");
  if (getenv("TZDIR") != nullptr || (time_zone != nullptr && matches_pattern(time_zone, {"/*", ":/*", ":"})))
    return false;
  // A script or a wrapper can depend on more than files, and "native" depends on CPUID.
  return is_compile(command) &&
         !has_argument(command.user_arguments, {"-wrapper", "-m*=native*", "*target-cpu=native"}) &&
         is_elf_file(command.program);
}

std::string compute_command_key(const CompileCommand& command, const std::string& compiler_identity) {
  std::array<char, PATH_MAX> working_directory{};
  std::ignore = getcwd(working_directory.data(), working_directory.size());
  const mode_t file_mode_mask = umask(0);
  umask(file_mode_mask);

  std::string buffer;
  for (const auto& field : Arguments{"t4p compiler cache 1", compiler_identity, working_directory.data(),
                                     std::to_string(file_mode_mask), command.program}) {
    append_field(buffer, field);
  }
  append_bytes(buffer, command.argv.size());
  for (const auto& argument : command.argv) append_field(buffer, argument);
  const bool includes_all_variables = may_read_any_variable(command);
  std::vector<std::string_view> assignments;
  for (char** assignment = environ; *assignment != nullptr; ++assignment) {
    if (matches_pattern(*assignment, {"CARGO_MAKEFLAGS=*", "CARGO_BUILD_JOBS=*", "T4P_JOBS=*", "MAX_JOBS=*",
                                      "CMAKE_BUILD_PARALLEL_LEVEL=*"}))
      continue;
    if (includes_all_variables || is_compiler_variable(*assignment)) assignments.emplace_back(*assignment);
  }
  std::ranges::sort(assignments);
  for (const auto assignment : assignments) append_field(buffer, assignment);
  return format_hex(compute_digest(buffer));
}

Distribution classify_distribution(const CompileCommand& command) {
  const Arguments& arguments = command.user_arguments;
  // A worker fails on a missing .incbin or .include file, and distcc then compiles here. With these options
  // it would succeed without an input, or keep an output.
  if (may_read_any_variable(command) || has_argument(arguments, {"@*",
                                                                 "*-header",
                                                                 "*.gch",
                                                                 "-fpch-*",
                                                                 "-fprofile*",
                                                                 "-fauto-profile*",
                                                                 "-fbranch-probabilities",
                                                                 "*-coverage",
                                                                 "-fdump-*",
                                                                 "-fopt-info*",
                                                                 "-fstack-usage",
                                                                 "-fcallgraph-info*",
                                                                 "-fsave-optimization-record",
                                                                 "-frecord-gcc-switches",
                                                                 "-fdiagnostics-*file*",
                                                                 "-fdeps-*",
                                                                 "-fmodule*",
                                                                 "-gsplit-dwarf",
                                                                 "*-save-temps*",
                                                                 "-aux-info*",
                                                                 "-Xassembler"})) {
    return Distribution::local_only;
  }
  bool uses_precompiled_header = false;
  for (const auto& [option, header] : arguments | std::views::pairwise) {
    struct stat precompiled{};
    if (option != "-include" || stat((header + ".gch").c_str(), &precompiled) != 0) continue;
    // A worker gets the header's text instead, which must not be newer.
    struct stat text{};
    if (stat(header.c_str(), &text) != 0 ||
        std::tie(text.st_mtim.tv_sec, text.st_mtim.tv_nsec) >
            std::tie(precompiled.st_mtim.tv_sec, precompiled.st_mtim.tv_nsec))
      return Distribution::local_only;
    uses_precompiled_header = true;
  }
  if (uses_precompiled_header) return Distribution::without_precompiled_header;
  const auto debug_option = std::ranges::find_last_if(
      command.argv, [](const auto& argument) { return argument.starts_with("-g"); });
  return debug_option.empty() || debug_option.front() == "-g0" ? Distribution::exact
                                                               : Distribution::with_debug_information;
}

}  // namespace t4p::cache
