#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checks.hpp"
#include "policy.hpp"
#include "t4p/python/abi.hpp"
#include "t4p/python/version.hpp"
#include "t4p/wheel/record.hpp"

namespace t4p::audit {
namespace {

using python::get_abi_version;
using python::get_minor_version;

constexpr auto pip_error = "pip says \"not a supported wheel on this platform\"";

bool is_supported_python_tag(const Target& target, const std::string& python, const std::string& abi) {
  const int minor = get_minor_version(target);
  if (python == fmt::format("cp3{}", minor) && (abi == "none" || abi == "cp" + get_abi_version(target)))
    return true;
  for (int older = 0; older <= minor; ++older) {
    if (abi == "abi3" && python == fmt::format("cp3{}", older)) return true;
    if (abi == "none" && python == fmt::format("py3{}", older)) return true;
  }
  return abi == "none" && python == "py3";
}

// The glibc that the target needs for pip to accept a platform tag: "0" for any. Nothing if pip never does.
std::optional<std::string> get_required_glibc(const Target& target, const std::string& platform) {
  const std::string suffix = "_" + target.arch.name;
  if (platform == "any" || platform == "linux" + suffix) return "0";
  const ManylinuxRules& rules = get_manylinux_rules();
  const auto known = rules.architectures.find(target.arch.name);
  if (!platform.ends_with(suffix) || known == rules.architectures.end() ||
      known->second.multiarch != target.multiarch) {
    return std::nullopt;
  }
  const std::string policy = platform.substr(0, platform.size() - suffix.size());
  if (rules.aliases.contains(policy)) return rules.aliases.at(policy);
  const Strings parts = split(policy, '_');
  if (parts.size() != 3 || parts[0] != "manylinux" || !python::is_version(parts[1] + "." + parts[2]))
    return std::nullopt;
  return parts[1] + "." + parts[2];
}

// The oldest glibc on which pip accepts the wheel.
std::optional<std::string> get_min_glibc(const AuditContext& audit) {
  std::optional<std::string> minimum;
  for (const auto& platform : audit.installed.contents.name.platforms) {
    const auto glibc = get_required_glibc(audit.request.target, platform);
    if (glibc && (!minimum || python::satisfies_clause(*glibc, "<", *minimum))) minimum = glibc;
  }
  return minimum;
}

}  // namespace

void check_tags(AuditContext& audit) {
  const Target& target = audit.request.target;
  const wheel::FileName& name = audit.installed.contents.name;
  const std::string rebuild =
      fmt::format("build it with this profile, which gives cp3{}-cp{}-linux_{}", get_minor_version(target),
                  get_abi_version(target), target.arch.name);
  const auto add_finding = [&](const std::string& tags, const std::string& cause) {
    audit.add_fatal_finding({"tags", name.to_string(), tags, cause, rebuild});
  };
  const bool fits_python = std::ranges::any_of(name.pythons, [&](const auto& python) {
    return std::ranges::any_of(name.abis,
                               [&](const auto& abi) { return is_supported_python_tag(target, python, abi); });
  });
  if (!fits_python) {
    add_finding(join(name.pythons, ".") + "-" + join(name.abis, "."),
                fmt::format("it is not for Python {}: {}", target.python, pip_error));
  }
  if (!get_min_glibc(audit)) {
    add_finding(join(name.platforms, "."),
                fmt::format("it is not for {} ({}): {}", target.arch.name, target.multiarch, pip_error));
  }
  if (name.platforms == Strings{"any"} && !contains(name.abis, "none")) {
    add_finding("any", fmt::format("it names an ABI but no platform: {}", pip_error));
  }
  check_tags_against_contents(audit);
}

void check_glibc_of_tags(AuditContext& audit, wheel::SystemLibraries& system) {
  constexpr std::string_view banner = "release version ";
  const wheel::Binary* libc = system.find("libc.so.6");
  const size_t found = libc != nullptr ? libc->elf.image.find(banner) : std::string::npos;
  const auto minimum = get_min_glibc(audit);
  if (found == std::string::npos || !minimum) return;
  const std::string_view rest = libc->elf.image.substr(found + banner.size());
  const std::string glibc = join(split(rest.substr(0, rest.find_first_not_of("0123456789.")), '.'), ".");
  if (!python::satisfies_clause(glibc, "<", *minimum)) return;
  const wheel::FileName& name = audit.installed.contents.name;
  audit.add_fatal_finding(
      {"tags", name.to_string(), join(name.platforms, "."),
       fmt::format("it is for glibc {} or later, and the target has {}: {}", *minimum, glibc, pip_error),
       "build it with this profile"});
}

void check_record(AuditContext& audit) {
  const wheel::WheelArchive& contents = audit.installed.contents;
  const std::string record = contents.dist_info + "/RECORD";
  const auto add_finding = [&](const std::string& file, const std::string& cause) {
    audit.add_fatal_finding({"record", file, "", cause,
                             "build the wheel again; after changing one, repack it with `wheel pack`"});
  };
  std::set<std::string> listed{record, record + ".jws", record + ".p7s"};
  for (const auto& row : wheel::parse_record(contents.get_metadata_file("RECORD"))) {
    if (row.path.ends_with('/') || !listed.insert(row.path).second) continue;
    const auto member = contents.members.find(row.path);
    if (member == contents.members.end()) {
      add_finding(row.path, "RECORD lists it, but it is not in the wheel");
    } else if (matches_any({"sha384=*", "sha512=*"}, row.digest)) {
      audit.report.unchecked.push_back({row.path, "its hash in RECORD is not SHA-256", member->second.size});
    } else if (row.digest != member->second.digest && row.digest != member->second.digest + "=") {
      add_finding(row.path, "its content does not match its hash in RECORD");
    } else if (!row.size.empty() && row.size != std::to_string(member->second.size)) {
      add_finding(row.path,
                  fmt::format("it has {} bytes, and RECORD says {}", member->second.size, row.size));
    }
  }
  for (const auto& [path, member] : contents.members) {
    if (!listed.contains(path)) add_finding(path, "it is not listed in RECORD");
  }
}

void check_extension_suffixes(AuditContext& audit) {
  const Target& target = audit.request.target;
  const wheel::WheelArchive& contents = audit.installed.contents;
  const std::string suffix = fmt::format(".cpython-{}-{}.so", get_abi_version(target), target.multiarch);
  for (const auto& [path, member] : contents.members) {
    if (!matches_any({"*.cpython-*.so"}, fs::path(path).filename())) continue;
    const std::string module = path.substr(0, path.rfind(".cpython-"));
    // A wheel for several Pythons has one file for each.
    if (contents.members.contains(module + suffix)) continue;
    audit.add_finding(
        "extension-suffix", path, "",
        fmt::format("the target's Python looks for {}{}, and would say \"No module named '{}'\"",
                    fs::path(module).filename().string(), suffix, join(split(module, '/'), ".")),
        "build it with the target's own Python, whose sysconfig gives the suffix");
  }
}

}  // namespace t4p::audit
