#include "t4p/config/loader.hpp"
#include "t4p/graph/cache_key.hpp"
#include "t4p/planner/plan.hpp"
#include "testing.hpp"

using namespace t4p;

namespace {

using Change = std::function<void(config::Project&, planner::PlanOptions&)>;

// The key of each step, where every file's content is its path.
StringMap compute_keys_after(const Change& change) {
  auto project = config::load_project("pi3-py313", {"torchvision"}, {});
  planner::PlanOptions options{.host_machine = "x86_64", .host_architecture = "amd64"};
  if (change) change(project, options);
  const planner::Plan plan = planner::plan_build(project, options);
  StringMap keys;
  const auto get_id = [&](graph::Dependency dependency) { return plan.steps[dependency.index].id; };
  const graph::KeyResolver resolver{[&](auto dependency) { return keys.at(get_id(dependency)); }, get_id,
                                    &graph::ExternalInput::cache_id};
  for (const auto& step : plan.steps)
    keys[step.id] =
        graph::compute_key([&](auto& visitor) { steps::visit_action(visitor, step.action); }, resolver).text;
  return keys;
}

}  // namespace

TEST_CASE("whatever changes a wheel changes the key of what is built on it") {
  const std::map<std::string, Change> changes{
      {"env", [](auto& project, auto&) { project.recipes[0].env["USE_NUMA"] = "1"; }},
      {"package", [](auto& project, auto&) { project.recipes[0].build_packages.push_back({"m4", {}}); }},
      {"patch", [](auto& project, auto&) { project.recipes[0].patches[0].file = "other"; }},
      {"strip", [](auto& project, auto&) { project.recipes[0].patches[0].strip = 0; }},
      {"command", [](auto& project, auto&) { project.recipes[0].steps[0].run.text += " "; }},
      {"value", [](auto& project, auto&) { project.recipes[0].steps[0].run.env["T4P_VALUE_9"] = "a b"; }},
      {"directory", [](auto& project, auto&) { project.recipes[0].steps[0].directory = "."; }},
      {"source", [](auto& project, auto&) { project.recipes[0].sources[0].debian_patches = false; }},
      {"cflags", [](auto& project, auto&) { project.profile.target.cflags.pop_back(); }},
      {"cpu", [](auto& project, auto&) { project.profile.target.cpu.qemu_model = "cortex-a15"; }},
      {"mirror", [](auto& project, auto&) { project.profile.system.mirror = "http://other.invalid"; }},
      {"accel", [](auto&, auto& options) { options.accel = false; }}};
  const StringMap before = compute_keys_after({});
  for (const auto& [name, change] : changes) {
    CAPTURE(name);
    const StringMap after = compute_keys_after(change);
    CHECK(after.at("torch/python-wheel") != before.at("torch/python-wheel"));
    CHECK(after.at("torchvision/python-wheel") != before.at("torchvision/python-wheel"));
  }
}

TEST_CASE("builds with native tools and without share their packages") {
  const StringMap plain = compute_keys_after([](auto&, auto& options) { options.accel = false; });
  CHECK(plain.at("system/compilers") == compute_keys_after({}).at("system/compilers"));
}

TEST_CASE("a change to the tests or to a description compiles nothing") {
  const StringMap before = compute_keys_after({});
  const StringMap after = compute_keys_after([](auto& project, auto&) {
    project.recipes[0].tests[0].script.text += "\npass";
    project.recipes[0].description = project.profile.name = "other";
  });
  CHECK(after.at("torch/test") != before.at("torch/test"));
  CHECK(after.at("torchvision/python-wheel") == before.at("torchvision/python-wheel"));
}

TEST_CASE("a new password for the mirror changes no key") {
  const auto compute_keys_with = [](const char* url) {
    return compute_keys_after([=](auto& project, auto&) { project.profile.system.mirror = url; });
  };
  CHECK(compute_keys_with("http://me:old@mirror.invalid") ==
        compute_keys_with("http://me:new@mirror.invalid"));
}
