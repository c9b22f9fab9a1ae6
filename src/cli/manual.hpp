#pragma once

// What the command line's own definition says of it, in other forms.

#include <CLI/CLI.hpp>

namespace t4p::cli {

std::string render_man_page(const CLI::App& app);

}  // namespace t4p::cli
