#include "t4p/util/strings.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace t4p {
namespace {

size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (std::tolower(character) == std::tolower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::optional<uint64_t> parse_amount(const std::string& text, const std::map<std::string, double>& units) {
  constexpr double max_value = 1e18;
  double count = -1;
  const char* end = text.data() + text.size();
  const auto unit = units.find({std::from_chars(text.data(), end, count, std::chars_format::fixed).ptr, end});
  if (unit == units.end() || !(count >= 0 && count * unit->second < max_value)) return std::nullopt;
  return static_cast<uint64_t>(count * unit->second);
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const auto& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string trim(std::string_view text) {
  constexpr auto blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

bool contains(std::string_view text, std::string_view piece) {
  return text.contains(piece);
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::contains(list, item);
}

void append(Strings& list, const Strings& more) {
  list.append_range(more);
}

Strings sorted_unique(Strings list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return list;
}

std::string get_environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

bool matches_any(const Strings& patterns, const std::string& text) {
  return std::ranges::any_of(
      patterns, [&](const auto& pattern) { return fnmatch(pattern.c_str(), text.c_str(), 0) == 0; });
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("_-+=.,/:@%", std::string(1, static_cast<char>(c)));
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string html_escape(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    const bool special = contains("&<>\"'", std::string(1, character));
    escaped += special ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return escaped;
}

std::string suggest(std::string_view typed, const Strings& choices) {
  constexpr size_t max_listed = 24;
  constexpr size_t max_compared_size = 200;
  if (choices.empty()) return {};
  typed = typed.substr(0, max_compared_size);
  const auto distance = [&](const std::string& choice) { return compute_edit_distance(typed, choice); };
  const auto& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, typed.size() / 3) || choices.size() > max_listed) {
    return "did you mean '" + nearest + "'?";
  }
  return "the choices are: " + join(choices, ", ");
}

std::string format_size(uint64_t bytes) {
  constexpr double step = 1024;
  auto amount = static_cast<double>(bytes) / step;
  std::string_view units = "KMGT";
  while (amount >= step && units.size() > 1) {
    amount /= step;
    units.remove_prefix(1);
  }
  return fmt::format("{:.{}f} {}iB", amount, amount < 100 && units[0] != 'K' ? 1 : 0, units[0]);
}

std::optional<uint64_t> parse_size(const std::string& text) {
  std::map<std::string, double> units;
  double bytes = 1;
  for (const std::string unit : {"K", "M", "G", "T"})
    units[unit] = units[unit + "B"] = units[unit + "iB"] = bytes *= 1024;
  return parse_amount(text, units);
}

std::optional<std::chrono::seconds> parse_duration(const std::string& text) {
  const auto seconds = parse_amount(text, {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}});
  constexpr uint64_t century = 100ULL * 365 * 86400;
  return seconds && *seconds < century ? std::optional(std::chrono::seconds(*seconds)) : std::nullopt;
}

}  // namespace t4p
