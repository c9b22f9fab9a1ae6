#pragma once

#include <string>

namespace t4p::python {

bool is_version(const std::string& text);

// Whether `version` satisfies one PEP 440 clause, such as ">=" "1.2" or "==" "1.*". An invalid `version`
// satisfies only "===". Throws bad_input for a malformed clause.
bool satisfies_clause(const std::string& version, const std::string& relation, const std::string& bound);

}  // namespace t4p::python
