#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace t4p {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;
using Environment = StringMap;
using PackageVersions = StringMap;

// Drops empty pieces.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string trim(std::string_view text);
bool contains(std::string_view text, std::string_view piece);
bool contains(const Strings& list, std::string_view item);
void append(Strings& list, const Strings& more);
Strings sorted_unique(Strings list);

// Empty if it is not set.
std::string get_environment_variable(const std::string& name);

// Shell wildcards; `*` also matches a slash.
bool matches_any(const Strings& patterns, const std::string& text);

// Quotes `word` for a POSIX shell, unless it needs no quotes.
std::string shell_quote(std::string_view word);

std::string html_escape(std::string_view text);

// "did you mean 'x'?" for a near miss, or else the choices.
std::string suggest(std::string_view typed, const Strings& choices);

// "1.5 GiB"
std::string format_size(uint64_t bytes);
// From "512M" or "1.5G" in powers of 1024, and from "90s", "30m", "12h" or "7d". nullopt for other text.
std::optional<uint64_t> parse_size(const std::string& text);
std::optional<std::chrono::seconds> parse_duration(const std::string& text);

}  // namespace t4p
