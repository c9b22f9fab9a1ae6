#include "t4p/graph/cache_key.hpp"

#include "testing.hpp"

namespace t4p::graph {
namespace {

struct ExampleAction {
  Strings first, second;
  StringMap env;
  Dependencies inputs;
  Unkeyed<Dependencies> helpers;
  Unkeyed<int> timeout;
};
T4P_FIELDS(ExampleAction, first, second, env, inputs, helpers, timeout)

Traversal make_traversal(const ExampleAction& action) {
  return [action](FieldVisitor& visitor) { visit_value(visitor, action); };
}

// Steps 0 and 1 have the same result.
CacheKey compute_example_key(const ExampleAction& action) {
  return compute_key(make_traversal(action),
                     {.get_identity = [](Dependency step) { return step.index < 2 ? "same" : "other"; },
                      .get_step_id = [](Dependency step) { return std::to_string(step.index); }});
}

}  // namespace

TEST_CASE("moving a value between fields or elements changes the key") {
  const Strings keys{compute_example_key({{"a", "b"}}).text, compute_example_key({{"ab"}}).text,
                     compute_example_key({{"a"}, {"b"}}).text, compute_example_key({{}, {"a", "b"}}).text,
                     compute_example_key({.env = {{"a", "b"}}}).text};
  CHECK(sorted_unique(keys).size() == keys.size());
}

TEST_CASE("a dependency counts by its result") {
  CHECK(compute_example_key({.inputs = {{0}}}).text == compute_example_key({.inputs = {{1}}}).text);
  CHECK(compute_example_key({.inputs = {{0}}}).text != compute_example_key({.inputs = {{2}}}).text);
}

TEST_CASE("an unkeyed field leaves the key unchanged, and its dependencies still run first") {
  const ExampleAction action{.inputs = {{3}, {1}, {3}}, .helpers = {{{2}}}, .timeout = {5}};
  CHECK(compute_example_key(action).text == compute_example_key({.inputs = action.inputs}).text);
  CHECK(list_dependencies(make_traversal(action)) == std::vector<StepIndex>{1, 2, 3});
}

TEST_CASE("only the part of a changed variable differs") {
  StringMap before = compute_example_key({.env = {{"CC", "gcc"}}}).parts;
  const StringMap after = compute_example_key({.env = {{"CC", "clang"}}}).parts;
  CHECK(before != after);
  before["the variable CC"] = after.at("the variable CC");
  CHECK(before == after);
}

}  // namespace t4p::graph
