// Chooses a source archive from a project's page in a package index (PEP 503).

#include <curl/curl.h>
#include <fmt/core.h>
#include <libxml/HTMLparser.h>
#include <libxml/xpath.h>

#include <algorithm>

#include "network.hpp"
#include "t4p/python/requirement.hpp"

namespace t4p::fetch {
namespace {

class Url {
 public:
  // `link` may be relative to `base`. A malformed one leaves the base.
  explicit Url(const std::string& base, const std::string& link = {}) {
    set(CURLUPART_URL, base);
    if (!link.empty()) set(CURLUPART_URL, link);
  }

  void set(CURLUPart part, const std::string& text) {
    curl_url_set(handle_.get(), part, text.empty() ? nullptr : text.c_str(), 0);
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(handle_.get(), part, &text, flags);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return text != nullptr ? text : "";
  }

  Strings get_origin() const {
    return {get(CURLUPART_SCHEME), get(CURLUPART_HOST), get(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
};

struct SourceArchive {
  config::Download download;
  std::string version;
  std::string requires_python;
  bool yanked = false;
};

// Returns the attributes of each link.
std::vector<StringMap> parse_links(const Page& page) {
  xmlInitParser();
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> document(
      htmlReadMemory(page.text.data(), static_cast<int>(page.text.size()), nullptr, "UTF-8",
                     HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET),
      xmlFreeDoc);
  if (!document) return {};
  const std::unique_ptr<xmlXPathContext, void (*)(xmlXPathContext*)> context(
      xmlXPathNewContext(document.get()), xmlXPathFreeContext);
  const std::unique_ptr<xmlXPathObject, void (*)(xmlXPathObject*)> found(
      xmlXPathEval(reinterpret_cast<const xmlChar*>("//a[@href]"), context.get()), xmlXPathFreeObject);
  const auto text = [](const xmlChar* characters) {
    return characters != nullptr ? reinterpret_cast<const char*>(characters) : "";
  };
  std::vector<StringMap> links(found ? xmlXPathNodeSetGetLength(found->nodesetval) : 0);
  for (size_t index = 0; index < links.size(); ++index) {
    for (const xmlAttr* attribute = found->nodesetval->nodeTab[index]->properties; attribute != nullptr;
         attribute = attribute->next)
      links[index][text(attribute->name)] =
          attribute->children != nullptr ? text(attribute->children->content) : "";
  }
  return links;
}

// Empty unless `file` is a source archive of that project.
std::string parse_archive_version(const std::string& file, const std::string& project) {
  const size_t dash = file.rfind('-');
  if (dash == std::string::npos || python::normalize_name(file.substr(0, dash)) != project) return {};
  for (const std::string_view suffix : {".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".zip"}) {
    if (file.ends_with(suffix)) return file.substr(dash + 1, file.size() - suffix.size() - dash - 1);
  }
  return {};
}

std::vector<SourceArchive> list_archives(const std::string& project, const std::string& index,
                                         const Fetcher& fetcher) {
  const Url index_url(index);
  const Page page = read_page(index + (index.ends_with('/') ? "" : "/") + project + "/" +
                                  (index.starts_with("file:") ? "index.html" : ""),
                              fetcher);
  std::vector<SourceArchive> archives;
  for (auto& link : parse_links(page)) {
    Url url(page.url, link["href"]);
    const std::string version =
        parse_archive_version(fs::path(url.get(CURLUPART_PATH, CURLU_URLDECODE)).filename(), project);
    // A server's page must not lead to this machine's files.
    if (version.empty() || (url.get(CURLUPART_SCHEME) == "file" && !index.starts_with("file:"))) continue;
    // The hash will be a file's name in the store.
    const std::string hash = url.get(CURLUPART_FRAGMENT);
    const bool is_valid =
        hash.starts_with("sha256=") && hash.size() == 7 + 64 && !matches_any({"*=*[!0-9a-f]*"}, hash);
    url.set(CURLUPART_FRAGMENT, "");
    for (const auto part : {CURLUPART_USER, CURLUPART_PASSWORD}) {
      if (url.get_origin() == index_url.get_origin()) url.set(part, index_url.get(part));
    }
    archives.push_back({{url.get(CURLUPART_URL), is_valid ? hash.substr(7) : ""},
                        version,
                        link["data-requires-python"],
                        link.contains("data-yanked")});
  }
  return archives;
}

// As pip does, ignores a Requires-Python that cannot be parsed.
bool supports_python(const SourceArchive& archive, const std::string& python) {
  try {
    // Distributions ship late patch levels.
    return python::parse_requirement("python" + archive.requires_python).is_satisfied_by(python + ".99");
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

config::Download find_on_pypi(const config::Source& source, const config::Profile& profile,
                              const Fetcher& fetcher) {
  const auto requested = python::parse_requirement(source.origin);
  auto archives = list_archives(
      requested.name, profile.pip_index.empty() ? python::default_index_url : profile.pip_index, fetcher);
  const auto filter_archives = [&](const auto& predicate, const std::string& error_message,
                                   const std::string& hint) {
    std::erase_if(archives, std::not_fn(predicate));
    if (archives.empty()) throw Error(ExitCode::bad_input, error_message, hint, source.location);
  };
  filter_archives([&](const auto& archive) { return requested.is_satisfied_by(archive.version); },
                  "the index has no source archive of " + source.origin,
                  "check the version; a project that publishes only wheels needs a `git` source");
  for (const auto& archive : archives) {
    if (!source.sha256.empty() && archive.download.sha256 == source.sha256) return archive.download;
  }
  filter_archives(
      [&](const auto& archive) { return supports_python(archive, profile.target.python); },
      fmt::format("no source archive of {} is for Python {}", source.origin, profile.target.python),
      "name an older version, or a profile with a newer Python");
  filter_archives([&](const auto& archive) { return !archive.yanked || requested.is_exact(); },
                  "every source archive of " + source.origin + " has been yanked",
                  "to take one anyway, name it with ==");

  config::Download best =
      std::ranges::max(archives, python::is_less_preferred, &SourceArchive::version).download;
  const std::string file = config::get_url_file_name(best.url);
  if (best.sha256.empty() && source.sha256.empty())
    throw Error(ExitCode::bad_input, "the index gives no SHA-256 for " + file, "add `sha256` to the source",
                source.location);
  if (!best.sha256.empty() && !source.sha256.empty()) {
    throw Error(ExitCode::bad_input,
                fmt::format("the sha256 of {} is {}, not {}", file, best.sha256, source.sha256),
                "if the file was meant to change, and you trust it, write the new hash", source.location);
  }
  return {best.url, best.sha256.empty() ? source.sha256 : best.sha256};
}

}  // namespace t4p::fetch
