#include <fmt/core.h>
#include <sys/vfs.h>

#include <fstream>

#include "t4p/util/host.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::host {

std::string get_namespace_advice(const fs::path& system) {
  const auto setting = [&](const char* name) {
    // Not try_read_file: only root can read some of these.
    std::string value;
    std::ifstream(system / "proc/sys" / name) >> value;
    return value;
  };
  if (fs::exists(system / ".dockerenv") || fs::exists(system / "run/.containerenv"))
    return "this is a container; start it with --privileged";
  if (setting("kernel/apparmor_restrict_unprivileged_userns") == "1") {
    return fmt::format(
        "AppArmor allows user namespaces only to programs with a profile. Give t4p one:\n"
        "  echo {} | sudo tee /etc/apparmor.d/t4p-local && sudo apparmor_parser -r /etc/apparmor.d/t4p-local",
        shell_quote(fmt::format(R"(abi <abi/4.0>, profile t4p-local "{}" flags=(unconfined) {{ userns, }})",
                                fs::read_symlink("/proc/self/exe").string())));
  }
  if (setting("kernel/unprivileged_userns_clone") == "0")
    return "sudo sysctl kernel.unprivileged_userns_clone=1";
  if (setting("user/max_user_namespaces") == "0") return "sudo sysctl user.max_user_namespaces=15000";
  return "t4p needs user namespaces, which a chroot, a seccomp filter or a container may forbid";
}

std::string get_overlay_advice(const fs::path& directory) {
  const std::map<long, std::string> unsupported{{0x6969, "NFS"},
                                                {0x0bd00bd0, "Lustre"},
                                                {0x47504653, "GPFS"},
                                                {0x65735546, "FUSE"},
                                                {0x01021997, "9P (a Windows drive)"},
                                                {0x794c7630, "an overlay (a container's own root)"}};
  struct statfs status{};
  const auto known =
      statfs(directory.c_str(), &status) == 0 ? unsupported.find(status.f_type) : unsupported.end();
  if (known == unsupported.end())
    return "t4p needs Linux 5.11, and T4P_HOME on a local file system such as ext4, XFS or Btrfs";
  return "the store is on " + known->second +
         "; put it on a local disk or a volume: export T4P_HOME=/var/tmp/t4p-$USER";
}

}  // namespace t4p::host
