#include "scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace t4p::config {
namespace {

constexpr size_t max_variable_depth = 64;
constexpr size_t max_substituted_bytes = size_t{8} << 20;
constexpr std::string_view variable_prefix = "vars.";

}  // namespace

std::vector<Piece> split_references(const Node& node) {
  std::vector<Piece> pieces(1);
  std::string_view rest = node.text;
  for (size_t start = 0; (start = rest.find("${{")) != std::string_view::npos;) {
    pieces.back().literal += rest.substr(0, start);
    rest.remove_prefix(start + 3);
    if (start > 0 && pieces.back().literal.ends_with('$')) {  // "$${{" stands for "${{".
      pieces.back().literal += "{{";
      continue;
    }
    const size_t end = rest.find("}}");
    if (end != std::string_view::npos) pieces.back().name = trim(rest.substr(0, end));
    if (pieces.back().name.empty()) {
      node.fail("'${{' needs a name and '}}'", "write ${{ name }}, or $${{ for the characters themselves");
    }
    rest.remove_prefix(end + 2);
    pieces.emplace_back();
  }
  pieces.back().literal += rest;
  return pieces;
}

Position locate_reference(const Node& node, const std::string& name) {
  if (!node.position.file) return node.position;
  // Folding and escapes keep a scalar's text from lining up with its file, so the file is searched.
  std::ifstream file(*node.position.file);
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (number < node.position.line) continue;
    size_t start = number == node.position.line ? node.position.column - 1 : 0;
    for (; (start = line.find("${{", start)) != std::string::npos; start += 3) {
      const auto rest = std::string_view(line).substr(start + 3);
      if (trim(rest.substr(0, rest.find("}}"))) == name) {
        return {node.position.file, number, static_cast<int>(start) + 1};
      }
    }
  }
  return node.position;
}

void Scope::define(const std::string& name, const std::string& literal) {
  entries_[name] = {.value = literal};
}

void Scope::define(const std::string& name, const Node& text) {
  define(name, [text](Scope& scope) { return scope.expand(text); });
}

void Scope::define(const std::string& name, ValueFunction compute) {
  entries_[name] = {.compute = std::move(compute)};
}

void Scope::declare(const Node& vars) {
  for (const auto& variable : vars.children) define(std::string(variable_prefix) + variable.key, variable);
}

void Scope::assign(const StringMap& values) {
  for (const auto& [name, literal] : values) {
    if (const auto full = std::string(variable_prefix) + name; entries_.contains(full)) define(full, literal);
  }
}

std::string Scope::get_full_name(const std::string& name) const {
  return entries_.contains(name) ? name : std::string(variable_prefix) + name;
}

Strings Scope::list_names() const {
  Strings all;
  for (const auto& [name, entry] : entries_) {
    all.push_back(name.starts_with(variable_prefix) ? name.substr(variable_prefix.size()) : name);
  }
  return all;
}

void Scope::check_reference(const std::string& name, const Node& referrer) const {
  if (is_defined(name)) return;
  const std::string bare = name.starts_with(variable_prefix) ? name.substr(variable_prefix.size()) : name;
  locate_reference(referrer, name)
      .fail("unknown variable '" + name + "'", name == "version"
                                                   ? "only a recipe that has a 'version' can refer to it"
                                                   : suggest(bare, list_names()));
}

std::string Scope::get_value(const std::string& name, const Node& referrer) {
  check_reference(name, referrer);
  const std::string full = get_full_name(name);
  Entry& entry = entries_.at(full);
  if (!entry.value) {
    if (contains(in_progress_, full)) {
      locate_reference(referrer, name)
          .fail(fmt::format("variables refer to each other: {} -> {}", join(in_progress_, " -> "), full),
                "give one of them a plain value");
    }
    if (in_progress_.size() == max_variable_depth) {
      referrer.fail(fmt::format("a chain of variable references is longer than {}", max_variable_depth),
                    "shorten the chain");
    }
    in_progress_.push_back(full);
    entry.value = entry.compute(*this);
    in_progress_.pop_back();
  }
  bytes_substituted_ += entry.value->size();
  if (bytes_substituted_ > max_substituted_bytes) {
    referrer.fail(fmt::format("variables expand to more than {} MiB", max_substituted_bytes >> 20),
                  "use fewer variables that repeat other variables");
  }
  return *entry.value;
}

std::string Scope::expand(const Node& text) {
  std::string result;
  for (const auto& piece : split_references(text)) {
    result += piece.literal;
    if (!piece.name.empty()) result += get_value(piece.name, text);
  }
  return result;
}

Node Scope::expand_node(Node text) {
  text.text = expand(text);
  text.substituted = true;
  return text;
}

bool Scope::matches(const Node& when) {
  return std::ranges::all_of(when.children, [&](const Node& condition) {
    if (condition.key == "not") return !matches(condition);
    const auto is_actual = [&](const Node& requested) {
      return expand(requested) == get_value(condition.key, condition);
    };
    return condition.kind == Node::Kind::list ? std::ranges::any_of(condition.children, is_actual)
                                              : is_actual(condition);
  });
}

}  // namespace t4p::config
