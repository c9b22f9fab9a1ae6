#include "test_server.hpp"

namespace t4p::fetch {
namespace {

struct Downloads : TestServer {
  Downloads() { write_file(top / "files/data", content); }
  fs::path download_content(const std::string& from) const {
    return download({from, sha256(content)}, fetcher);
  }
  Error get_fetch_error(const std::string& from) const {
    return catch_error([&] { download_content(from); });
  }
  std::string content = std::string(100'000, 'x');
};

TEST_CASE_METHOD(Downloads, "a download is fetched once, and again if it is damaged") {
  const fs::path file = download_content(get_url("files/data"));
  CHECK(read_file(file) == content);
  CHECK(download_content(get_url("files/data")) == file);
  CHECK(list_requests().size() == 1);
  write_file(file, "damaged");
  CHECK(read_file(download_content(get_url("moved/files/data"))) == content);
}

TEST_CASE_METHOD(Downloads, "a wrong hash names both hashes and keeps nothing") {
  write_file(top / "files/other", "other");
  const Error error = get_fetch_error(get_url("files/other"));
  CHECK(error.code == ExitCode::step_failed);
  CHECK_THAT(error.what(), says("its sha256 is " + sha256("other") + ", not " + sha256(content)));
  for (const auto& file : list_directory(fetcher.cache)) CHECK(file.extension() == ".lock");
}

TEST_CASE_METHOD(Downloads, "a new URL with the old hash does not get the old file") {
  download_content(get_url("files/data"));
  write_file(top / "files/next", "next");
  CHECK_THAT(get_fetch_error(get_url("files/next")).what(), says("its sha256 is " + sha256("next")));
  CHECK(read_file(download_by_hash({get_url("files/next"), sha256(content)}, fetcher)) == content);
}

TEST_CASE_METHOD(Downloads, "transient errors are retried") {
  const std::string fault_mode = GENERATE("busy-3", "drop-3");
  CHECK(read_file(download_content(get_url(fault_mode + "/files/data"))) == content);
  CHECK(list_requests().size() == 4);
}

TEST_CASE_METHOD(Downloads, "retries are bounded, and a missing file gets none") {
  CHECK_THAT(get_fetch_error(get_url("files/absent")).what(), says("404"));
  CHECK(list_requests().size() == 1);
  const Error error = get_fetch_error(get_url("busy-9/files/data"));
  CHECK(error.code == ExitCode::step_failed);
  CHECK_THAT(error.what(), says("503") && says("4 attempts"));
  CHECK(list_requests().size() == 5);
}

TEST_CASE_METHOD(Downloads, "a stalled download times out") {
  fetcher.max_attempts = 1;
  fetcher.stall_timeout = std::chrono::seconds(1);
  CHECK_THAT(get_fetch_error(get_url("stall/files/data")).what(), says("too slow"));
}

TEST_CASE_METHOD(Downloads, "a stop signal ends a stalled download") {
  const std::string from = get_url("stall/files/data");
  CHECK(interrupt_during([&] { download_content(from); }) == 128 + SIGTERM);
}

TEST_CASE_METHOD(Downloads, "offline, only cached downloads and local files are available") {
  fetcher.offline = true;
  const Error error = get_fetch_error(get_url("files/data"));
  CHECK(error.code == ExitCode::missing_host_requirement);
  CHECK_THAT(error.what(), says("offline"));
  const fs::path file = download_content("file://" + (top / "files/data").string());
  CHECK(list_requests().empty());
  fetcher.offline = false;
  download_content(get_url("files/data"));
  fetcher.offline = true;
  CHECK(download_content(get_url("files/data")) == file);
  CHECK(list_requests().size() == 1);
}

TEST_CASE_METHOD(Downloads, "a download's password is sent but never shown") {
  CHECK_THAT(get_fetch_error(get_url_with_login("user:mistaken", "files/data")).what(),
             says("401") && !says("mistaken"));
  CHECK(read_file(download_content(get_url_with_login("user:secret", "files/data"))) == content);
  CHECK_THAT(log, says("***@127.0.0.1") && !says("secret"));
}

TEST_CASE_METHOD(Downloads, "a download takes the environment's proxy and certificates") {
  const std::string from = get_tls_url("files/data");
  CHECK_THAT(get_fetch_error(from).hint, says("SSL_CERT_FILE"));
  setenv("SSL_CERT_FILE", (top / "ca.pem").c_str(), 1);
  setenv("https_proxy", get_url("").c_str(), 1);
  CHECK(read_file(download_content(from)) == content);
  CHECK_THAT(list_requests().at(0), says("0 localhost:"));
}

TEST_CASE_METHOD(Downloads, "processes share one download") {
  const std::string from = get_url("files/data");
  std::array<pid_t, 4> children{};
  for (auto& child : children)
    child = run_in_child([&] { return read_file(download_content(from)) == content ? 0 : 1; });
  for (const pid_t child : children) CHECK(wait_for_exit(child) == 0);
  CHECK(list_requests().size() == 1);
}

}  // namespace
}  // namespace t4p::fetch
