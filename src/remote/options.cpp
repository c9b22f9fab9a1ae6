// The values of --cache and --workers.

#include <curl/curl.h>
#include <fmt/core.h>

#include <cstring>

#include "t4p/remote/remote.hpp"

namespace t4p::remote {
namespace {

struct CacheUrlParts {
  std::string scheme;
  std::string user_information;
  std::string location;  // HOST[:PORT][/PATH]

  std::string format_without_credentials() const { return (scheme.empty() ? "" : scheme + "://") + location; }
};

// Splits at the last '@', so that a password can have any character.
CacheUrlParts split_cache_url(std::string text) {
  CacheUrlParts parts;
  const size_t scheme_size = text.find_first_of(":/@");
  if (scheme_size != std::string::npos && text.substr(scheme_size).starts_with("://")) {
    for (const unsigned char character : text.substr(0, scheme_size))
      parts.scheme += static_cast<char>(std::tolower(character));
    text.erase(0, scheme_size + std::strlen("://"));
  }
  const size_t separator = text.rfind('@');
  if (separator != std::string::npos) parts.user_information = text.substr(0, separator);
  parts.location = text.substr(separator + 1);
  return parts;
}

// For example "cache:6379", "[::1]:80/path", ":password@cache" or "redis:/cache".
bool resembles_server_address(const std::string& text) {
  return text.substr(0, text.find('/')).contains(':');
}

toolchain::Worker parse_worker(const std::string& text) {
  const size_t slash = text.rfind('/');
  const std::string job_count = slash == std::string::npos ? "" : text.substr(slash + 1);
  const bool has_job_count = slash != std::string::npos && !text.substr(0, slash).ends_with(":/");
  toolchain::Worker worker{.destination = has_job_count ? text.substr(0, slash) : text};
  if (has_job_count && job_count.size() <= 4 && !matches_any({"*[!0-9]*"}, job_count))
    worker.jobs = std::atoi(job_count.c_str());
  if (matches_any({"", "-*", "*[[:space:]]*"}, worker.destination) ||
      (has_job_count && (worker.jobs < 1 || worker.jobs > max_worker_job_count))) {
    throw Error(ExitCode::bad_input, "--workers takes [USER@]HOST[/JOBS], not '" + text + "'",
                "separate several with commas");
  }
  return worker;
}

}  // namespace

toolchain::SharedCache parse_cache(const std::string& text) {
  if (text.empty()) throw Error(ExitCode::bad_input, "--cache needs a directory or a URL");
  if (!resembles_server_address(text)) return {.directory = fs::absolute(text)};
  const CacheUrlParts parts = split_cache_url(text);
  const bool is_file_url = text.starts_with("file:/");
  const std::string public_url = is_file_url ? text : parts.format_without_credentials();
  if (parts.scheme.empty() && !is_file_url) {
    throw Error(ExitCode::bad_input, fmt::format("--cache '{}' has no URL scheme", public_url),
                "write redis://HOST:PORT or http://HOST:PORT for a server, or ./NAME for a directory");
  }

  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const auto get_part = [&](CURLUPart part, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(url.get(), part, &value, flags);
    const std::unique_ptr<char, void (*)(void*)> owner(value, curl_free);
    return std::string(value != nullptr ? value : "");
  };
  const bool is_valid =
      curl_url_set(url.get(), CURLUPART_URL, public_url.c_str(), CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
  if (is_valid && is_file_url) return {.directory = get_part(CURLUPART_PATH, CURLU_URLDECODE)};
  if (!is_valid || public_url.find_first_of("|?#") != std::string::npos ||
      (parts.scheme != "http" && parts.scheme != "redis")) {
    // Without its "@HOST", a password would be in `public_url`.
    const bool may_have_password =
        !is_valid && parts.user_information.empty() && parts.location.contains(':');
    throw Error(
        ExitCode::bad_input,
        fmt::format("--cache takes a directory, or an http:// or redis:// URL, not '{}'",
                    may_have_password ? parts.scheme + "://..." : public_url.substr(0, public_url.find('?'))),
        "the form is SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]; reach a TLS server through a tunnel");
  }

  toolchain::SharedCache cache{.scheme = parts.scheme,
                               .host = get_part(CURLUPART_HOST),
                               .port = get_part(CURLUPART_PORT),
                               .path = get_part(CURLUPART_PATH)};
  if (cache.host.starts_with('[')) cache.host = cache.host.substr(1, cache.host.size() - 2);
  if (cache.port.empty()) cache.port = cache.scheme == "http" ? "80" : "6379";
  while (cache.path.ends_with('/')) cache.path.pop_back();
  if (const size_t colon = parts.user_information.find(':'); colon != std::string::npos) {
    cache.user = parts.user_information.substr(0, colon);
    cache.password = parts.user_information.substr(colon + 1);
  } else {
    (cache.scheme == "redis" ? cache.password : cache.user) = parts.user_information;
  }
  return cache;
}

void mask_cache_credentials(std::span<char*> argv) {
  for (size_t index = 1; index < argv.size(); ++index) {
    const std::string_view argument = argv[index];
    if (std::string_view(argv[index - 1]) != "--cache" && !argument.starts_with("--cache=")) continue;
    const size_t scheme_end = argument.find("://");
    const size_t end = argument.rfind('@');
    if (end == std::string_view::npos || scheme_end > end) continue;
    char* original = std::exchange(argv[index], strdup(argv[index]));
    std::fill(original + scheme_end + std::strlen("://"), original + end, '*');
  }
}

std::vector<toolchain::Worker> parse_workers(const std::string& list) {
  constexpr size_t max_worker_count = sandbox::Relay::max_service_count - 1;
  std::vector<toolchain::Worker> workers;
  for (const auto& text : split(list, ',')) workers.push_back(parse_worker(trim(text)));
  if (workers.size() > max_worker_count)
    throw Error(ExitCode::bad_input, fmt::format("--workers takes at most {} machines", max_worker_count));
  return workers;
}

}  // namespace t4p::remote
