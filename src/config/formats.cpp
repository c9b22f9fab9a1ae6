// The formats of profiles, recipes and built-in steps. docs/formats.md describes them.

#include <deque>

#include "data_tables.hpp"
#include "schema.hpp"

namespace t4p::config {
namespace {

using Fields = std::vector<Schema::Field>;
using enum Schema::Merging;
using enum Schema::Role;

// Schemas point at each other, so they stay in place until the program ends.
template <typename Part>
const Part* keep(Part part) {
  static std::deque<Part> parts;
  return &parts.emplace_back(std::move(part));
}

const Schema* make(Schema schema) {
  return keep(std::move(schema));
}

const Schema* text(TextRule rule) {
  return make({.text = keep(std::move(rule))});
}

const Schema* choice(const std::string& what, Strings (*choices)()) {
  return text({.what = what, .choices = choices});
}

const Schema* list(const Schema* items, Schema::Merging merging = usual) {
  return make({.items = items, .merging = merging});
}

const Schema* one_or_more(const Schema* item) {
  return make({.text = item->text, .items = item});
}

const Schema* map(const Schema* keys, const Schema* values, Schema::Role role = data) {
  return make({.other_keys = keys->text, .other_values = values, .role = role});
}

struct Formats {
  const Schema* any = text({});
  const Schema* filled = text({.what = "allowed here", .hint = "it cannot be empty", .pattern = ".+"});
  const Schema* script = make({.text = any->text, .role = code});
  const Schema* flag = text({"true or false", "write true or false", "[Tt]rue|TRUE|[Ff]alse|FALSE"});
  const Schema* name =
      text({"a valid name", "use letters, digits and . _ + -, and start with a letter or digit",
            "[A-Za-z0-9][A-Za-z0-9._+@-]*"});
  const Schema* version =
      text({"a version", "use letters, digits and . _ + ~ ! -", "[A-Za-z0-9][A-Za-z0-9._+~!-]*"});
  const Schema* variable =
      text({"a variable's name", "use letters, digits, _ and -", "[A-Za-z_][A-Za-z0-9_-]*"});
  const Schema* env_name =
      text({"an environment variable's name", "use letters, digits and _", "[A-Za-z_][A-Za-z0-9_]*"});
  const Schema* package = text({"a package's name", "write one name, such as libjpeg-dev",
                                "[A-Za-z0-9][A-Za-z0-9._+-]*[A-Za-z0-9+](:[a-z0-9]+)?(=[A-Za-z0-9.+:~-]+)?"});
  const Schema* size = text({"a size", "write a number and K, M, G or T, such as 6G",
                             "([0-9]{1,6}(\\.[0-9]{1,6})?[KMGT]|[0-9]{7,10}[KM])(i?B)?"});
  const Schema* duration = text({"a duration", "write a number and s, m, h or d, such as 90m",
                                 "[1-9][0-9]{0,3}(\\.[0-9]{1,3})?[smhd]"});
  const Schema* url = text({"a URL", "start with https://, http:// or file://, and write a space as %20",
                            "(https?|file)://[^[:space:]]+"});
  const Schema* sha256 =
      text({"a SHA-256 hash", "write the 64 digits that sha256sum prints", "[0-9a-fA-F]{64}"});
  const Schema* inner_path = text({"a path below the source directory", "write a relative path with no '..'",
                                   "[^/-].*", "(^|/)\\.\\.(/|$)"});
  const Schema* downward_path = text({"a path below the patched directory", "write a path with no '..'",
                                      "[^-].*", inner_path->text->forbidden});
  const Schema* git_ref =
      text({"a tag or branch", "write its name as git does", "[^[:space:]:*^~?+-][^[:space:]:*^~?]*"});
  const Schema* arch = choice("a known arch", list_arch_names);
  const Schema* cpu = choice("a known cpu", list_cpu_names);
  const Schema* suite = choice("a known suite", list_suite_names);
  const Schema* architecture = choice("a known Debian architecture", list_architecture_names);
  const Schema* manager = choice("a known package manager", list_manager_names);
  const Schema* python = text({"a Python version", "write two numbers, such as 3.11", "[0-9]\\.[0-9]+"});
  const Schema* maturity = choice("a maturity", [] { return Strings{"tested", "rehearsed", "planned"}; });
  const Schema* env = map(env_name, any);
  const Schema* secrets = list(env_name, appended_by_overrides);
  const Schema* vars = map(variable, any, variables);
  const Schema* wildcards = list(filled, appended_by_overrides);
  const Schema* packages = list(package, appended_by_overrides);
  const Schema* requirements =
      list(text({"a requirement",
                 "write it with no spaces, such as numpy==1.19.5, and then any --hash=sha256:DIGEST",
                 "[A-Za-z0-9][][A-Za-z0-9._,<>=!~*+-]*( +--hash=sha256:[0-9a-f]{64})*"}),
           appended_by_overrides);
  const Schema* when = conditions({{"not", conditions({})}});

