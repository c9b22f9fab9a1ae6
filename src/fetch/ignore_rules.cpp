#include "ignore_rules.hpp"

#include <fnmatch.h>

#include <ranges>
#include <span>

namespace t4p::fetch {
namespace {

using Components = std::span<const std::string>;

bool match_components(Components pattern, Components path, int flags) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern.front() == "**") {
    return pattern.size() == 1 || match_components(pattern.subspan(1), path, flags) ||
           match_components(pattern, path.subspan(1), flags);
  }
  return fnmatch(pattern.front().c_str(), path.front().c_str(), flags) == 0 &&
         match_components(pattern.subspan(1), path.subspan(1), flags);
}

}  // namespace

IgnoreRules::IgnoreRules(std::string_view text, bool ignore_case)
    : fnmatch_flags_(ignore_case ? FNM_CASEFOLD : 0) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  for (auto& line : split(text, '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.pop_back();
    if (line.starts_with('#')) continue;
    Rule rule{.is_negated = line.starts_with('!'), .is_directory_only = line.ends_with('/')};
    if (rule.is_negated) line.erase(0, 1);
    if (rule.is_directory_only) line.pop_back();
    if (line.empty()) continue;
    rule.components = split(line.contains('/') ? line : "**/" + line, '/');
    rules_.push_back(std::move(rule));
  }
}

std::optional<bool> IgnoreRules::match(const std::string& path, bool is_directory) const {
  const Strings components = split(path, '/');
  for (const auto& rule : rules_ | std::views::reverse) {
    if ((is_directory || !rule.is_directory_only) &&
        match_components(rule.components, components, fnmatch_flags_))
      return !rule.is_negated;
  }
  return std::nullopt;
}

}  // namespace t4p::fetch
