#include <fmt/core.h>

#include "checks.hpp"
#include "policy.hpp"

namespace t4p::audit {

void check_machine(AuditContext& audit) {
  for (const auto& [file, reason] : audit.installed.invalid_binaries) {
    audit.add_finding(
        "machine", file, "", reason,
        "build it for the target, or keep a prebuilt or leftover file for another machine out of the wheel");
  }
}

void check_float_abi(AuditContext& audit) {
  const std::string& multiarch = audit.request.target.multiarch;
  const bool hard = multiarch.ends_with("hf");
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    const GElf_Ehdr& header = binary->elf.header;
    if (header.e_machine != EM_ARM ||
        (header.e_flags & (hard ? EF_ARM_ABI_FLOAT_SOFT : EF_ARM_ABI_FLOAT_HARD)) == 0) {
      continue;
    }
    audit.add_finding(
        "float-abi", binary->name, "",
        fmt::format("it is {}-float, and {} is {}-float: the loader skips such a file",
                    hard ? "soft" : "hard", multiarch, hard ? "hard" : "soft"),
        "build it with a profile for the board's own system; armel and armhf wheels do not mix");
  }
}

void check_page_alignment(AuditContext& audit) {
  const uint64_t page_size = audit.request.target.page_size;
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    const uint64_t largest = binary->elf.get_max_page_size();
    if (largest >= page_size) continue;
    audit.add_finding(
        "page-alignment", binary->name, "",
        fmt::format("its segments are aligned to {} bytes, and the target's pages have {}: "
                    "\"ELF load command address/offset not page-aligned\"",
                    largest, page_size),
        fmt::format("link it with -Wl,-z,max-page-size={0}, and give patchelf --page-size {0}", page_size));
  }
}

void check_executable_stack(AuditContext& audit) {
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    const elf::ElfFile& elf = binary->elf;
    const GElf_Phdr* stack = elf.find_segment(PT_GNU_STACK);
    // Without PT_GNU_STACK the stack is executable, except on AArch64.
    const bool executable =
        stack != nullptr ? (stack->p_flags & PF_X) != 0 : elf.header.e_machine != EM_AARCH64;
    // The system's own glibc loads its own archive's libraries, such as Debian 12's OpenBLAS for armhf.
    if (!executable || elf.is_program() || contains(audit.request.trusted_files, binary->name)) continue;
    audit.add_finding(
        "executable-stack", binary->name, "",
        "it requests an executable stack, which glibc refuses from 2.41: \"cannot enable executable stack\"",
        "link it with -Wl,-z,noexecstack; if it takes the address of a nested function, rewrite that first");
  }
}

void check_single_copies(AuditContext& audit) {
  if (audit.installed.wheel_binaries.empty()) return;
  for (const auto& library : get_audit_rules().single_copy) {
    // The loader tells libraries apart by soname.
    Strings copies;
    const wheel::Binary* first_dependent = nullptr;
    for (const wheel::Binary& binary : audit.installed.binaries) {
      Strings names = binary.elf.needed;
      names.push_back(binary.elf.soname);
      std::erase_if(names, [&](const auto& name) { return !matches_any({library + "[-.]*"}, name); });
      if (!names.empty() && first_dependent == nullptr && binary.owner == wheel::Binary::Owner::wheel)
        first_dependent = &binary;
      append(copies, names);
    }
    copies = sorted_unique(copies);
    if (first_dependent == nullptr || copies.size() < 2) continue;
    audit.add_finding(
        "single-copy", first_dependent->name, library,
        fmt::format(
            "one process would load {} copies of {} ({}): \"cannot allocate memory in static TLS block\"",
            copies.size(), library, join(copies, ", ")),
        fmt::format("list {}.so* in never_bundle, so that every wheel uses the system's", library));
  }
}

}  // namespace t4p::audit
