#include "sbom.hpp"

#include <nlohmann/json.hpp>

#include "t4p/python/requirement.hpp"
#include "t4p/util/url.hpp"

namespace t4p::wheel {
namespace {

using nlohmann::json;

json make_component(const std::string& name, const std::string& version, const std::string& purl) {
  json entry{{"type", "library"}, {"name", name}};
  if (!version.empty()) entry["version"] = version;
  if (!purl.empty()) entry["purl"] = purl;
  return entry;
}

json make_source_component(const SourceComponent& source) {
  json entry = make_component(source.name, source.version, "");
  if (!source.sha256.empty())
    entry["hashes"] = json::array({{{"alg", "SHA-256"}, {"content", source.sha256}}});
  if (!source.url.empty()) {
    entry["externalReferences"] =
        json::array({{{"type", source.sha256.empty() ? "vcs" : "source-distribution"}, {"url", source.url}}});
  }
  return entry;
}

}  // namespace

std::string make_sbom(const WheelArchive& contents, const BundleRequest& request,
                      const std::vector<BundledLibrary>& bundled) {
  const std::string name =
      python::normalize_name(get_header_values(contents.get_metadata_file("METADATA"), "Name").front());
  const std::string version = get_header_values(contents.get_metadata_file("METADATA"), "Version").front();
  json wheel = make_component(name, version, "pkg:pypi/" + name + "@" + url_encode(version));
  wheel["bom-ref"] = name;
  for (const auto& source : request.sources)
    wheel["pedigree"]["ancestors"].push_back(make_source_component(source));

  json libraries = json::array();
  Strings files;
  for (const auto& [file, origin] : bundled) {
    const std::string package = origin.package.empty() ? fs::path(file).filename().string() : origin.package;
    libraries.emplace_back(make_component(package, origin.version, origin.purl))["bom-ref"] = file;
    files.push_back(file);
  }
  const json tool{{"type", "application"}, {"name", "t4p"}, {"version", request.tool_version}};
  const json sbom{{"bomFormat", "CycloneDX"},
                  {"specVersion", "1.6"},
                  {"version", 1},
                  {"metadata", {{"component", wheel}, {"tools", {{"components", json::array({tool})}}}}},
                  {"components", libraries},
                  {"dependencies", json::array({{{"ref", name}, {"dependsOn", files}}})}};
  return sbom.dump(1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace t4p::wheel
