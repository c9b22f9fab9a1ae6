#include <fmt/core.h>

#include "workspace.hpp"

namespace t4p::config {
namespace {

TEST_CASE_METHOD(Workspace, "scalars are not converted") {
  const Recipe recipe = load_recipe("version: 3.10\nenv: {A: ON, B: 010, C: no, D: 1e3, E: 'null', F: ''}");
  CHECK(recipe.version == "3.10");
  CHECK(recipe.env ==
        StringMap{{"A", "ON"}, {"B", "010"}, {"C", "no"}, {"D", "1e3"}, {"E", "null"}, {"F", ""}});
}

TEST_CASE_METHOD(Workspace, "encoding and line endings do not change the result") {
  const auto [encoding, newline] = GENERATE(table<std::string, std::string>(
      {{"utf-8", "\n"}, {"bom", "\r\n"}, {"utf-16le", "\r\n"}, {"utf-16be", "\n"}}));
  const std::map<std::string, std::string> byte_order_marks{
      {"utf-8", ""}, {"bom", "\xEF\xBB\xBF"}, {"utf-16le", "\xFF\xFE"}, {"utf-16be", "\xFE\xFF"}};
  std::string content = byte_order_marks.at(encoding);
  for (const auto& line :
       split(add_required_keys("description: caf\xE9\nsteps:\n- run: |\n    a\n    b"), '\n')) {
    for (const char character : line + newline) {
      if (encoding == "utf-16be") content += '\0';
      content += character == '\xE9' && !encoding.starts_with("utf-16") ? "é" : std::string(1, character);
      if (encoding == "utf-16le") content += '\0';
    }
  }
  const Recipe recipe = load_verbatim(content);
  CHECK(recipe.description == "café");
  CHECK(recipe.steps.at(0).run.text == "a\nb\n");
}

TEST_CASE_METHOD(Workspace, "anchors, aliases and merge keys work, and a map's own keys win") {
  const Recipe recipe = load_recipe(R"(vars: &first {A: &one 1, B: 1}
env: &second {B: 2, C: *one}
steps:
  - run: make
    env: {A: own, <<: [*second, *first]})");
  CHECK(recipe.steps.at(0).env == StringMap{{"A", "own"}, {"B", "2"}, {"C", "1"}});
}

TEST_CASE_METHOD(Workspace, "YAML syntax errors name their cause") {
  expect_errors(
      {
          {"env:\n\tA: 1\n", "2:1", "a tab indents", "spaces"},
          {"env:\n  A: 1\n  A: 2\n", "3:3", "duplicate key 'A'", "line 2"},
          {"name: a\n---\nname: b\n", "2:1", "second YAML document", "one recipe"},
          {"name: \"a\nversion: 1\n", "3:2", "ends inside quotes", "close"},
          {"env: &a {A: *a}\n", "1:13", "alias is inside", "move"},
          {"env: {<<: 1}\n", "1:11", "'<<' takes a map", "*name"},
          {"name: !upper a\n", "1:7", "tag '!upper'", "quotes"},
          {"name: caf\xE9\n", "1:7", "not UTF-8", "save"},
          {"needs: [${{ a }}]\n", "1:10", "not valid YAML", "in quotes"},
          {"env:\n  A:\n  B: 1\n", "2:3", "'A' has no value", "\"\""},
          {"name: a\rversion: 1\r", "1:1", "CR alone", "LF or CRLF"},
          {"name:\u00A0a\nversion: 1\n", "1:6", "no-break space", "ordinary space"},
          {"```yaml\nname: a\n```\n", "1:1", "Markdown fence", "remove"},
          {"# nothing\n", "1:1", "empty", "key: value"},
          {"- a\n", "1:1", "must be a map", "key: value"},
      },
      [&](const std::string& text) { load_verbatim(text); });
}

TEST_CASE_METHOD(Workspace, "files beyond the limits are refused") {
  std::string aliases = "a0: &a0 [x, x, x, x]\n";
  std::string variables = "vars:\n  v0: " + std::string(1000, 'x') + "\n";
  for (int i = 1; i < 20; ++i) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
    variables += fmt::format("  v{0}: ${{{{ v{1} }}}}${{{{ v{1} }}}}\n", i, i - 1);
  }
  std::string keys;
  for (int i = 0; i <= 1000; ++i) keys += fmt::format("k{}: x\n", i);
  expect_recipe_errors({
      {std::string(300'000, '#'), "1:1", "larger than 256 KiB"},
      {"a: " + std::string(70, '[') + std::string(70, ']'), "1:68", "more than 64 levels"},
      {keys, "1001:1", "more than 1000 keys"},
      {aliases, "7:5", "more than 50000 values"},
      {variables + "description: ${{ v19 }}", "15:8", "more than 8 MiB"},
  });
}

}  // namespace
}  // namespace t4p::config
