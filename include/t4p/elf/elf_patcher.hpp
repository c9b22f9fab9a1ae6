#pragma once

#include "t4p/elf/elf_file.hpp"

namespace t4p::elf {

struct ElfEdits {
  std::optional<std::string> soname;
  StringMap renamed_needs;  // An empty new name removes the DT_NEEDED entry.
  std::optional<std::string> run_path;
  bool clear_executable_stack = false;

  bool operator==(const ElfEdits&) const = default;
};

// Whether `elf` requests an executable stack and has no GCC trampolines.
bool has_needless_executable_stack(const ElfFile& elf);

// Both verify their result, because patchelf and llvm-strip can corrupt a file and exit with status 0.
void edit_elf(const fs::path& file, const ElfEdits& edits, uint64_t page_size);
// Leaves a file unchanged if stripping could change its behavior.
void strip_elf(const fs::path& file);

}  // namespace t4p::elf