  const Schema* conditions(Fields fields) const {
    fields.insert(fields.end(),
                  {{"arch", one_or_more(arch)},
                   {"cpu", one_or_more(cpu)},
                   {"bits", one_or_more(choice("32 or 64", [] { return Strings{"32", "64"}; }))},
                   {"suite", one_or_more(suite)},
                   {"architecture", one_or_more(architecture)},
                   {"manager", one_or_more(manager)},
                   {"python", one_or_more(python)},
                   {"profile", one_or_more(name)}});
    return make(
        {.fields = fields, .other_keys = any->text, .other_values = one_or_more(any), .role = condition});
  }

  // `fixed` keys stand only at the top; `varying` ones also in `overrides`.
  const Schema* document(Fields fixed, Fields varying) const {
    fixed.insert(fixed.end(), varying.begin(), varying.end());
    varying.push_back({"when", when});
    fixed.push_back({"overrides", list(make({.fields = varying, .required = {"when"}}))});
    return make({.fields = fixed});
  }

  const Schema* key = make({
      .fields = {{"file", filled},
                 {"url", url},
                 {"sha256", sha256},
                 {"fingerprints",
                  list(text({"a key's fingerprint", "write the 40 digits that gpg --show-keys prints",
                             "([0-9a-fA-F]{4} *){10}"}))}},
      .required = {"fingerprints"},
      .exactly_one_of = {"file", "url"},
      .dependencies = {{"sha256", "url"}},
      .merging = replaced_whole,
  });
  const Schema* optional_url = text({"a mirror's URL", url->text->hint, "(" + url->text->pattern + ")?"});

  const Schema* repositories(Strings required) const {
    return list(make(
        {.fields = {{"name", name}, {"url", url}, {"suite", name}, {"components", list(name)}, {"key", key}},
         .required = std::move(required)}));
  }

  const Schema* system() const {
    const Schema* debian = make({.fields = {{"suite", suite},
                                            {"architecture", architecture},
                                            {"mirror", optional_url},
                                            {"archive_mirror", optional_url},
                                            {"repositories", repositories({"name", "url", "key"})},
                                            {"components", list(name)},
                                            {"key", key}}});
    const Schema* image =
        text({"an image's name", "write it as REGISTRY/NAME:TAG or REGISTRY/NAME@sha256:DIGEST",
              "[A-Za-z0-9][A-Za-z0-9._:/-]*(@sha256:[0-9a-f]{64})?", "://"});
    const Schema* tarball = make({.text = filled->text,
                                  .fields = {{"url", url}, {"sha256", sha256}},
                                  .required = {"url", "sha256"},
                                  .merging = replaced_whole});
    const Schema* directories =
        list(text({"an absolute directory", "write one such as /opt/python/bin, with no ':' or '..'",
                   "(/[^/:[:cntrl:]]+)+/?", "/\\.\\.?(/|$)"}));
    const Schema* host = make({.text = text({"true", "write true, or list 'folders'", "[Tt]rue|TRUE"})->text,
                               .fields = {{"folders", directories}},
                               .merging = replaced_whole});

    return make({.fields = {{"debian", debian},
                            {"image", image},
                            {"tarball", tarball},
                            {"host", host},
                            {"manager", manager},
                            {"default_packages", flag},
                            {"compiler_suite", suite},
                            {"mirror", optional_url},
                            {"suite", suite},
                            {"architecture", architecture},
                            {"repositories", repositories({"name", "url"})},
                            {"path", directories}},
                 .alternatives = {"debian", "image", "tarball", "host"}});
  }

