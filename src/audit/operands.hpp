#pragma once

#include <optional>

#include "t4p/elf/elf_file.hpp"

namespace t4p::audit {

struct Operand {
  std::string name;  // The full-width register, or the text of a memory operand. Empty for an immediate.
  bool is_memory = false;
  Strings address_registers;
  int64_t number = 0;  // The immediate, or a memory operand's displacement.
};

// The data flow of one instruction. It is exact only for the integer instructions that compilers use to test
// bits.
struct Operation {
  std::string mnemonic;
  std::optional<Operand> destination;
  std::vector<Operand> sources;
  bool is_copy = false;  // A move, load or store of the first source.
  bool reads_flags = false;
  bool writes_flags = false;
};

// `text` is LLVM's disassembly.
Operation parse_operation(int machine, const std::string& text);

}  // namespace t4p::audit
