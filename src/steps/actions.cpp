#include "t4p/steps/actions.hpp"

#include <fmt/core.h>

#include "t4p/util/redaction.hpp"

namespace t4p::steps {
namespace {

std::string describe_origin(const DebianSource& source) {
  return fmt::format("Debian's {} from {}", source.package.name, source.index.mirrors->suite);
}
std::string describe_origin(const GitSource& source) {
  std::string text = source.url.text;
  for (const auto& [name, value] :
       StringMap{{"branch", source.branch}, {"commit", source.commit}, {"tag", source.tag}}) {
    if (!value.empty()) text += fmt::format(", {} {}", name, value);
  }
  return text;
}
std::string describe_origin(const UrlSource& source) {
  return fmt::format("{}, sha256 {}", source.download.url, source.download.sha256);
}
std::string describe_origin(const PypiSource& source) {
  return source.requirement + " from pip's index" +
         (source.sha256.empty() ? "" : ", sha256 " + source.sha256);
}
std::string describe_origin(const PathSource& source) {
  return source.content.cache_id.substr(0, source.content.cache_id.find('\n'));
}

void add_script(Description& description, const std::string& label, const config::Script& script) {
  description.commands.push_back(label + trim(script.text));
  description.env.insert_range(script.env);
}

void add_package_names(Description& description, const Packages& packages) {
  for (const auto& package : packages) description.packages.push_back(package.name);
}

void add_details(Description&, const auto&) {}

void add_details(Description& description, const InstallPackages& action) {
  add_package_names(description, action.packages);
}
void add_details(Description& description, const UnpackHostPackages& action) {
  add_package_names(description, action.packages);
}
void add_details(Description& description, const DownloadWheels& action) {
  description.packages = action.requirements;
}
void add_details(Description& description, const FetchWheel& action) {
  description.sources = {describe_origin(UrlSource{action.download})};
}

void add_details(Description& description, const FetchSource& action) {
  const std::string origin =
      std::visit([](const auto& source) { return describe_origin(source); }, action.origin);
  description.sources = {action.directory.empty() ? origin : origin + ", into " + action.directory};
}
void add_details(Description& description, const ApplyPatch& action) {
  const auto& [file, download] = action.patch;
  description = {.sources = {download ? download->url : file.value().path.string()}, .env = action.env};
  if (action.unless) add_script(description, "unless: ", *action.unless);
}
void add_details(Description& description, const RunCommand& action) {
  description = {.env = action.env, .directory = action.directory};
  add_script(description, "", action.script);
  for (const auto& name : action.secret_names) description.env[name] = redaction_mark;
}
void add_details(Description& description, const TestWheels& action) {
  for (const auto& test : action.tests) add_script(description, test.python ? "python: " : "", test.script);
}

}  // namespace

std::string get_kind(const Action& action) {
  return std::visit([](const auto& typed) { return typed.kind; }, action);
}

void visit_action(graph::FieldVisitor& visitor, const Action& action) {
  visit_value(visitor, action);
}

const Root* find_root(const Action& action) {
  return std::visit(
      [](const auto& typed) -> const Root* {
        if constexpr (requires { typed.root.value; }) return &typed.root.value;
        if constexpr (requires { typed.root.system; }) return &typed.root;
        return nullptr;
      },
      action);
}

Description describe(const Action& action) {
  Description description;
  std::visit([&](const auto& typed) { add_details(description, typed); }, action);
  for (auto& source : description.sources) source = redact(source);
  for (auto& command : description.commands) command = redact(command);
  description.env = redact(std::move(description.env));
  return description;
}

}  // namespace t4p::steps
