// Checks that a wheel contains what its name and tags promise.

#include <fmt/core.h>

#include <algorithm>

#include "checks.hpp"
#include "policy.hpp"
#include "t4p/python/abi.hpp"

namespace t4p::audit {
namespace {

// The Python symbols that `binary` imports and that are outside the stable ABI of Python 3.`minor`.
Strings list_unstable_symbols(const wheel::Binary& binary, const wheel::Installation& installed, int minor) {
  const StableAbi& abi = get_stable_abi();
  if (minor > abi.max_minor_version) return {};
  Strings names;
  binary.elf.for_each_symbol(SHT_DYNSYM, [&](const elf::Symbol& symbol) {
    if (symbol.defined || symbol.binding != STB_GLOBAL) return;
    if (!symbol.name.starts_with("Py") && !symbol.name.starts_with("_Py")) return;
    const auto entry = abi.minor_versions.find(symbol.name);
    if (entry == abi.minor_versions.end() || entry->second > minor) names.emplace_back(symbol.name);
  });
  // Other libraries use the prefix too.
  for (const wheel::Binary& library : installed.binaries) {
    if (names.empty()) break;
    library.elf.for_each_symbol(SHT_DYNSYM, [&](const elf::Symbol& symbol) {
      if (symbol.defined && symbol.name.contains("Py")) std::erase(names, symbol.name);
    });
  }
  return sorted_unique(names);
}

// With abi3 or a py3 tag, pip installs the wheel on other Python versions than the target's.
void check_abi_tag(AuditContext& audit) {
  const wheel::FileName& name = audit.installed.contents.name;
  const Target& target = audit.request.target;
  const bool is_abi3 = contains(name.abis, "abi3");
  if (!is_abi3 && std::ranges::none_of(name.pythons, [](const auto& tag) { return tag.starts_with("py"); }))
    return;
  int minor = python::get_minor_version(target);
  for (const auto& tag : name.pythons) {
    if (tag.starts_with("cp3")) minor = std::min(minor, std::atoi(tag.c_str() + 3));
  }
  const std::string tags = join(name.pythons, ".") + "-" + join(name.abis, ".");
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    std::string cause;
    Strings symbols = list_unstable_symbols(*binary, audit.installed, minor);
    symbols.resize(std::min(symbols.size(), max_examples));
    if (!symbols.empty()) {
      cause = fmt::format("it uses {}, outside the stable ABI of Python 3.{}", join(symbols, ", "), minor);
    } else if (matches_any({"*.cpython-*.so"}, binary->name) && binary->elf.imports_any({"Py*", "_Py*"})) {
      cause = "only one Python version looks for its suffix";
    } else {
      continue;
    }
    audit.add_finding("tags", binary->name, tags,
                      fmt::format("{}, but the tags {} admit other versions", cause, tags),
                      fmt::format("compile it with Py_LIMITED_API=0x03{:02x}0000 and name it *.abi3.so, or "
                                  "tag the wheel cp3{}-cp{}",
                                  minor, python::get_minor_version(target), python::get_abi_version(target)));
  }
}

}  // namespace

void check_tags_against_contents(AuditContext& audit) {
  const wheel::FileName& name = audit.installed.contents.name;
  const Strings& code = audit.installed.target_code;
  const std::string& arch = audit.request.target.arch.name;
  if (contains(name.platforms, "any")) {
    for (const auto& file : code) {
      audit.add_finding(
          "tags", file, "any",
          fmt::format("it is code for {}, but the platform tag `any` admits every machine", arch),
          fmt::format("tag the wheel linux_{}, as `t4p build` does", arch));
    }
    if (!code.empty()) return;
  } else if (code.empty()) {
    audit.add_finding(
        "tags", audit.request.wheel.filename(), join(name.platforms, "."),
        "the wheel has a platform tag but no compiled code for " + arch,
        "look in the build step's log for an optional extension that failed to compile, and check "
        "that the project packages its compiled files");
  }
  check_abi_tag(audit);
}

void check_contents(AuditContext& audit) {
  const wheel::WheelArchive& contents = audit.installed.contents;
  const auto is_metadata = [&](const auto& entry) {
    return entry.first.starts_with(contents.dist_info + "/");
  };
  // A metapackage has only requirements.
  if (!std::ranges::all_of(contents.members, is_metadata) ||
      !wheel::get_header_values(contents.get_metadata_file("METADATA"), "Requires-Dist").empty()) {
    return;
  }
  audit.add_finding("contents", audit.request.wheel.filename(), "",
                    "the wheel is empty: it has no file outside .dist-info, and no Requires-Dist",
                    "list the project's packages or modules in its setup.py or pyproject.toml");
}

}  // namespace t4p::audit
