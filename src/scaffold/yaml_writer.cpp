#include "yaml_writer.hpp"

#include <yaml-cpp/yaml.h>

namespace t4p::scaffold {
namespace {

std::string get_escaped_text(const YAML::Emitter& emitter) {
  std::string text = emitter.c_str();
  for (size_t offset = text.find("${{"); offset != std::string::npos; offset = text.find("${{", offset + 2))
    text.insert(offset, "$");
  return text;
}

}  // namespace

const config::Node& get_starter_tables() {
  static const config::Node tables = config::read_yaml(get_share_directory() / "data/new/starters.yaml");
  return tables;
}

std::string format_scalar(const std::string& text) {
  YAML::Emitter emitter;
  // Other readers of YAML would take 3.10 for a number.
  if (!matches_any({"*[!0-9.]*"}, text)) emitter << YAML::DoubleQuoted;
  return get_escaped_text(emitter << text);
}

std::string format_flow_list(const Strings& texts) {
  YAML::Emitter emitter;
  emitter << YAML::Flow << YAML::BeginSeq;
  for (const auto& text : texts) emitter << text;
  return get_escaped_text(emitter << YAML::EndSeq);
}

}  // namespace t4p::scaffold
