// The interpreter of the scripts at a compiler's or a native tool's path. Each line is one rule:
//
//   program PATH            the program to run
//   target-program PATH     the target's program, which runs for `--version` and similar queries
//   compiler                `target-program` also runs for each command that has no input file
//   env NAME=VALUE          a default for the environment
//   env-from NAME OTHER V   a default for NAME: the value of OTHER, or else V
//   keep-name               the program gets the script's path as argv[0], from which clang derives its mode
//   first ARG               precedes the caller's arguments, which can override it
//   cpu ARG                 the same, unless the caller passes -march or -mcpu
//   native-tool-first ARG   like `first`, but not for `target-program`
//   native-tool-cpu ARG     like `cpu`, but not for `target-program`
//   native-tool-optimizing ARG  the same, for an optimizing command that does not mention _FORTIFY_SOURCE
//   link ARG                like `first`, but only for a command that may link
//   native ARG              replaces -march=native and -mcpu=native
//   include DIRECTORY       a system include directory; include++ for one of the C++ library
//   drop-include DIRECTORY  a directory that the driver passes too early
//   slot PATH               the program runs only while it holds the lock on one of these files
//   strips TOOL             the program is `strip` or `objcopy`; see keep_symbols.hpp
//   rustc                   the program is rustc; rust_arguments.hpp describes the `rust-*` rules
//   cache DIRECTORY         enables the compiler cache. T4P_COMPILER_CACHE overrides it; "" disables it
//
// cache::CacheSettings describes `records`, `compiler-identity`, `shared-cache-port` and `distcc`.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "cache/cached_compile.hpp"
#include "execute.hpp"
#include "keep_symbols.hpp"
#include "rust_arguments.hpp"
#include "t4p/toolchain/cache_protocol.hpp"

namespace {

using std::ranges::contains;
using t4p::cache::Arguments;
using Rules = std::map<std::string, Arguments>;

// Set for the descendants of a compiler, which neither wait for a second slot nor use the cache.
constexpr const char* slot_variable = "T4P_HAS_SLOT";

Rules read_rules(const char* script) {
  Rules rules;
  for (const auto& line : read_records(script, '\n')) {
    const size_t space = line.find(' ');
    rules[line.substr(0, space)].push_back(space == std::string::npos ? "" : line.substr(space + 1));
  }
  return rules;
}

std::string get_value(const Rules& rules, const char* name) {
  const auto rule = rules.find(name);
  return rule == rules.end() || rule->second.empty() ? "" : rule->second.front();
}

bool is_query(const Arguments& arguments, bool is_compiler) {
  if (contains(arguments, "--version") && !contains(arguments, "-Xlinker")) return true;
  if (!is_compiler) return arguments == Arguments{"-v"};
  const auto is_query_option = [](const std::string& argument) {
    return argument.starts_with("-print-") || argument.starts_with("--print-") ||
           argument.starts_with("--help") || argument == "-dumpmachine" || argument == "-dumpspecs" ||
           argument == "-###";
  };
  return arguments.empty() || arguments == Arguments{"-v"} || std::ranges::any_of(arguments, is_query_option);
}

Arguments filter_arguments(const Arguments& arguments, Rules& rules) {
  Arguments filtered;
  for (const auto& argument : arguments) {
    if (rules.contains("native") && (argument == "-march=native" || argument == "-mcpu=native")) {
      filtered.append_range(rules["native"]);
    } else if (!filtered.empty() && filtered.back() == "-isystem" &&
               contains(rules["drop-include"], argument)) {
      filtered.pop_back();
    } else if (argument != "-mtune=native") {
      filtered.push_back(argument);
    }
  }
  if (getenv("T4P_KEEP_SYMBOLS") != nullptr) {
    if (rules.contains("compiler")) keep_symbols_in_link(filtered);
    if (rules.contains("strips")) keep_symbols_in_strip(filtered, rules["strips"].front());
  }
  return filtered;
}

// A response file stays one, unless it has an argument that has to change.
Arguments filter_with_response_files(const Arguments& arguments, Rules& rules) {
  if (!rules.contains("compiler")) return filter_arguments(arguments, rules);
  Arguments expanded;
  for (const auto& argument : arguments) {
    Arguments content = t4p::cache::expand_response_files({argument});
    if (content.size() > 1) std::erase_if(content, [](const auto& word) { return word.starts_with('@'); });
    expanded.append_range(filter_arguments(content, rules) != content ? content : Arguments{argument});
  }
  return filter_arguments(expanded, rules);
}

bool needs_default_fortification(const Arguments& arguments) {
  const auto level =
      std::ranges::find_last_if(arguments, [](const auto& word) { return word.starts_with("-O"); });
  return !level.empty() && level.front() != "-O0" &&
         std::ranges::none_of(arguments, [](const auto& word) { return word.contains("_FORTIFY_SOURCE"); });
}

// `arguments` are the caller's with response files expanded.
Arguments add_default_arguments(const Arguments& caller_arguments, const Arguments& arguments, Rules& rules,
                                bool is_native_tool) {
  const bool selects_cpu = std::ranges::any_of(arguments, [](const auto& argument) {
    return argument.starts_with("-march=") || argument.starts_with("-mcpu=");
  });
  Arguments result;
  if (is_native_tool) result.append_range(rules["native-tool-first"]);
  if (is_native_tool && !selects_cpu) result.append_range(rules["native-tool-cpu"]);
  if (is_native_tool && needs_default_fortification(arguments))
    result.append_range(rules["native-tool-optimizing"]);
  result.append_range(rules["first"]);
  if (!contains(arguments, "-c") && !contains(arguments, "-E") && !contains(arguments, "-S"))
    result.append_range(rules["link"]);
  if (!selects_cpu) result.append_range(rules["cpu"]);
  result.append_range(caller_arguments);
  // Steps that build wheels set this: their files are stripped anyway, and -g costs a fifth of the time.
  const auto enables_debug_info = [](const auto& argument) {
    return argument.starts_with("-g") && argument != "-g0";
  };
  if (rules.contains("compiler") && getenv("T4P_NO_DEBUG_INFO") != nullptr &&
      std::ranges::any_of(arguments, enables_debug_info)) {
    result.emplace_back("-g0");
  }
  if (!contains(arguments, "-nostdinc")) {
    if (!contains(arguments, "-nostdinc++")) {
      for (const auto& directory : rules["include++"]) result.insert(result.end(), {"-isystem", directory});
    }
    for (const auto& directory : rules["include"]) result.insert(result.end(), {"-isystem", directory});
  }
  return result;
}

// The locked descriptor stays open in the compiler.
void acquire_job_slot(const Arguments& slots) {
  constexpr int poll_interval_us = 5000;
  if (slots.empty() || getenv(slot_variable) != nullptr) return;
  setenv(slot_variable, "1", 1);
  for (;; usleep(poll_interval_us)) {
    for (const auto& slot : slots) {
      const int file = open(slot.c_str(), O_RDONLY | O_CREAT, 0644);
      if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0) return;
      close(file);
    }
  }
}