  Fields hardware() const {
    const Schema* gpus =
        text({"a list of GPU targets", "write them as hipcc does, such as gfx906 gfx90a:xnack-",
              "(gfx[0-9a-f]+(:[a-z]+[+-])*([ ,;]+|$))*"});
    return {{"cpu", cpu},
            {"cflags", list(filled)},
            {"gpus", one_or_more(gpus)},
            {"required_features", list(name)}};
  }

  const Schema* target() const {
    const Schema* page_size = choice("a page size", [] { return Strings{"4K", "16K", "64K"}; });
    const Schema* property =
        text({"a path in the device tree", "write one such as model or system/linux,revision",
              "[A-Za-z0-9_#@,+-][A-Za-z0-9_#@,.+/-]*", inner_path->text->forbidden});
    const Schema* board =
        make({.fields = {{"cpuinfo", any}, {"device_tree", map(property, one_or_more(any))}},
              .merging = replaced_whole});
    Fields fields = hardware();
    fields.insert(fields.end(),
                  {{"arch", arch}, {"python", python}, {"page_size", page_size}, {"board", board}});
    return make({.fields = fields});
  }

  const Schema* sources() const {
    Schema source{
        .fields = {{"debian", package},
                   {"git", filled},
                   {"url", url},
                   {"path", filled},
                   {"pypi", text({"a project on PyPI", "write NAME or NAME==VERSION, with no spaces",
                                  "[A-Za-z0-9][A-Za-z0-9._-]*(,?([<>]=?|[=!~]=)[A-Za-z0-9.!*+_-]+)*"})},
                   {"into", inner_path},
                   {"include", list(inner_path)},
                   {"suite", suite},
                   {"debian_patches", flag},
                   {"debian_pool",
                    text({"a directory of Debian's pool", "write one such as main/t/tensorflow",
                          "[a-z-]+/[a-z0-9]+/[a-z0-9][a-z0-9.+-]+"})},
                   {"tag", git_ref},
                   {"branch", git_ref},
                   {"commit", text({"a commit", "write all 40 digits", "[0-9a-fA-F]{40}"})},
                   {"submodules",
                    make({.text = flag->text, .other_keys = inner_path->text, .other_values = filled})},
                   {"sha256", sha256}},
        .exactly_one_of = {"debian", "git", "url", "path", "pypi"},
        .dependencies = {{"suite", "debian"},
                         {"debian_patches", "debian"},
                         {"debian_pool", "url"},
                         {"include", "path"},
                         {"tag", "git"},
                         {"branch", "git"},
                         {"commit", "git"},
                         {"submodules", "git"},
                         {"url", "sha256"},
                         {"sha256", "url", "pypi"}},
        .merging = replaced_whole,
    };
    Schema entry = source;
    entry.fields.push_back({"when", when});
    source.items = make(entry);
    return make(source);
  }

  const Schema* patch() const {
    return make({
        .fields = {{"file", filled},
                   {"url", url},
                   {"sha256", sha256},
                   {"strip",
                    text({"a count of directories", "write the number that patch -p takes", "[0-9]{1,2}"})},
                   {"directory", downward_path},
                   {"target", downward_path},
                   {"unless", script},
                   {"system", flag},
                   {"when", when}},
        .exactly_one_of = {"file", "url"},
        .dependencies = {{"url", "sha256"}, {"sha256", "url"}},
    });
  }

