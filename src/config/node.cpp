#include "t4p/config/node.hpp"

#include "t4p/util/redaction.hpp"

namespace t4p::config {

Location Position::location() const {
  return {file ? *file : fs::path(), line, column};
}

void Position::fail(const std::string& message, const std::string& hint) const {
  throw Error(ExitCode::bad_input, redact(message), hint, location());
}

const Node* Node::find(std::string_view name) const {
  for (const auto& child : children) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

Node* Node::find(std::string_view name) {
  return const_cast<Node*>(std::as_const(*this).find(name));
}

const Node& Node::operator[](std::string_view name) const {
  static const Node absent;
  const Node* child = find(name);
  return child != nullptr ? *child : absent;
}

const Node& Node::at(std::string_view name) const {
  if (const Node* child = find(name)) return *child;
  fail("the key '" + std::string(name) + "' is missing",
       "add '" + std::string(name) + ":'" + (key.empty() ? "" : " under '" + key + "'"));
}

void Node::erase(std::string_view name) {
  std::erase_if(children, [&](const Node& child) { return child.key == name; });
}

Strings Node::keys() const {
  Strings all;
  for (const auto& child : children) all.push_back(child.key);
  return all;
}

Strings Node::texts() const {
  Strings all;
  for (const auto& child : children) all.push_back(child.text);
  return all;
}

StringMap Node::pairs() const {
  StringMap all;
  for (const auto& child : children) all[child.key] = child.text;
  return all;
}

uint64_t Node::bytes() const {
  return parse_size(text).value_or(0);
}

fs::path Node::path() const {
  const fs::path joined = position.file ? position.file->parent_path() / text : fs::absolute(text);
  const fs::path normal = joined.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace t4p::config
