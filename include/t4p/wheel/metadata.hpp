#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::wheel {

struct Metadata {
  std::string name;  // Normalized as in PEP 503.
  std::string version;
  std::string text;  // All of METADATA.
  std::string requires_python;
  Strings requires_dist;
};

// Throws bad_input for an invalid wheel. Does not unpack it.
Metadata read_metadata(const fs::path& wheel);

}  // namespace t4p::wheel
