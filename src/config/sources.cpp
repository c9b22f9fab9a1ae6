// A recipe's sources and patches.

#include <algorithm>

#include "reading.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/url.hpp"

namespace t4p::config {
namespace {

std::string to_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), ::tolower);
  return text;
}

// "./a/" and "/a" are "a", and "." is empty.
std::string normalize_member_path(const std::string& path) {
  Strings parts = split(path, '/');
  std::erase(parts, ".");
  return join(parts, "/");
}

// As git does, takes a colon before any slash for the mark of a remote.
std::string read_git_origin(const Node& node) {
  return node.text.find(':') < node.text.find('/') ? read_url(node) : node.path().string();
}

void read_git(const Node& node, Source& source) {
  if (node["tag"] && node["branch"]) {
    node["branch"].key_position.fail("'branch' cannot go with 'tag'", "keep one of them");
  }
  source.kind = Source::Kind::git;
  source.origin = read_git_origin(node["git"]);
  source.tag = node["tag"].text;
  source.branch = node["branch"].text;
  source.commit = to_lower_case(node["commit"].text);
  source.fetch_submodules = node["submodules"].flag(true);
  for (const auto& rule : node["submodules"].children) {
    const bool skip = rule.text == "skip";
    if (!skip && rule.text.find_first_of(":/") == std::string::npos) {
      rule.fail("'" + rule.text + "' is neither 'skip' nor a URL", "write skip, a URL, or a path with a '/'");
    }
    source.submodules.push_back(
        {.path = normalize_member_path(rule.key), .skip = skip, .url = skip ? "" : read_git_origin(rule)});
  }
}

std::string patched_path(const Node& path, bool system) {
  if (path.text.starts_with('/') && !system) {
    path.fail("'" + path.text + "' is not a path below the source directory",
              "write a relative path, or add 'system: true' to patch the root");
  }
  return normalize_member_path(path.text);
}

}  // namespace

std::string read_url(const Node& node) {
  register_if_secret("", node.text);
  return encode_credentials(node.text);
}

Download read_download(const Node& map) {
  return {.url = read_url(map["url"]), .sha256 = to_lower_case(map["sha256"].text)};
}

Source read_source(const Node& node, const std::string& version, const RecipeContext& context) {
  Source source{.into = normalize_member_path(node["into"].text), .location = node.position.location()};
  if (node["debian"]) {
    source.kind = Source::Kind::debian;
    source.origin = node["debian"].text;
    source.suite = node["suite"] ? node["suite"].text : context.profile.debian.suite;
    source.debian_patches = node["debian_patches"].flag(true);
  } else if (node["git"]) {
    read_git(node, source);
  } else if (node["url"]) {
    const Download download = read_download(node);
    source.kind = Source::Kind::url;
    source.origin = download.url;
    source.sha256 = download.sha256;
    source.debian_pool = node["debian_pool"].text;
  } else if (node["pypi"]) {
    source.kind = Source::Kind::pypi;
    source.origin = node["pypi"].text;
    if (!version.empty() && source.into.empty() && !matches_any({"*[<>=]*"}, source.origin))
      source.origin += "==" + version;
    source.sha256 = to_lower_case(node["sha256"].text);
  } else {
    source.kind = Source::Kind::path;
    source.origin = node["path"].path();
    source.include = node["include"].texts();
    std::error_code unreachable;
    if (context.can_verify(node["path"]) && !fs::exists(source.origin, unreachable)) {
      node["path"].fail("there is no directory " + source.origin,
                        "a relative path starts at the file that holds it");
    }
  }
  return source;
}

Patch read_patch(const Node& node, Scope& scope, const RecipeContext& context) {
  Patch patch{.system = node["system"].flag(false), .location = node.position.location()};
  if (const Node& file = node["file"]) {
    patch.file = context.can_verify(file) ? require_file(file, "patch") : file.path();
    patch.name = patch.file.filename();
  } else {
    patch.download = read_download(node);
    patch.name = get_url_file_name(patch.download->url);
  }
  if (node["strip"]) patch.strip = std::stoi(node["strip"].text);
  patch.directory = patched_path(node["directory"], patch.system);
  patch.target = patched_path(node["target"], patch.system);
  if (node["unless"]) patch.unless = expand_shell_script(node["unless"], scope);
  return patch;
}

std::string get_public_origin(const Source& source) {
  return source.origin.starts_with('/') || source.origin.starts_with("file:") ? ""
                                                                              : get_public_url(source.origin);
}

std::string get_url_file_name(const std::string& url) {
  const std::string public_url = get_public_url(url);
  const Strings parts = split(public_url.substr(0, public_url.find('#')), '/');
  // The scheme and a host, which may hold a password, are no name.
  const bool named =
      parts.size() > (url.starts_with("file:") ? 1 : 2) && parts.back() != "." && parts.back() != "..";
  return named ? parts.back() : "download";
}

}  // namespace t4p::config
