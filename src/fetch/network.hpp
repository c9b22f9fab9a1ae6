#pragma once

// Retries, logging and certificates, shared by downloads and git.

#include "t4p/fetch/fetch.hpp"

namespace t4p::fetch {

// A retryable failure: a timeout, a dropped connection, a busy server.
struct TransientError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Repeats `attempt` while it throws TransientError, up to `fetcher.max_attempts` times.
void run_with_retries(const std::string& url, const Fetcher& fetcher, const std::function<void()>& attempt);
[[noreturn]] void fail_fetch(const std::string& url, const std::string& cause, const std::string& hint);
bool is_retryable_status(long http_status);

struct Page {
  std::string url;  // After any redirects, with no password.
  std::string text;
};
// Under --offline, returns the cached copy.
Page read_page(const std::string& url, const Fetcher& fetcher);

void log_line(const Fetcher& fetcher, const std::string& line);
// Throws Interrupted after a stop signal.
void sleep_interruptibly(std::chrono::milliseconds time);

// Null unless the environment names one.
const char* get_certificate_directory();
constexpr auto certificate_hint = "for a private certificate authority, name its file in SSL_CERT_FILE";

}  // namespace t4p::fetch
