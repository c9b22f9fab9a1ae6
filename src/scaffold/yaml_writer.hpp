#pragma once

#include "t4p/config/node.hpp"

namespace t4p::scaffold {

// data/new/starters.yaml
const config::Node& get_starter_tables();

// YAML that t4p parses back to exactly `text` or `texts`.
std::string format_scalar(const std::string& text);
std::string format_flow_list(const Strings& texts);

}  // namespace t4p::scaffold
