#include <curl/curl.h>
#include <fmt/core.h>

#include "cache_client.hpp"
#include "t4p/toolchain/cache_protocol.hpp"

namespace t4p::remote {
namespace {

class HttpClient : public CacheClient {
 public:
  explicit HttpClient(toolchain::SharedCache cache) : cache_(std::move(cache)) {
    for (const char* header : {"Expect:", "Content-Type: application/octet-stream"})
      headers_.reset(curl_slist_append(headers_.release(), header));
  }

  std::optional<std::string> get_entry(const std::string& key) override {
    return send_request("GET", key) ? std::optional(std::move(response_body_)) : std::nullopt;
  }
  bool has_entry(const std::string& key) override { return send_request("HEAD", key); }
  void put_entry(const std::string& key, std::string_view entry) override { send_request("PUT", key, entry); }

 private:
  static size_t append_response(const char* data, size_t, size_t size, void* destination) {
    auto& body = *static_cast<std::string*>(destination);
    return body.append(data, size).size() <= toolchain::max_cache_payload_size ? size : 0;
  }

  // Returns whether the status is 200.
  bool send_request(const std::string& method, const std::string& key, std::string_view body = {}) {
    const std::string host = cache_.host.contains(':') ? "[" + cache_.host + "]" : cache_.host;
    const std::string url = fmt::format("http://{}:{}{}/{}", host, cache_.port, cache_.path, key);
    const bool has_credentials = !cache_.user.empty() || !cache_.password.empty();
    CURL* handle = handle_.get();
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, long{cache_connect_timeout_seconds});
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, long{cache_idle_timeout_seconds});
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, append_response);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &response_body_);
    if (has_credentials) {
      curl_easy_setopt(handle, CURLOPT_USERNAME, cache_.user.c_str());
      curl_easy_setopt(handle, CURLOPT_PASSWORD, cache_.password.c_str());
    }
    if (method == "HEAD") curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    if (method == "PUT") {
      curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, "PUT");
      curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers_.get());
      curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the previous option has the size.
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
    }
    response_body_.clear();
    const CURLcode result = curl_easy_perform(handle);
    if (result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST)
      throw CacheError("cannot connect to " + format_server_address(cache_));
    if (result != CURLE_OK && method == "PUT" && result != CURLE_OPERATION_TIMEDOUT) return false;
    if (result != CURLE_OK)
      throw CacheError(format_server_address(cache_) + ": " + curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    // A server may let a client read and forbid it to write.
    if (method == "PUT" ? status == 401 && has_credentials : status == 401 || status == 403)
      throw_authentication_error(cache_, fmt::format("HTTP {}", status));
    return status == 200;
  }

  toolchain::SharedCache cache_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
  std::string response_body_;
};

}  // namespace

std::unique_ptr<CacheClient> create_http_client(const toolchain::SharedCache& cache) {
  return std::make_unique<HttpClient>(cache);
}

}  // namespace t4p::remote
