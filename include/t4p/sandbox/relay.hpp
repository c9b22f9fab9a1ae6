#pragma once

#include <sys/types.h>

#include <functional>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::sandbox {

// Serves one connection in a new process. `scope` is a hash of the argument of Relay::open_channel.
using Service = std::function<void(int connection, const std::string& scope)>;

// Runs `command` with the connection as its standard input and output.
Service create_command_service(Strings command);

// A process that connects sandboxes, which have no network, to a fixed list of services. It starts before
// t4p enters its user namespace, where the uid is 0 and ssh would read root's configuration.
class Relay {
 public:
  static constexpr size_t max_service_count = 255;

  // Requires a single-threaded process. `daemons` run as long as the relay, which then removes `directory`.
  Relay(const std::vector<Service>& services, const std::vector<Strings>& daemons, const fs::path& directory);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // The service's port on a sandbox's 127.0.0.1.
  static int get_port(size_t service_index);
  size_t get_service_count() const { return service_count_; }

  // A channel for one sandbox. The relay binds `scope` to it, so nothing in the sandbox can change the scope.
  Fd open_channel(const std::string& scope) const;
  // A connection of t4p's own.
  Fd connect(size_t service_index) const;

 private:
  Fd control_channel_;
  size_t service_count_;
  pid_t process_ = -1;
};

}  // namespace t4p::sandbox
