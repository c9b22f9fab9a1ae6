// Substitution in code. Quoting a value into the text would need a perfect reading of the shell's grammar to
// be safe. A value that travels in the environment is never parsed, so a misreading can at worst split it.

#include <fmt/core.h>

#include "scope.hpp"
#include "shell_reader.hpp"

namespace t4p::config {

Script expand_shell_script(const Node& text, Scope& scope) {
  Script script;
  ShellReader reader;
  const auto write = [&](const std::string& code) {
    reader.read(code);
    script.text += code;
  };
  for (const auto& piece : split_references(text)) {
    write(piece.literal);
    if (piece.name.empty()) continue;
    const std::string value = scope.get_value(piece.name, text);
    if (reader.accepts_literal(value)) {
      write(value);
      continue;
    }
    if (const std::string context = reader.get_unsupported_context(); !context.empty()) {
      locate_reference(text, piece.name)
          .fail(fmt::format("the value of '{}' cannot stay text {}", piece.name, context),
                "only a plain word is allowed there; assign the value to a shell variable first");
    }
    const std::string variable = fmt::format("T4P_VALUE_{}", script.env.size() + 1);
    script.env[variable] = value;
    write(reader.format_reference(variable));
  }
  return script;
}

Script expand_python_script(const Node& text, Scope& scope) {
  for (const auto& piece : split_references(text)) {
    if (piece.name.empty()) continue;
    // Braces end the text of an f-string.
    if (scope.get_value(piece.name, text).find_first_of("'\"\\\r\n{}") != std::string::npos) {
      locate_reference(text, piece.name)
          .fail(
              fmt::format("the value of '{}' could end a Python string", piece.name),
              "it has a quote, a backslash, a brace or a line break; pass it as an argument in a 'run' test");
    }
  }
  return {.text = scope.expand(text)};
}

}  // namespace t4p::config
