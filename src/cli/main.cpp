#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>

#include "command_line.hpp"
#include "commands.hpp"
#include "display.hpp"
#include "t4p/remote/remote.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::cli {
namespace {

// apt, pip and skopeo know fewer names for these settings than git and curl do.
void unify_network_settings() {
  if (const char* file = fetch::get_certificate_file()) setenv("SSL_CERT_FILE", std::string(file).c_str(), 1);
  const StringMap names{
      {"HTTP_PROXY", "http_proxy"}, {"HTTPS_PROXY", "https_proxy"}, {"NO_PROXY", "no_proxy"}};
  for (const auto& [upper, lower] : names) {
    if (const char* value = std::getenv(upper.c_str())) setenv(lower.c_str(), value, 0);
  }
}

// A run holds each of its checkpoints open.
void raise_open_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 1 << 14));
  setrlimit(RLIMIT_NOFILE, &files);
}

int print_error(const Error& error) {
  std::fputs(error.render().c_str(), stderr);
  return static_cast<int>(error.code);
}

}  // namespace

int run_and_report_errors(const std::function<int()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    return print_error(error);
  } catch (const Interrupted& stop) {
    fmt::print(stderr, "{}; the same command resumes from here\n",
               stop.signal == SIGALRM ? "the time limit is reached" : "interrupted");
    return 128 + stop.signal;
  } catch (const fs::filesystem_error& error) {
    return print_error({ExitCode::missing_host_requirement,
                        fmt::format("{}: {}", error.path1().string(), error.code().message())});
  } catch (const std::exception& error) {
    return print_error({ExitCode::step_failed, error.what()});
  }
}

}  // namespace t4p::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if an error cannot be printed.
  using namespace t4p;
  return cli::run_and_report_errors([&] {
    remote::mask_cache_credentials({argv, argv + argc});
    watch_stop_signals();
    cli::unify_network_settings();
    cli::raise_open_file_limit();
    cli::start_display();
    return cli::run_command_line(argc, argv);
  });
}
