#pragma once

// With T4P_KEEP_SYMBOLS, a request to strip a file removes only its debug information. The audit needs the
// symbol table, and t4p strips the wheel afterwards.

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

inline bool removes_symbols(std::string_view option) {
  return option == "-s" || option == "--strip-all" || option == "-strip-all" ||
         option == "--strip-unneeded" || option == "-x" || option == "--discard-all";
}

inline void keep_symbols_in_link(std::vector<std::string>& arguments) {
  std::string_view previous;
  for (auto& argument : arguments) {
    if (previous == "-Xlinker" && removes_symbols(argument)) {
      argument = "-S";
    } else if (argument == "-s" && !previous.starts_with("-X")) {
      argument = "-Wl,-S";
    } else if (argument.starts_with("-Wl,")) {
      std::string rewritten;
      for (const auto part : std::views::split(argument, ','))
        rewritten.append(removes_symbols(std::string_view(part)) ? "-S" : std::string_view(part))
            .push_back(',');
      rewritten.pop_back();
      argument = rewritten;
    }
    previous = argument;
  }
}

// `tool` is "strip" or "objcopy". The latter strips only if an option says so, and its -S is --strip-all.
inline void keep_symbols_in_strip(std::vector<std::string>& arguments, const std::string& tool) {
  const auto count =
      std::erase_if(arguments, [](const auto& word) { return removes_symbols(word) || word == "-S"; });
  if (count > 0 || tool == "strip")
    arguments.insert(arguments.begin(), {"--strip-debug", "--keep-file-symbols"});
}
