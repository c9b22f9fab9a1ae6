#include "network.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "t4p/util/cancellation.hpp"
#include "t4p/util/redaction.hpp"

namespace t4p::fetch {
namespace {

const char* get_first_variable(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return nullptr;
}

}  // namespace

void run_with_retries(const std::string& url, const Fetcher& fetcher, const std::function<void()>& attempt) {
  auto delay = fetcher.retry_delay;
  for (int number = 1;; ++number, delay *= 2) {
    throw_if_stopped();
    try {
      return attempt();
    } catch (const TransientError& error) {
      if (number >= fetcher.max_attempts) {
        fail_fetch(url, fmt::format("{} ({} attempts)", error.what(), number),
                   "check the network and the proxy variables, then run the same command again");
      }
      log_line(fetcher, fmt::format("{}; trying again", error.what()));
    }
    sleep_interruptibly(delay);
  }
}

void fail_fetch(const std::string& url, const std::string& cause, const std::string& hint) {
  throw Error(ExitCode::step_failed, redact(fmt::format("cannot fetch {}: {}", url, cause)), hint);
}

bool is_retryable_status(long http_status) {
  return http_status >= 500 || http_status == 408 || http_status == 429;
}

void require_network(const Fetcher& fetcher, const std::string& what) {
  if (!fetcher.offline) return;
  throw Error(ExitCode::missing_host_requirement,
              redact(what + " is not in the store, and --offline forbids the download"),
              "run once without --offline");
}

void log_line(const Fetcher& fetcher, const std::string& line) {
  if (fetcher.log) fetcher.log(redact(line) + "\n");
}

void sleep_interruptibly(std::chrono::milliseconds time) {
  constexpr std::chrono::milliseconds slice{20};
  for (; time.count() > 0; time -= slice) {
    std::this_thread::sleep_for(std::min(time, slice));
    throw_if_stopped();
  }
}

const char* get_certificate_file() {
  return get_first_variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"});
}

const char* get_certificate_directory() {
  return get_first_variable({"SSL_CERT_DIR", "GIT_SSL_CAPATH"});
}

}  // namespace t4p::fetch
