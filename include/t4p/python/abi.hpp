#pragma once

#include <cstdlib>

#include "t4p/util/target.hpp"

namespace t4p::python {

inline int get_minor_version(const Target& target) {
  return std::atoi(target.python.substr(target.python.find('.') + 1).c_str());
}

// "313", or "37m" for the versions with the pymalloc ABI flag.
inline std::string get_abi_version(const Target& target) {
  const int minor = get_minor_version(target);
  return "3" + std::to_string(minor) + (minor < 8 ? "m" : "");
}

}  // namespace t4p::python
