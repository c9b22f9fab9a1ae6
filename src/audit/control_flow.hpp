#pragma once

#include <array>

#include "t4p/elf/elf_file.hpp"

namespace t4p::audit {

// What an instruction does to the program counter, and which addresses it names. Zero means none.
// As in ELF symbols, the address of Thumb code has its lowest bit set.
struct Flow {
  enum Kind { next, call, branch, jump, table_jump, stop };
  Kind kind = next;
  uint64_t target = 0;
  uint64_t address_taken = 0;
  uint64_t literal = 0;  // Data that it loads from among the code.
  unsigned literal_size = 0;
  bool queries_cpu = false;
  bool is_predicated = false;  // 32-bit ARM: it executes only if the flags satisfy its condition.
};

// LLVM's C interface gives only text, so the few encodings that matter here are read directly.
// Addresses are built over several instructions, which must therefore come in order.
class FlowReader {
 public:
  explicit FlowReader(const elf::ElfFile& elf);
  Flow read(uint64_t address, std::string_view instruction, bool thumb);

 private:
  Flow read_aarch64(uint64_t pc, uint32_t word);
  Flow read_arm(uint64_t pc, uint32_t word);
  Flow read_narrow_thumb(uint64_t pc, uint32_t half);
  Flow read_wide_thumb(uint64_t pc, uint32_t first, uint32_t second);
  Flow load_literal(unsigned target_register, uint64_t address);
  Flow add_pc(unsigned offset_register, uint64_t pc) const;

  const elf::ElfFile& elf_;
  const elf::Section* got_;
  std::array<uint64_t, 32> registers_{};  // The last page or literal that each was given.
  int it_block_remaining_ = 0;            // Of a Thumb IT block.
};

}  // namespace t4p::audit
