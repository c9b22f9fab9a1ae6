#include "t4p/sandbox/relay.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "t4p/sandbox/relay_protocol.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/process.hpp"

namespace t4p::sandbox {
namespace {

// Calls `handle` in a new process for each descriptor that arrives, until `channel` is closed.
void fork_for_each_descriptor(int channel, const std::function<void(int, const std::string&)>& handle) {
  for (;;) {
    const TaggedDescriptor received = receive_descriptor(channel);
    const Fd descriptor(received.descriptor);
    if (!descriptor) return;
    if (fork() != 0) continue;
    close(channel);
    try {
      handle(descriptor.get(), received.tag);
    } catch (...) {
      _exit(1);  // Unwinding would run the destructors of t4p's main process.
    }
    _exit(0);
  }
}

[[noreturn]] void run_relay(int inherited_channel, const std::vector<Service>& services,
                            const std::vector<Strings>& daemons, const fs::path& directory) {
  constexpr int control_channel = 3;
  // A new process group, which it kills as a whole.
  if (setsid() < 0) _exit(1);
  const int null_device = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null_device, stream);
  dup2(inherited_channel, control_channel);
  fcntl(control_channel, F_SETFD, FD_CLOEXEC);
  closefrom(control_channel + 1);
  std::signal(SIGCHLD, SIG_IGN);
  for (const auto& daemon : daemons) {
    if (fork() == 0) exec_program(daemon);
  }
  fork_for_each_descriptor(control_channel, [&](int sandbox_channel, const std::string& scope) {
    fork_for_each_descriptor(sandbox_channel, [&](int connection, const std::string& tag) {
      services.at(static_cast<unsigned char>(tag.front()))(connection, scope);
    });
  });
  std::error_code ignored;
  fs::remove_all(directory, ignored);
  kill(0, SIGKILL);
  _exit(0);
}

}  // namespace

Service create_command_service(Strings command) {
  return [command = std::move(command)](int connection, const std::string&) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(connection, stream);
    exec_program(command);
  };
}

Relay::Relay(const std::vector<Service>& services, const std::vector<Strings>& daemons,
             const fs::path& directory)
    : service_count_(services.size()) {
  auto [parent_socket, child_socket] = socket_pair(SOCK_SEQPACKET);
  process_ = fork();
  if (process_ < 0) throw_errno("start the relay");
  if (process_ == 0) run_relay(child_socket.get(), services, daemons, directory);
  control_channel_ = std::move(parent_socket);
}

Relay::~Relay() {
  control_channel_ = Fd();
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

int Relay::get_port(size_t service_index) {
  return first_relay_port + static_cast<int>(service_index);
}

Fd Relay::open_channel(const std::string& scope) const {
  auto [sandbox_socket, relay_socket] = socket_pair(SOCK_SEQPACKET);
  // Services get a hash, which fits a tag. If the relay has died, the sandbox's connections are closed.
  send_descriptor(control_channel_.get(), relay_socket.get(), sha256(scope));
  return std::move(sandbox_socket);
}

Fd Relay::connect(size_t service_index) const {
  auto [connection, service_socket] = socket_pair(SOCK_STREAM);
  send_descriptor(open_channel({}).get(), service_socket.get(),
                  std::string(1, static_cast<char>(service_index)));
  return std::move(connection);
}

}  // namespace t4p::sandbox
