#pragma once

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::python {

inline constexpr auto default_index_url = "https://pypi.org/simple";

// As in PEP 503: "Typing_Extensions" becomes "typing-extensions".
std::string normalize_name(std::string_view name);

// The values of the environment markers on `target`.
StringMap get_marker_variables(const Target& target);

// One Requires-Dist line (PEP 508).
struct Requirement {
  std::string name;       // Normalized.
  std::string specifier;  // ">=1.21,<2"; empty if any version is allowed.
  std::string marker;     // Empty if it always applies.

  // Whether the marker is true on `target`, with no extras.
  bool applies_to(const Target& target) const;
  // PEP 440 matching. Pre-releases match, as they do for installed packages.
  bool is_satisfied_by(const std::string& version) const;
  bool is_exact() const { return specifier.starts_with("==") && !contains(specifier, "*"); }
};

// pip's preference: a final release over any pre-release, then the higher version.
bool is_less_preferred(const std::string& version, const std::string& other);

// This and the methods above throw bad_input for a malformed requirement.
Requirement parse_requirement(const std::string& line);

}  // namespace t4p::python