t4p::cache::CacheSettings get_cache_settings(const Rules& rules) {
  if (!rules.contains("cache") || getenv(slot_variable) != nullptr) return {};
  const char* directory = getenv("T4P_COMPILER_CACHE");
  return {.directory = directory != nullptr ? directory : get_value(rules, "cache"),
          .records_directory = get_value(rules, "records"),
          .compiler_identity = get_value(rules, "compiler-identity"),
          .shared_cache_port = std::atoi(get_value(rules, "shared-cache-port").c_str()),
          .distcc = get_value(rules, "distcc")};
}

void set_default_environment(Rules& rules) {
  for (const auto& assignment : rules["env"]) {
    const size_t separator = assignment.find('=');
    setenv(assignment.substr(0, separator).c_str(), assignment.c_str() + separator + 1, 0);
  }
  for (const auto& rule : rules["env-from"]) {
    const auto words = rule | std::views::split(' ') | std::ranges::to<Arguments>();
    const char* value = getenv(words.at(1).c_str());
    setenv(words.at(0).c_str(), value != nullptr ? value : words.at(2).c_str(), 0);
  }
}

int propagate_wait_status(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace

int main(int argc, char** argv) {
  Rules rules = argc > 1 ? read_rules(argv[1]) : Rules{};
  t4p::cache::CompileCommand command{.program = get_value(rules, "program")};
  if (command.program.empty()) {
    std::fputs("t4p: launch requires a script with a `program` rule\n", stderr);
    return 126;
  }
  const Arguments caller_arguments(argv + 2, argv + argc);
  const std::string target_program = get_value(rules, "target-program");
  const bool runs_query = !target_program.empty() && is_query(caller_arguments, rules.contains("compiler"));
  if (runs_query) command.program = target_program;

  set_default_environment(rules);

  // The target's program keeps its argv[0], from which compilers derive their mode.
  const bool is_native_tool = command.program != target_program;
  Arguments arguments = filter_with_response_files(caller_arguments, rules);
  if (rules.contains("rust-target"))
    add_rust_cross_arguments(arguments,
                             {get_value(rules, "rust-target"), get_value(rules, "rust-target-sysroot"),
                              get_value(rules, "rust-host-linker"), get_value(rules, "rust-native-cpu")});
  const Arguments expanded_arguments = t4p::cache::expand_response_files(arguments);
  command.is_rustc = rules.contains("rustc");
  command.argv = {is_native_tool && !rules.contains("keep-name") ? command.program : argv[1]};
  command.argv.append_range(add_default_arguments(arguments, expanded_arguments, rules, is_native_tool));

  const auto acquire_slot = [&] { acquire_job_slot(rules["slot"]); };
  if (const auto settings = get_cache_settings(rules); !runs_query && !settings.directory.empty()) {
    for (const Arguments& source : {rules["first"], rules["cpu"]})
      command.user_arguments.append_range(t4p::cache::expand_response_files(source));
    command.user_arguments.append_range(expanded_arguments);
    if (is_cacheable(command))
      return propagate_wait_status(run_cached_compile(command, settings, acquire_slot));
    if (is_compile(command)) count_event(settings, t4p::toolchain::cache_miss_event);
  }
  acquire_slot();
  exec_program(command.program, command.argv);
}
