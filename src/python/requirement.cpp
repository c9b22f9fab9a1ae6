#include "t4p/python/requirement.hpp"

#include <algorithm>

#include "t4p/python/version.hpp"

namespace t4p::python {
namespace {

constexpr auto relation_characters = "<>=!~";
constexpr auto name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

// Evaluates a marker as it parses it, by recursive descent.
class Marker {
 public:
  Marker(const std::string& text, StringMap variables)
      : text_(text), rest_(text), variables_(std::move(variables)) {}

  bool evaluate() {
    const bool result = parse_or(0);
    if (!trim(rest_).empty()) throw_syntax_error();
    return result;
  }

 private:
  [[noreturn]] void throw_syntax_error() const {
    throw Error(ExitCode::bad_input, "invalid environment marker: " + text_);
  }

  bool accept(std::string_view token) {
    consume(" \t");
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string consume(const char* characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return std::string(run);
  }

  bool parse_or(int depth) {
    bool result = parse_and(depth);
    while (accept("or")) result = parse_and(depth) || result;
    return result;
  }

  bool parse_and(int depth) {
    bool result = parse_term(depth);
    while (accept("and")) result = parse_term(depth) && result;
    return result;
  }

  bool parse_term(int depth) {
    constexpr int max_depth = 50;
    if (!accept("(")) return parse_comparison();
    if (depth == max_depth) throw_syntax_error();
    const bool result = parse_or(depth + 1);
    if (!accept(")")) throw_syntax_error();
    return result;
  }

  bool parse_comparison() {
    const std::string left = parse_value();
    const bool negated = accept("not");
    if (accept("in")) return contains(parse_value(), left) != negated;
    const std::string relation = consume(relation_characters);
    const std::string right = parse_value();
    if (negated || relation.empty()) throw_syntax_error();
    if (is_version(left) && (is_version(right) || right.ends_with(".*"))) {
      return satisfies_clause(left, relation, right);
    }
    if (left == right) return relation.ends_with('=') && relation != "!=";
    return relation == "!=" || relation.starts_with(left < right ? '<' : '>');
  }

  std::string parse_value() {
    for (const char* quote : {"'", "\""}) {
      if (!accept(quote)) continue;
      std::string text(rest_.substr(0, rest_.find(quote)));
      rest_.remove_prefix(text.size());
      if (!accept(quote)) throw_syntax_error();
      return text;
    }
    std::string name = consume(name_characters);
    std::ranges::replace(name, '.', '_');  // As in "sys.platform", the older spelling.
    const auto variable = variables_.find(name);
    if (variable == variables_.end()) throw_syntax_error();
    return variable->second;
  }

  const std::string& text_;
  std::string_view rest_;
  StringMap variables_;
};

}  // namespace

StringMap get_marker_variables(const Target& target) {
  // A profile does not know its Python's patch level.
  const std::string full_version = target.python + ".0";
  return {{"python_version", target.python},
          {"python_full_version", full_version},
          {"implementation_version", full_version},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"platform_machine", target.arch.name},
          {"platform_system", "Linux"},
          {"platform_release", ""},
          {"platform_version", ""},
          {"sys_platform", "linux"},
          {"os_name", "posix"},
          {"extra", ""}};
}

std::string normalize_name(std::string_view name) {
  std::string normal;
  for (const unsigned char c : name) {
    if (c != '-' && c != '_' && c != '.') {
      normal += static_cast<char>(std::tolower(c));
    } else if (!normal.ends_with('-')) {
      normal += '-';
    }
  }
  return normal;
}

Requirement parse_requirement(const std::string& line) {
  const size_t semicolon = line.find(';');
  const std::string head = trim(line.substr(0, semicolon));
  const std::string name = head.substr(0, head.find_first_not_of(name_characters));
  std::string specifier = trim(head.substr(name.size()));
  if (specifier.starts_with('[')) specifier = trim(specifier.substr(specifier.find(']') + 1));
  if (specifier.starts_with('@')) specifier.clear();  // A URL has no version constraint.
  std::erase_if(specifier, [](char c) { return c == ' ' || c == '\t' || c == '(' || c == ')'; });
  if (name.empty() || (!specifier.empty() && specifier.find_first_of(relation_characters) != 0)) {
    throw Error(ExitCode::bad_input, "invalid requirement: " + line);
  }
  return {normalize_name(name), specifier,
          semicolon == std::string::npos ? "" : trim(line.substr(semicolon + 1))};
}

bool Requirement::applies_to(const Target& target) const {
  return marker.empty() || Marker(marker, get_marker_variables(target)).evaluate();
}

bool Requirement::is_satisfied_by(const std::string& version) const {
  return std::ranges::all_of(split(specifier, ','), [&](const std::string& clause) {
    const std::string relation = clause.substr(0, clause.find_first_not_of(relation_characters));
    return satisfies_clause(version, relation, clause.substr(relation.size()));
  });
}

}  // namespace t4p::python
