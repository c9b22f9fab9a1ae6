#include "t4p/python/version.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <regex>

#include "t4p/python/requirement.hpp"
#include "t4p/util/error.hpp"

namespace t4p::python {
namespace {

using Numbers = std::vector<int64_t>;

struct Version {
  Numbers release;  // The epoch comes first.
  std::optional<std::pair<char, int64_t>> pre;
  std::optional<int64_t> post, dev;
  std::string local;

  Numbers get_base_release() const {
    Numbers numbers = release;
    while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
    return numbers;
  }
  // 1.0.dev1 < 1.0a1 < 1.0 < 1.0.post1.dev1 < 1.0.post1
  auto get_sort_key() const {
    const std::pair<char, int64_t> no_pre{dev && !post ? '\0' : 'z', 0};
    return std::tuple(get_base_release(), pre.value_or(no_pre), post.value_or(-1), dev.value_or(INT64_MAX));
  }
  bool starts_with(const Numbers& prefix) const {
    Numbers numbers = release;
    numbers.resize(prefix.size());
    return numbers == prefix;
  }
};

std::optional<Version> parse_version(std::string text) {
  constexpr size_t max_length = 200;
  static const std::regex form(R"(v?(?:(\d+)!)?(\d+(?:\.\d+)*))"
                               R"((?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?)"
                               R"((?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?)"
                               R"((?:[-_.]?(dev)[-_.]?(\d*))?)"
                               R"((?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?)");
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  std::smatch parts;
  if (text.size() > max_length || !std::regex_match(text, parts, form)) return std::nullopt;
  const auto number = [](const std::string& digits) -> int64_t {
    return std::strtoll(digits.c_str(), nullptr, 10);
  };
  Version version{.release = {number(parts[1])}, .local = parts[10]};
  for (const auto& digits : split(parts.str(2), '.')) version.release.push_back(number(digits));
  if (parts[3].matched) version.pre = {std::min(parts.str(3).front(), 'c'), number(parts[4])};
  if (parts[5].matched || parts[6].matched) version.post = number(parts.str(5) + parts.str(7));
  if (parts[8].matched) version.dev = number(parts[9]);
  std::ranges::replace_if(version.local, [](char c) { return c == '-' || c == '_'; }, '.');
  return version;
}

bool compare_versions(const Version& actual, const std::string& relation, const Version& expected,
                      bool wildcard) {
  const auto order = actual.get_sort_key() <=> expected.get_sort_key();
  const bool same_base = actual.get_base_release() == expected.get_base_release();
  if (relation == "==" || relation == "!=") {
    const bool equal = wildcard
                           ? actual.starts_with(expected.release)
                           : std::is_eq(order) && (expected.local.empty() || expected.local == actual.local);
    return equal == (relation == "==");
  }
  if (relation == "<=") return std::is_lteq(order);
  if (relation == ">=") return std::is_gteq(order);
  // "<2" excludes 2.0rc1, and ">2" excludes 2.post1.
  if (relation == "<")
    return std::is_lt(order) && !(same_base && (actual.pre || actual.dev) && !expected.pre && !expected.dev);
  if (relation == ">") return std::is_gt(order) && !(same_base && actual.post && !expected.post);
  return std::is_gteq(order) && actual.starts_with({expected.release.begin(), expected.release.end() - 1});
}

}  // namespace

bool is_version(const std::string& text) {
  return parse_version(text).has_value();
}

bool is_less_preferred(const std::string& version, const std::string& other) {
  const auto rank = [](const std::string& text) {
    const Version parsed = parse_version(text).value_or(Version{.dev = 0});
    return std::pair(!parsed.pre && !parsed.dev, parsed.get_sort_key());
  };
  return rank(version) < rank(other);
}

bool satisfies_clause(const std::string& version, const std::string& relation, const std::string& bound) {
  if (relation == "===") return version == bound;
  const bool wildcard = bound.ends_with(".*");
  const auto expected = parse_version(wildcard ? bound.substr(0, bound.size() - 2) : bound);
  if (!expected || !contains(Strings{"==", "!=", "<=", ">=", "<", ">", "~="}, relation)) {
    throw Error(ExitCode::bad_input, "'" + relation + bound + "' is not a version specifier");
  }
  const auto actual = parse_version(version);
  return actual && compare_versions(*actual, relation, *expected, wildcard);
}

}  // namespace t4p::python
