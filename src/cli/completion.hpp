#pragma once

#include <CLI/CLI.hpp>

#include "t4p/util/strings.hpp"

namespace t4p::cli {

// Those that --help shows.
std::vector<const CLI::App*> list_commands(const CLI::App& parent);
std::vector<const CLI::Option*> list_options(const CLI::App& command);

// What the last of the words after `t4p` may become, each with its description. Nothing where a file is due.
StringMap list_completions(const CLI::App& app, const Strings& words);

}  // namespace t4p::cli
