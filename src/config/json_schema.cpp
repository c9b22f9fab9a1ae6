#include <nlohmann/json.hpp>

#include "schema.hpp"
#include "t4p/config/loader.hpp"

namespace t4p::config {
namespace {

using Json = nlohmann::json;

// From POSIX's expressions to ECMAScript's.
std::string convert_to_ecmascript(std::string pattern) {
  const StringMap spellings{{"[:space:]", R"(\s)"}, {"[:cntrl:]", R"(\x00-\x1f)"}, {"[][", R"([\]\[)"}};
  for (const auto& [posix, ecma] : spellings) {
    for (size_t at = 0; (at = pattern.find(posix, at)) != std::string::npos; at += ecma.size())
      pattern.replace(at, posix.size(), ecma);
  }
  return pattern;
}

Json convert_text_rule(const TextRule& rule) {
  Json text{{"type", "string"}};
  if (!rule.what.empty() && !rule.hint.empty()) text["description"] = rule.hint;
  if (rule.choices != nullptr) text["enum"] = rule.choices();
  if (!rule.pattern.empty() && rule.pattern != ".+")
    text["pattern"] = "^(" + convert_to_ecmascript(rule.pattern) + ")$";
  if (!rule.forbidden.empty()) text["not"] = {{"pattern", convert_to_ecmascript(rule.forbidden)}};
  return text;
}

Json convert_schema(const Schema& schema);

Json convert_map_schema(const Schema& schema) {
  Json map{{"type", Json::array({"object", "null"})}};
  for (const auto& field : schema.fields) map["properties"][field.key] = convert_schema(*field.schema);
  map["additionalProperties"] =
      schema.other_values != nullptr ? convert_schema(*schema.other_values) : Json(false);
  if (!schema.required.empty()) map["required"] = schema.required;
  for (const auto& key : schema.exactly_one_of) map["oneOf"].push_back({{"required", Json::array({key})}});
  for (const auto& keys : schema.dependencies) {
    Json choices;
    for (const auto& key : Strings(keys.begin() + 1, keys.end()))
      choices.push_back({{"required", Json::array({key})}});
    map["dependencies"][keys.front()]["allOf"].push_back({{"anyOf", choices}});
  }
  return map;
}

Json convert_schema(const Schema& schema) {
  Json types = Json::array();
  if (schema.text != nullptr) {
    types.push_back(convert_text_rule(*schema.text));
    // An editor's YAML gives scalars types, which t4p's does not.
    types.push_back({{"type", Json::array({"string", "number", "boolean"})}, {"pattern", R"(\$\{\{)"}});
  }
  if (schema.items != nullptr)
    types.push_back({{"type", Json::array({"array", "null"})}, {"items", convert_schema(*schema.items)}});
  if (!schema.fields.empty() || schema.other_values != nullptr) types.push_back(convert_map_schema(schema));
  return types.size() == 1 ? types.front() : Json{{"anyOf", types}};
}

}  // namespace

std::string render_json_schema(const std::string& kind) {
  Json schema = convert_schema(kind == "profile" ? get_profile_schema() : get_recipe_schema());
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "t4p " + kind;
  return schema.dump() + "\n";
}

}  // namespace t4p::config
