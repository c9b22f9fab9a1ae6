#include <algorithm>

#include "catalog.hpp"
#include "data_tables.hpp"
#include "reading.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/util/host.hpp"

namespace t4p::config {
namespace {

void define_release(const Node& document, Scope& scope) {
  const Node& target = document.at("target");
  const Node& system = document.at("system");
  const bool imported = is_imported(system);
  const Node& release = imported ? system : system.at("debian");
  const Node suite = imported && !release["suite"] ? make_text_node("") : release.at("suite");
  scope.define("suite", suite);
  scope.define("manager", system["manager"] ? system["manager"] : make_text_node("apt"));
  if (imported && !release["architecture"]) {
    scope.define("architecture", [arch = target["arch"]](Scope& in) {
      return get_default_architecture(in.expand_node(arch));
    });
  } else {
    scope.define("architecture", release.at("architecture"));
  }
  scope.define("multiarch", [node = release["architecture"]](Scope& in) {
    return get_multiarch(node ? in.expand_node(node) : make_text_node(in.get_value("architecture", node)));
  });
  if (target["python"]) {
    scope.define("python", target["python"]);
  } else if (suite.text.empty()) {
    target.fail("the root's version of Python is not known", "add 'python' here, such as 3.11");
  } else {
    scope.define("python", [suite](Scope& in) { return get_suite_python(in.expand_node(suite)); });
  }
}

Scope make_profile_scope(const Node& document, const std::string& name, const StringMap& settings) {
  const Node& target = document.at("target");
  Scope scope;
  scope.define("name", name);
  scope.define("profile", name);
  scope.define("host", host::get_machine());
  scope.define("arch", target.at("arch"));
  scope.define("cpu", target.at("cpu"));
  scope.define("bits", [arch = target["arch"]](Scope& in) {
    return std::to_string(find_arch(in.expand_node(arch)).bits);
  });
  define_release(document, scope);
  scope.declare(document["vars"]);
  scope.assign(settings);
  return scope;
}

Target read_target(const Node& node, const Node& system, Scope& scope) {
  Target target{.arch = find_arch(node["arch"]),
                .python = scope.get_value("python", node),
                .multiarch = scope.get_value("multiarch", node)};
  read_hardware(node, target);
  if (const Node& architecture = (is_imported(system) ? system : system["debian"])["architecture"])
    check_architecture_matches(architecture, target.arch);
  if (node["page_size"]) target.page_size = node["page_size"].bytes();
  target.board.cpuinfo = node["board"]["cpuinfo"].text;
  for (const auto& property : node["board"]["device_tree"].children) {
    // As in the kernel, each string ends with a NUL.
    for (const auto& text : property.kind == Node::Kind::list ? property.texts() : Strings{property.text})
      target.board.device_tree[property.key] += text + '\0';
  }
  return target;
}

}  // namespace

Strings read_gpus(const Node& list) {
  std::string names = list.text + join(list.texts(), " ");
  std::ranges::replace_if(names, [](char character) { return character == ',' || character == ';'; }, ' ');
  return split(names, ' ');
}

void read_hardware(const Node& node, Target& target) {
  if (node["cpu"]) target.cpu = find_cpu(node["cpu"], target.arch);
  if (node.find("cflags") != nullptr) target.cflags = node["cflags"].texts();
  if (const Node* gpus = node.find("gpus")) target.gpus = read_gpus(*gpus);
  if (const Node* features = node.find("required_features")) {
    for (const auto& feature : features->children) check_feature(feature, target.arch);
    target.required_features = features->texts();
  }
}

Maturity read_maturity(const Node& document) {
  return document["maturity"] ? document["maturity"].text : "planned";
}

LoadedProfile read_profile(Node document, const StringMap& settings) {
  Profile profile{.name = document.position.file->stem(), .file = *document.position.file};
  get_name_rule().check(profile.name, {document.position.file});
  const auto make_scope = [&](const Node& tree) { return make_profile_scope(tree, profile.name, settings); };
  apply_overrides(document, get_profile_schema(), make_scope);
  Scope scope = make_scope(document);
  substitute(document, get_profile_schema(), scope);

  profile.description = document["description"].text;
  profile.maturity = read_maturity(document);
  profile.target = read_target(document["target"], document["system"], scope);
  read_system(document, scope, profile);
  profile.pip_index = read_url(document["pip_index"]);
  profile.crates_index = read_url(document["crates_index"]);

  profile.secrets = document["secrets"].texts();
  profile.memory = document["memory"].bytes();
  profile.env = document["env"].pairs();
  for (const auto& variable : document["vars"].children) {
    profile.vars[variable.key] = scope.get_value(variable.key, variable);
  }
  profile.recipes = document["recipes"].texts();
  profile.never_bundle = document["never_bundle"].texts();
  return {profile, document["recipes"].children};
}

Profile make_worker_profile(const std::string& suite, const std::string& architecture) {
  const DebianArchive archive{.suite = suite,
                              .architecture = architecture,
                              .components = {"main"},
                              .key = get_debian_key(make_text_node(suite))};
  return {.name = "worker",
          .target = {.python = get_suite_python(make_text_node(suite)),
                     .multiarch = get_multiarch(make_text_node(architecture))},
          .system = archive,
          .debian = archive};
}

DebianArchive get_debian_archive(const Profile& profile, const std::string& suite) {
  DebianArchive archive = profile.debian;
  archive.suite = suite;
  archive.key = get_debian_key(make_text_node(suite));
  return archive;
}

}  // namespace t4p::config
