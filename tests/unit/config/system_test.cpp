#include "workspace.hpp"

namespace t4p::config {

TEST_CASE_METHOD(Workspace, "a root of another kind replaces the inherited one") {
  const Profile image = load_profile(
      "extends: pi4-py313\ntarget: {python: 3.10}\nsystem: {image: 'localhost:5000/a:b', manager: dnf}");
  REQUIRE(image.imported);
  CHECK(image.system.suite.empty());
  CHECK(image.target.multiarch == "aarch64-linux-gnu");
  CHECK(image.build_packages.at(1).name == "gcc-c++");
  CHECK(load_profile("extends: pi4-py313\nsystem: {image: a, suite: bookworm}").target.python == "3.11");
  CHECK(load_profile("extends: pi4-tensorflow\nsystem: {default_packages: True}").run_packages.size() == 2);
  CHECK(load_named("pi4-tensorflow", {}, {{"mirror", "http://127.0.0.1/m"}}).profile.debian.mirror ==
        "http://127.0.0.1/m");
  CHECK(load_profile("extends: rocm-py313\nsystem: {host: true, suite: trixie}").run_packages.empty());
}

TEST_CASE_METHOD(Workspace, "a Debian archive replaces an inherited image with all that describes it") {
  const Profile debian =
      load_profile("extends: pi4-tensorflow\nsystem: {debian: {suite: bullseye, architecture: arm64}}");
  CHECK_FALSE(debian.imported);
  CHECK(debian.manager == "apt");
  CHECK_FALSE(debian.run_packages.empty());
}

TEST_CASE_METHOD(Workspace, "GPU targets are a list, or text as hipcc and PyTorch write it") {
  for (const std::string written :
       {"[gfx906, 'gfx90a:xnack-']", "gfx906;gfx90a:xnack-", "gfx906, gfx90a:xnack-"}) {
    CHECK(load_profile("extends: rocm-py313\ntarget:\n  gpus: " + written).target.gpus ==
          Strings{"gfx906", "gfx90a:xnack-"});
  }
}

TEST_CASE_METHOD(Workspace, "errors in a profile's system and target are reported") {
  expect_errors(
      {{"system: {image: a, host: true}", "1:20", "'host' cannot go with 'image'", "keep one of"},
       {"system: {image: 'docker://a'}", "1:17", "not an image's name", "REGISTRY/NAME:TAG"},
       {"system: {image: a}\ntarget: {cpu: a64fx}", "2:9", "version of Python is not known", "add 'python'"},
       {"system: {manager: dnf}", "1:10", "'manager' cannot go with 'debian'", "'image'"},
       {"system: {image: a, manager: dfn}", "1:29", "not a known package manager", "'dnf'"},
       {"system: {image: a, suite: trixie, manager: dnf}", "1:20", "only with the manager apt", "remove"},
       {"system: {host: {folders: [/opt/../etc]}}", "1:27", "not an absolute directory", "'..'"},
       {"target: {gpus: gfx906 1030}", "1:16", "not a list of GPU targets", "gfx906"},
       {"target: {required_features: [avx2]}", "1:30", "not a known feature of aarch64", ""}},
      [&](const std::string& text) { load_profile(text + "\nextends: pi4-py313"); });
}

TEST_CASE_METHOD(Workspace, "a variant's target and environment start at the step that it names") {
  const Recipe fast = load_recipe(R"(variants:
  plain:
  fast: {from: two, env: {FAST: 1}, target: {cpu: cortex-a72}}
steps: [{name: one, run: a}, {name: two, run: b}])");
  CHECK(fast.target->cpu.name == "cortex-a72");
  CHECK((!fast.steps[0].varied && fast.steps[0].env.empty()));
  CHECK((fast.steps[1].varied && fast.steps[1].env == StringMap{{"FAST", "1"}}));
}

TEST_CASE_METHOD(Workspace, "the gpus variable has the variant's GPUs") {
  CHECK(load_recipe("variants: {big: {target: {gpus: [gfx906, gfx90a]}}}\nenv: {LIST: '${{ gpus }}'}")
            .env.at("LIST") == "gfx906;gfx90a");
}

TEST_CASE_METHOD(Workspace, "errors in variants and pip packages are reported") {
  expect_recipe_errors(
      {{"variants: {a: {from: python-weel}}", "1:22", "has no step 'python-weel'", "'python-wheel'"},
       {"variants: {plain: {}}\ntest: [{run: a, when: {variant: plian}}]", "2:33", "no variant 'plian'",
        "'plain'"},
       {"variants: {a: {target: {cpu: a64fx}}}", "1:30", "does not suit the arch armv7l", "cortex-a7"},
       {"packages: {pip: [a --index-url=b]}", "1:18", "is not a requirement", "--hash=sha256:"}});
}

}  // namespace t4p::config
