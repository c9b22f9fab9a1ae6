#include "workspace.hpp"

namespace t4p::config {
namespace {

const std::string hash(64, 'a');

Strings list_names(const auto& entries) {
  Strings all;
  for (const auto& entry : entries) all.push_back(entry.name);
  return all;
}

TEST_CASE_METHOD(Workspace, "only name and source are required") {
  const Recipe recipe = load_recipe("");
  CHECK(list_names(recipe.steps) == Strings{"python-wheel"});
  CHECK(fs::exists(recipe.steps[0].files.at(0)));
  CHECK(recipe.artifacts == Strings{"dist/*.whl"});
  CHECK(recipe.sources.at(0).suite == "trixie");
  CHECK(load_recipe("artifacts: []").artifacts.empty());
}

TEST_CASE_METHOD(Workspace, "sources are read with paths that start at their file") {
  fs::create_directories(root / "my dir/é");
  write_file(root / "my dir/r.yaml", R"(name: r
source:
  - {path: ./é/}
  - {debian: numpy, suite: bullseye, debian_patches: false, into: ./a/}
  - {git: ../repo, tag: v1, into: b, submodules: {x/y/: skip, z: 'https://example.org/z'}}
  - {git: 'https://example.org/c', submodules: false, into: c}
  - {url: 'https://example.org/d', into: d, sha256: )" +
                                         std::string(64, 'A') + R"(}
  - {path: absent, when: {bits: 64}})");
  const auto sources = load_project(profile, {"my dir/r.yaml"}, {}).recipes.at(0).sources;
  REQUIRE(sources.size() == 5);
  CHECK(sources[0].origin == root / "my dir/é");
  CHECK((sources[1].into == "a" && sources[1].suite == "bullseye" && !sources[1].debian_patches));
  CHECK(sources[2].origin == root / "repo");
  CHECK((sources[2].submodules.at(0).path == "x/y" && sources[2].submodules[0].skip));
  CHECK(sources[2].submodules.at(1).url == "https://example.org/z");
  CHECK_FALSE(sources[3].fetch_submodules);
  CHECK(sources[4].sha256 == hash);
  CHECK(sources[4].location.line == 7);
}

TEST_CASE_METHOD(Workspace, "patches are files or downloads") {
  write_file(root / "fix.patch", "");
  const auto patches = load_recipe(R"(patches:
  - {file: fix.patch, strip: 0, system: true, directory: /usr/include, unless: grep -q x y}
  - {url: 'https://example.org/a.diff?raw', target: src/a.c, sha256: )" +
                                   hash + "}")
                           .patches;
  CHECK(list_names(patches) == Strings{"fix.patch", "a.diff"});
  CHECK((patches[0].strip == 0 && patches[0].system && patches[0].directory == "usr/include"));
  CHECK(patches[0].unless.value().text == "grep -q x y");
  CHECK((patches[1].download.value().sha256 == hash && patches[1].target == "src/a.c"));
}

TEST_CASE_METHOD(Workspace, "a step whose condition fails is disabled, and adds no packages") {
  const Recipe recipe = load_recipe(R"(steps:
  - {run: a, network: true}
  - {uses: python-wheel, incremental: false, when: {arch: aarch64}}
  - {name: last, run: b, when: {arch: [armv6l, armv7l], not: {suite: bookworm, bits: 32}}})");
  CHECK(list_names(recipe.steps) == Strings{"step-1", "python-wheel", "last"});
  CHECK(recipe.steps[0].network);
  CHECK((!recipe.steps[1].enabled && !recipe.steps[1].incremental && recipe.steps[2].enabled));
  CHECK(recipe.build_packages.empty());
}

TEST_CASE_METHOD(Workspace, "overrides merge maps, add to some lists and replace the others") {
  const Recipe recipe = load_recipe(R"(vars: {mode: plain}
env: {A: 1, B: 1}
packages: {run: [aa]}
artifacts: [old]
test: [{run: one}, {run: never, when: {python: "3.9"}}]
overrides:
  - when: {cpu: cortex-a53, profile: pi3-py313}
    vars: {mode: fast}
    env: {B: 2}
    packages: {run: [bb]}
    artifacts: [new]
    test: [{python: two}]
    source: {path: .}
  - {when: {mode: fast}, memory_per_job: 1.5G}
  - {when: {architecture: arm64}, env: {A: never}})");
  CHECK(recipe.env == StringMap{{"A", "1"}, {"B", "2"}});
  CHECK(list_names(recipe.run_packages) == Strings{"aa", "bb"});
  CHECK(recipe.artifacts == Strings{"new"});
  REQUIRE(recipe.tests.size() == 2);
  CHECK(recipe.tests[1].python);
  CHECK(recipe.sources.at(0).kind == Source::Kind::path);
  CHECK(recipe.memory_per_job == uint64_t{1536} << 20);
}

TEST_CASE_METHOD(Workspace, "--set overrides the profile, which overrides the recipe") {
  write_file(root / "p.yaml", "extends: pi4-py313\nvars: {b: profile, c: profile}\nenv: {P: p, Q: p}");
  profile = "p.yaml";
  settings = {{"c", "${{ set }}: [x]"}};
  const Recipe recipe =
      load_recipe(R"(vars: {all: "${{ a }} ${{vars.b}} ${{ c }}", a: recipe, b: recipe, c: recipe}
env:
  Q: ${{ all }}
  R: ${{ name }} ${{ bits }} ${{ multiarch }} ${{ python }} $${{ literal }})");
  CHECK(recipe.env == StringMap{{"P", "p"},
                                {"Q", "recipe profile ${{ set }}: [x]"},
                                {"R", "r 64 aarch64-linux-gnu 3.13 ${{ literal }}"}});
  settings = {{"miror", "x"}};
  CHECK_THAT(get_error_text([&] { load_recipe(""); }),
             says("variable 'miror'") && says("did you mean 'mirror'"));
}

TEST_CASE_METHOD(Workspace, "errors are found in branches that do not match") {
  const std::string branch = "overrides:\n- when: {arch: aarch64}\n  ";
  expect_recipe_errors({
      {branch + "pakages: {}", "3:3", "unknown key 'pakages'", "'packages'"},
      {branch + "env: {A: 'x ${{ sute }}'}", "3:15", "unknown variable 'sute'", "'suite'"},
      {branch + "vars: {new: 1}", "3:10", "cannot declare", "default"},
      {branch + "steps: [{uses: python-weel}]", "3:18", "not a built-in step", "'python-wheel'"},
      {"test: [{run: a, when: {bits: 64, cpu: cortex-a77}}]", "1:39", "not a known cpu", "did you mean"},
      {"test: [{run: a, when: {bits: 64, not: {arhc: x}}}]", "1:40", "unknown condition 'arhc'", "'arch'"},
      {"test: [{run: a, when: {}}]", "1:23", "no condition", "add one"},
      {"steps:\n- run: |\n    a\n    b ${{ vars.arch }}", "4:7", "unknown variable 'vars.arch'"},
  });
}

TEST_CASE_METHOD(Workspace, "invalid values are reported at their position") {
  write_file(root / "fix.patch", "");
  expect_recipe_errors({
      {"packages: {build: [--force]}", "1:20", "not a package's name", "one name"},
      {"packages: {build: gcc}", "1:19", "must be a list", "[a, b]"},
      {"env: {A-B: 1}", "1:7", "not an environment variable's name", "letters"},
      {"artifacts: [a/../../b]", "1:13", "not a path below", "'..'"},
      {"vars: {d: /etc}\nsteps: [{run: a, directory: '${{ d }}'}]", "2:29", "'/etc' is not a path below"},
      {"steps: [{run: a, name: a/b}]", "1:24", "not a valid name", "letters"},
      {"steps: [{run: a, network: ture}]", "1:27", "true or false", "write true"},
      {"steps: [{run: a, uses: python-wheel}]", "1:18", "'uses' cannot go with 'run'", "keep one"},
      {"steps: [{name: a}]", "1:9", "a key is missing", "run, uses"},
      {"steps: [{uses: python-wheel}, {uses: python-wheel}]", "1:38", "two steps", "'name'"},
      {"steps: [{uses: python-wheel, with: {colour: x}}]", "1:37", "no input 'colour'"},
      {"patches: [{file: fx.patch}]", "1:18", "no patch file", "'fix.patch'"},
      {"patches: [{file: fix.patch, target: /a}]", "1:37", "not a path below", "system: true"},
      {"patches: [{url: 'https://example.org/a'}]", "1:12", "'url' needs 'sha256'", "add"},
      {"memory_per_job: 2", "1:17", "not a size", "6G"},
      {"vars: {arch: a}", "1:8", "built-in name", "another name"},
      {"vars: {a: '${{ b }}', b: '${{ a }}'}\nenv: {A: '${{ a }}'}", "1:27", "vars.a -> vars.b -> vars.a"},
      {"description: ${{ version }}", "1:14", "unknown variable 'version'", "has a 'version'"},
      {"description: ${{ name", "1:14", "needs a name and '}}'", "$${{"},
  });
  expect_errors(
      {
          {"name: r", "1:1", "'source' is missing", "add 'source:'"},
          {"name: r\nsource: {path: absent}", "2:16", "no directory", "relative path"},
          {"name: r\nsource: {debian: aa, tag: v1}", "2:22", "'tag' needs 'git'", "remove 'tag'"},
          {"name: r\nsource: {git: a, tag: b, branch: c}", "2:26", "cannot go with 'tag'", "keep one"},
          {"name: r\nsource: {git: a, submodules: {b: skpi}}", "2:34", "neither 'skip' nor a URL"},
          {"name: r\nsource: [{debian: aa}, {debian: bb}]", "2:24", "same directory", "'into'"},
          {"name: r\nsource: [{debian: aa, when: {bits: 64}}]", "2:9", "no source applies", "'when'"},
      },
      [&](const std::string& text) { load_verbatim(text); });
}

}  // namespace
}  // namespace t4p::config
