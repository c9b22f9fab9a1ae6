#pragma once

// Keeps secrets out of messages, logs and published files. All functions are thread-safe.

#include "t4p/util/strings.hpp"

namespace t4p {

inline constexpr std::string_view redaction_mark = "***";
// Shorter values, such as "1" or "false", also occur by coincidence.
inline constexpr size_t min_distinctive_secret_size = 6;

// Whether the name of a variable or an option suggests a secret, in any letter case.
bool is_secret_name(std::string_view name);

// From now on, `redact` masks this value wherever it occurs.
void register_secret(const std::string& value);
// Registers `value` if `name` suggests a secret, and any password in it if it is a URL.
void register_if_secret(std::string_view name, const std::string& value);

// Masks registered secrets, the credentials and query of URLs, and the value in SECRET_NAME=VALUE.
std::string redact(std::string_view text);
// As above for each value; a value with a secret's name is masked whole.
StringMap redact(StringMap variables);

// Masks each of `values`. One of under 6 characters is masked only as a whole word.
std::string mask_values(std::string text, const Strings& values);

}  // namespace t4p
