#pragma once

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "t4p/fetch/fetch.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/hash.hpp"
#include "testing.hpp"

#if __has_include(<catch2/generators/catch_generators.hpp>)
#include <catch2/generators/catch_generators.hpp>
#endif

namespace t4p::fetch {

// Runs `action` in a child process, which ends with its result.
inline pid_t run_in_child(const std::function<int()>& action) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(action());
  } catch (const Interrupted& stop) {
    _exit(128 + stop.signal);
  } catch (...) {
    _exit(1);
  }
}

inline int wait_for_exit(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

inline Error catch_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("nothing failed");
}

inline unsigned get_mode(const fs::path& path) {
  return static_cast<unsigned>(fs::status(path).permissions());
}

// A scratch directory, and server.py serving it.
class TestServer {
 public:
  TestServer() {
    for (const char* name : {"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
                             "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE"}) {
      unsetenv(name);
    }
    fs::create_directories(top / "files");
    write_file(top / "gitconfig", "");
    setenv("GIT_CONFIG_GLOBAL", (top / "gitconfig").c_str(), 1);
    setenv("XDG_CONFIG_HOME", (top / "config").c_str(), 1);
    setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
  }
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer() {
    control_sockets_.clear();
    for (const pid_t server : servers_) wait_for_exit(server);
  }

  std::string get_url(const std::string& path) {
    if (port_.empty()) port_ = start_server({});
    return "http://127.0.0.1:" + port_ + "/" + path;
  }

  // Its certificate is top/"ca.pem". It names a host, as Mbed TLS 2 cannot match an address.
  std::string get_tls_url(const std::string& path) {
    run_shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem "
        "-subj /CN=localhost -addext subjectAltName=DNS:localhost");
    return "https://localhost:" + start_server({top / "ca.pem", top / "key.pem"}) + "/" + path;
  }

  std::string get_url_with_login(const std::string& login, const std::string& path) {
    return get_url("private/" + path).insert(std::string_view("http://").size(), login + "@");
  }

  std::string run_shell(const std::string& commands) const {
    return trim(capture_output({"bash", "-ec", "cd " + shell_quote(top.string()) + "\n" + commands}));
  }

  std::string run_git_script(const std::string& commands) const {
    return run_shell(R"(top=$PWD
      export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
      create() { git init -qb main "$top/git/$1"; cd "$top/git/$1"; git config uploadpack.allowAnySHA1InWant true; }
      save() { echo "$1" > state; git add -A; git commit -qm "$1"; }
      pin() {
        git config -f .gitmodules "submodule.$1.path" "$1"; git config -f .gitmodules "submodule.$1.url" "$2"
        mkdir -p "$1"; git update-index --add --cacheinfo "160000,$(git -C "$top/git/$3" rev-parse "$4"),$1"
      }
      )" + commands);
  }

  Strings list_requests() const { return split(try_read_file(top / "requests.log").value_or(""), '\n'); }

  size_t count_bytes_served() const {
    size_t total = 0;
    for (const auto& request : list_requests()) total += std::stoul(request);
    return total;
  }

  // The exit code of `action`, sent SIGTERM once it has reached the server.
  int interrupt_during(const std::function<void()>& action) const {
    const pid_t child = run_in_child([&] {
      watch_stop_signals();
      action();
      return 0;
    });
    const auto start = std::chrono::steady_clock::now();
    const auto is_before_deadline = [&] {
      return std::chrono::steady_clock::now() - start < std::chrono::seconds(15);
    };
    while (list_requests().empty() && is_before_deadline())
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    kill(child, SIGTERM);
    const int code = wait_for_exit(child);
    CHECK(is_before_deadline());
    return code;
  }

  TempDirectory scratch;
  fs::path top = scratch.path();
  fs::path out = top / "out";
  std::string log;
  Fetcher fetcher{.cache = top / "cache",
                  .log = [this](std::string_view text) { log += text; },
                  .retry_delay = std::chrono::milliseconds(1)};

 private:
  std::string start_server(const Strings& tls_files) {
    std::array<int, 2> sockets{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0);
    control_sockets_.emplace_back(sockets[0]);
    Strings argv{"python3", fs::path(__FILE__).replace_filename("server.py"), top};
    append(argv, tls_files);
    servers_.push_back(run_in_child([&] {
      std::vector<char*> pointers;
      for (auto& word : argv) pointers.push_back(word.data());
      pointers.push_back(nullptr);
      dup2(sockets[1], STDIN_FILENO);
      dup2(sockets[1], STDOUT_FILENO);
      return execvp(pointers[0], pointers.data());
    }));
    close(sockets[1]);
    std::string port;
    for (char digit = 0; read(sockets[0], &digit, 1) == 1 && digit != '\n';) port += digit;
    REQUIRE_FALSE(port.empty());
    return port;
  }

  std::vector<Fd> control_sockets_;
  std::vector<pid_t> servers_;
  std::string port_;
};

}  // namespace t4p::fetch
