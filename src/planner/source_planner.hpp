#pragma once

#include "system_planner.hpp"

namespace t4p::planner {

// Adds one step for each of the recipe's sources, so that each has a pin of its own.
std::vector<steps::SourceLayer> add_sources(SystemPlanner& system, const config::Recipe& recipe);

}  // namespace t4p::planner
