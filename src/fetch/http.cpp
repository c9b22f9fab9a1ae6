#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "network.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/file_lock.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/url.hpp"

namespace t4p::fetch {
namespace {

struct TransferState {
  Fd file;
  const Fetcher& fetcher;
  curl_off_t reported_percent = 0;
  std::exception_ptr failure;  // No exception may pass through libcurl.
};

size_t write_chunk(char* bytes, size_t, size_t count, void* context) {
  auto& state = *static_cast<TransferState*>(context);
  try {
    write_all(state.file.get(), {bytes, count});
    return count;
  } catch (...) {
    state.failure = std::current_exception();
    return 0;
  }
}

int report_progress(void* context, curl_off_t total_bytes, curl_off_t received_bytes, curl_off_t,
                    curl_off_t) {
  constexpr curl_off_t min_reported_bytes = 1 << 20;
  auto& state = *static_cast<TransferState*>(context);
  const curl_off_t percent = total_bytes > min_reported_bytes ? received_bytes / (total_bytes / 100) : 0;
  try {
    if (percent > std::exchange(state.reported_percent, percent))
      log_line(state.fetcher, fmt::format("[{}%] of {}", percent, format_size(total_bytes)));
  } catch (...) {
    state.failure = std::current_exception();
    return 1;
  }
  return stop_requested() ? 1 : 0;
}

// libcurl reads the proxy variables itself, but not those for certificates.
void configure_transfer(CURL* curl, const Fetcher& fetcher) {
  const long stall_seconds = fetcher.stall_timeout.count();
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "t4p");
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 20L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, stall_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report_progress);
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // A stop does not wait for a name server.
  if (const char* file = get_certificate_file()) curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  if (const char* directory = get_certificate_directory()) curl_easy_setopt(curl, CURLOPT_CAPATH, directory);
}

[[noreturn]] void fail_transfer(const std::string& url, CURLcode result, long status,
                                const std::string& cause) {
  switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      fail_fetch(url, cause, certificate_hint);
    case CURLE_HTTP_RETURNED_ERROR:
      if (is_retryable_status(status)) break;
      [[fallthrough]];
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_FILESIZE_EXCEEDED:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_FILE_COULDNT_READ_FILE:
      fail_fetch(url, cause, "check the URL");
    default:
      break;
  }
  throw TransientError(cause);
}

// Returns the URL after redirects. A `max_bytes` of 0 means no limit.
std::string transfer_file(const std::string& url, const fs::path& file, const Fetcher& fetcher,
                          curl_off_t max_bytes = 0) {
  TransferState state{open_file(file, O_WRONLY | O_CREAT | O_TRUNC), fetcher};
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  configure_transfer(curl.get(), fetcher);
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_MAXFILESIZE_LARGE, max_bytes);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, write_chunk);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &state);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFODATA, &state);
  const CURLcode result = curl_easy_perform(curl.get());
  throw_if_stopped();
  if (state.failure) std::rethrow_exception(state.failure);
  char* effective_url = nullptr;
  curl_easy_getinfo(curl.get(), CURLINFO_EFFECTIVE_URL, &effective_url);
  if (result == CURLE_OK) return effective_url;
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  fail_transfer(url, result, status, detail[0] != '\0' ? detail.data() : curl_easy_strerror(result));
}

fs::path fetch_file(const config::Download& what, const Fetcher& fetcher, bool verifies_url) {
  fs::path file = fetcher.cache / what.sha256;
  const fs::path url_marker = fetcher.cache / sha256(what.sha256 + strip_credentials(what.url));
  const auto is_cached = [&] {
    return (!verifies_url || fs::exists(url_marker)) && fs::is_regular_file(file) &&
           sha256_file(file) == what.sha256;
  };
  if (is_cached()) return file;
  if (!what.url.starts_with("file://")) require_network(fetcher, what.url);

  fs::create_directories(fetcher.cache);
  const Fd download_lock = lock_file(file.string() + ".lock");
  if (is_cached()) return file;  // Another process fetched it meanwhile.
  log_line(fetcher, "downloading " + what.url);
  const fs::path partial_file = file.string() + ".part";
  try {
    run_with_retries(what.url, fetcher, [&] { transfer_file(what.url, partial_file, fetcher); });
    if (const std::string found = sha256_file(partial_file); found != what.sha256) {
      fail_fetch(what.url, fmt::format("its sha256 is {}, not {}", found, what.sha256),
                 "if the file was meant to change, and you trust it, write the new hash");
    }
    fs::rename(partial_file, file);
    if (verifies_url) write_file(url_marker, "");
  } catch (...) {
    unlink(partial_file.c_str());
    throw;
  }
  return file;
}

}  // namespace

Page read_page(const std::string& url, const Fetcher& fetcher) {
  constexpr curl_off_t max_page_bytes = 64 << 20;
  const fs::path cached_page = fetcher.cache / sha256("page " + strip_credentials(url));
  if (const auto text = fetcher.offline ? try_read_file(cached_page) : std::nullopt) {
    const size_t end = text->find('\n');
    return {text->substr(0, end), text->substr(end + 1)};
  }
  require_network(fetcher, url);
  const TempDirectory scratch;
  Page page;
  run_with_retries(url, fetcher, [&] {
    page.url = strip_credentials(transfer_file(url, scratch.path() / "page", fetcher, max_page_bytes));
  });
  page.text = read_file(scratch.path() / "page");
  write_file(cached_page, page.url + "\n" + page.text);
  return page;
}

fs::path download(const config::Download& what, const Fetcher& fetcher) {
  return fetch_file(what, fetcher, true);
}

std::string read_keyring(const config::ArchiveKey& key, const Fetcher& fetcher) {
  if (!key.download) return read_file(key.file);
  return key.download->sha256.empty() ? read_page(key.download->url, fetcher).text
                                      : read_file(download(*key.download, fetcher));
}

fs::path download_by_hash(const config::Download& what, const Fetcher& fetcher) {
  return fetch_file(what, fetcher, false);
}

}  // namespace t4p::fetch
