#include "manual.hpp"

#include <fmt/core.h>

#include "completion.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::cli {
namespace {

std::string escape_roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char character : text)
    escaped += character == '-' ? "\\-" : character == '\\' ? "\\e" : std::string(1, character);
  return escaped;
}

std::string describe_commands(const CLI::App& parent, const std::string& prefix) {
  std::string text;
  for (const auto* command : list_commands(parent)) {
    const std::string name = prefix + " " + command->get_name();
    text += fmt::format(".SS {}\n{}.\n", escape_roff(name), escape_roff(command->get_description()));
    for (const auto* option : list_options(*command)) {
      if (option != command->get_help_ptr())
        text += fmt::format(".TP\n.B {}\n{}\n", escape_roff(option->get_name(false, true)),
                            escape_roff(option->get_description()));
    }
    if (!command->get_footer().empty()) text += ".PP\n.nf\n" + escape_roff(command->get_footer()) + "\n.fi\n";
    text += describe_commands(*command, name);
  }
  return text;
}

}  // namespace

std::string render_man_page(const CLI::App& app) {
  return fmt::format(
      ".TH T4P 1 \"\" \"t4p {}\"\n.SH NAME\nt4p \\- {}\n.SH SYNOPSIS\n.B t4p\nCOMMAND [OPTIONS]\n.SH "
      "COMMANDS\n{}{}",
      T4P_VERSION, app.get_description(), describe_commands(app, "t4p"),
      read_file(get_share_directory() / "data/manual-end.roff"));
}

}  // namespace t4p::cli
