#include "t4p/sandbox/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "t4p/sandbox/namespaces.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/host.hpp"

namespace t4p::sandbox {
namespace {

Strings build_bubblewrap_command(const Strings& root, const Job& job) {
  Strings argv{host::require_program("bwrap", "bubblewrap")};
  append(argv, root);
  append(argv, {"--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
                "--hostname", "localhost", "--as-pid-1", "--chdir", "/", "--cap-drop", "ALL"});
  // What a package manager needs; nothing that could change a mount.
  for (const std::string name :
       {"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETFCAP", "SETGID", "SETUID", "SYS_CHROOT"}) {
    append(argv, {"--cap-add", "CAP_" + name});
  }
  if (!job.network) argv.emplace_back("--unshare-net");
  for (const auto& bind : job.binds)
    append(argv, {bind.writable ? "--bind" : "--ro-bind", bind.from, bind.to});
  append(argv, {"--ro-bind", get_share_directory() / "libexec/init", "/dev/.init", "/dev/.init"});
  return argv;
}

// The format is in libexec/init.cpp. Other users can read a command line, and in bubblewrap's environment
// LD_PRELOAD and similar variables would act on bubblewrap.
Fd create_command_file(const Job& job) {
  Strings records{job.directory.empty() ? "/" : job.directory};
  for (const auto& [name, value] : job.env) records.push_back(name + "=" + value);
  records.emplace_back();
  append(records, job.argv);
  std::string content;
  // A NUL in a value would start another record.
  for (const auto& record : records) content.append(record, 0, record.find('\0')).push_back('\0');
  Fd file(memfd_create("command", MFD_CLOEXEC));
  if (!file) throw_errno("create the sandbox's command file");
  write_all(file.get(), content);
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

// Parses the report of libexec/sampler.hpp.
std::vector<ProgramTime> parse_samples(std::string_view report) {
  std::vector<ProgramTime> shares;
  for (const auto& line : split(report, '\n')) {
    const Strings fields = split(line, ' ');
    const double count = std::atof(line.c_str());
    if (fields.size() > 2 && count > 0)
      shares.push_back({join({fields.begin() + 2, fields.end()}, " "), fields[1] == "emulated", count});
  }
  return shares;
}

int run_bubblewrap(const Strings& root, const Job& job, const OutputSink& output) {
  enter_namespaces();
  const std::pair<Fd, Fd> sockets = socket_pair(SOCK_STREAM);
  const int control_socket = sockets.first.get();
  const Fd command_file = create_command_file(job);
  const Relay* relay = job.network ? nullptr : job.relay;
  const Fd relay_channel = relay != nullptr ? relay->open_channel(job.relay_scope) : Fd();

  Command command{.argv = build_bubblewrap_command(root, job),
                  .env = StringMap{},
                  .timeout = job.timeout,
                  .streams = job.streams};
  for (const int fd : {sockets.second.get(), command_file.get(), relay_channel.get()}) {
    command.argv.push_back(std::to_string(fd));
    if (fd >= 0) command.inherited_fds.push_back(fd);
  }
  if (job.lock >= 0) command.inherited_fds.push_back(job.lock);
  command.argv.push_back(std::to_string(relay != nullptr ? relay->get_service_count() : 0));
  command.stop = [&] { shutdown(control_socket, SHUT_WR); };
  bool started = false;
  command.shares = [&] {
    std::array<char, 1 << 16> report;
    const ssize_t size = recv(control_socket, report.data(), report.size(), MSG_DONTWAIT);
    started = size > 0;
    return parse_samples({report.data(), started ? static_cast<size_t>(size) : 0});
  };

  std::string first_output_chunk;
  const int status = run(command, [&](std::string_view chunk) {
    if (first_output_chunk.empty()) first_output_chunk = chunk;
    output(chunk);
  });
  if (!started) {
    throw Error(ExitCode::missing_host_requirement, "the sandbox did not start: " + trim(first_output_chunk),
                host::get_namespace_advice());
  }
  return status;
}

}  // namespace

void set_shell_script(Job& job, const std::string& script) {
  job.env["T4P_SCRIPT"] = script;
  job.argv = {"bash", "-e", "-o", "pipefail", "-c", R"(eval "unset T4P_SCRIPT; $T4P_SCRIPT")"};
}

int run_in_root(const fs::path& root, const Job& job, const OutputSink& output) {
  return run_bubblewrap({"--bind", root, "/"}, job, output);
}

void run_on_host(Job job, const OutputSink& output) {
  job.env.merge(get_network_environment());
  job.env.merge(
      StringMap{{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}, {"LC_ALL", "C"}, {"TMPDIR", "/dev/shm"}});
  if (const int status = run_bubblewrap({"--ro-bind", "/", "/"}, job, output)) {
    throw Error(ExitCode::step_failed, fmt::format("{} ended with exit code {}",
                                                   fs::path(job.argv.front()).filename().string(), status));
  }
}

StringMap get_network_environment() {
  StringMap env;
  for (const char* name : {"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY",
                           "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE"}) {
    if (const char* value = std::getenv(name)) env[name] = value;
  }
  return env;
}

}  // namespace t4p::sandbox