  const Schema* step() const {
    return make({
        .fields = {{"name", name},
                   {"run", script},
                   {"uses", choice("a built-in step", list_builtin_step_names)},
                   {"with", map(variable, any)},
                   {"env", env},
                   {"directory", inner_path},
                   {"incremental", flag},
                   {"network", flag},
                   {"timeout", duration},
                   {"when", when}},
        .exactly_one_of = {"run", "uses"},
        .dependencies = {{"with", "uses"}},
    });
  }

  const Schema* rust = make({.fields = {{"version", version}, {"sha256", sha256}, {"server", url}},
                             .required = {"version", "sha256"},
                             .merging = replaced_whole});
  const Schema* need =
      make({.text = filled->text, .fields = {{"recipe", filled}, {"when", when}}, .required = {"recipe"}});
  const Schema* test =
      make({.fields = {{"python", script}, {"run", script}, {"timeout", duration}, {"when", when}},
            .exactly_one_of = {"python", "run"}});

  const Schema* profile = document({{"description", any}, {"extends", filled}, {"maturity", maturity}},
                                   {{"target", target()},
                                    {"system", system()},
                                    {"packages", make({.fields = {{"build", packages}, {"run", packages}}})},
                                    {"pip_index", optional_url},
                                    {"crates_index", optional_url},
                                    {"memory", size},
                                    {"env", env},
                                    {"vars", vars},
                                    {"secrets", secrets},
                                    {"recipes", list(filled)},
                                    {"never_bundle", wildcards}});

  const Schema* acceptable_check = choice("a check whose findings can be accepted", [] {
    return Strings{"tags",
                   "contents",
                   "extension-suffix",
                   "machine",
                   "float-abi",
                   "page-alignment",
                   "executable-stack",
                   "single-copy",
                   "instructions",
                   "gpu-targets",
                   "required-features",
                   "libraries",
                   "symbol-versions",
                   "symbols"};
  });
  const Schema* accepted_finding =
      make({.fields = {{"check", acceptable_check}, {"files", list(filled)}, {"reason", filled}},
            .required = {"check", "files"}});

  const Schema* variant =
      make({.fields = {{"from", name}, {"env", env}, {"target", make({.fields = hardware()})}}});

  const Schema* recipe = document({{"name", name},
                                   {"description", any},
                                   {"extends", filled},
                                   {"maturity", maturity},
                                   {"amend", flag},
                                   {"variants", map(name, variant)}},
                                  {{"version", version},
                                   {"vars", vars},
                                   {"needs", list(need, appended_by_overrides)},
                                   {"source", sources()},
                                   {"packages", make({.fields = {{"build", packages},
                                                                 {"run", packages},
                                                                 {"host", packages},
                                                                 {"pip", requirements},
                                                                 {"pip_run", requirements}}})},
                                   {"rust", rust},
                                   {"env", env},
                                   {"patches", list(patch(), appended_by_overrides)},
                                   {"steps", list(step())},
                                   {"artifacts", list(inner_path)},
                                   {"secrets", secrets},
                                   {"test", list(test, appended_by_overrides)},
                                   {"never_bundle", wildcards},
                                   {"guarded_symbols", wildcards},
                                   {"accepted_findings", list(accepted_finding, appended_by_overrides)},
                                   {"waived_features", list(name, appended_by_overrides)},
                                   {"memory_per_job", size},
                                   {"disk", size}});

  const Schema* builtin_step =
      document({{"description", any}, {"inputs", vars}},
               {{"packages", make({.fields = {{"build", packages}, {"host", packages}}})},
                {"env", env},
                {"incremental", flag},
                {"files", list(filled)},
                {"fetch", script},
                {"run", script}});
};

const Formats& formats() {
  static const Formats all;
  return all;
}

}  // namespace

const Schema& get_profile_schema() {
  return *formats().profile;
}

const Schema& get_recipe_schema() {
  return *formats().recipe;
}

const Schema& get_builtin_step_schema() {
  return *formats().builtin_step;
}

const TextRule& get_name_rule() {
  return *formats().name->text;
}

}  // namespace t4p::config
