#include <algorithm>

#include "workspace.hpp"

namespace t4p::config {
namespace {

Strings load_recipe_names(const Strings& recipes) {
  Strings all;
  for (const auto& recipe : load_project("pi3-py313", recipes, {}).recipes)
    all.push_back(recipe.name + recipe.version);
  return all;
}

TEST_CASE_METHOD(Workspace, "a local file shadows the shipped one, and can extend it") {
  write_file(root / "profiles/pi3-py313.yaml", "extends: pi3-py313\ndescription: mine\nrecipes: [a]");
  write_file(root / "profiles/base/hidden.yaml", "memory: 1G");
  add_recipe("a", "");
  const Project project = load_project(profile, {}, {});
  CHECK((project.profile.description == "mine" && project.profile.target.arch.name == "armv7l"));
  CHECK(project.recipes.at(0).name == "a");
  CHECK(load_named(profile, {}, {}).recipes.empty());
  const auto listings = list_profiles();
  CHECK(listings.at(0).description == "mine");
  CHECK(std::ranges::count(listings, profile, &Listing::name) == 1);
  CHECK(std::ranges::count(listings, "hidden", &Listing::name) == 0);
}

TEST_CASE_METHOD(Workspace, "name@version is its own file, or the plain one of that version") {
  add_recipe("lib", "version: 2.0\ndescription: ${{ name }} ${{ version }}");
  write_file(root / "recipes/lib@1.0.yaml", "extends: lib\nversion: 1.0");
  CHECK(load_recipe_names({"lib@1.0"}) == Strings{"lib1.0"});
  CHECK(load_recipe_names({"lib@2.0", "lib", "recipes/lib.yaml"}) == Strings{"lib2.0"});
  CHECK_THAT(get_error_text([] { load_recipe_names({"lib@2.1"}); }),
             says("no recipe named") && says("did you mean 'lib@2.0'"));
  const auto listings = list_recipes();
  CHECK((listings.at(1).name == "lib@1.0" && listings[1].description == "lib 1.0"));
}

TEST_CASE_METHOD(Workspace, "needs are loaded once, before their dependents") {
  add_recipe("a", "");
  add_recipe("b", "needs: [./a.yaml]");
  add_recipe("c", "needs: [b, {recipe: a}, {recipe: absent, when: {bits: 64}}]");
  CHECK(load_recipe_names({"c", "a"}) == Strings{"a", "b", "c"});
  CHECK(load_recipe("needs: [c, recipes/b.yaml]").needs == Strings{"c", "b"});
}

TEST_CASE_METHOD(Workspace, "needs that cannot be met are refused") {
  add_recipe("loop", "needs: [../r.yaml]");
  add_recipe("lib", "version: 2");
  add_recipe("lib@1", "version: 1");
  expect_recipe_errors({
      {"needs: [loop]", "1:9", "r -> loop -> r", "remove"},
      {"needs: [lib, lib@1]", "1:14", "two versions of 'lib'", "same one"},
      {"needs: [lop]", "1:9", "no recipe named 'lop'", "'loop'"},
  });
}

TEST_CASE_METHOD(Workspace, "check validates every branch of a recipe") {
  const std::string branch = "overrides:\n- when: {arch: x86_64}\n  ";
  add_recipe("loop", "needs: [../r.yaml]");
  expect_errors(
      {
          {branch + "patches: [{file: absent.patch}]", "3:20", "no patch file"},
          {branch + "needs: [{recipe: absent, when: {bits: 64}}]", "3:20", "no recipe named"},
          {branch + "steps: [{uses: python-wheel, with: {colour: x}}]", "3:39", "no input"},
          {branch + "env: {A: '${{ gpu }}'}", "3:13", "unknown variable 'gpu'"},
          {"needs: [loop]", "1:9", "need each other"},
      },
      [&](const std::string& text) {
        write_file("r.yaml", add_required_keys(text));
        check_file("r.yaml");
      });
}

TEST_CASE_METHOD(Workspace, "check accepts values that depend on a profile") {
  add_recipe("r", "patches: [{file: '${{ suite }}.patch'}]\nenv: {A: '${{ gpu }}'}");
  write_file("p.yaml", "extends: pi3-py313\nvars: {gpu: a}\nrecipes: [r]");
  CHECK(check_files({"recipes/r.yaml", "p.yaml"}).empty());
}

TEST_CASE_METHOD(Workspace, "check distinguishes a profile from a recipe") {
  write_file("profiles/bare.yaml", "extends: pi3-py313\nrecipes: []");
  expect_errors(
      {
          {"target: {arch: armv7l}\nsytem: {}", "2:1", "unknown key", "'system'"},
          {"extends: bare\nmemroy: 1G", "2:1", "unknown key", "'memory'"},
          {"extends: bare\nrecipes: [absent]", "2:11", "no recipe named"},
          {"name: a\nsorce: {}", "2:1", "unknown key", "'source'"},
      },
      [&](const std::string& text) {
        write_file("file.yaml", text);
        check_file("file.yaml");
      });
}

}  // namespace
}  // namespace t4p::config
