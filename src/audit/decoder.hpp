#pragma once

#include "policy.hpp"
#include "t4p/elf/disassembler.hpp"

namespace t4p::audit {

struct Instruction {
  static constexpr uint8_t supported = 0xfe;
  static constexpr uint8_t unknown = 0xff;  // Data, or newer than LLVM.

  bool is_unsupported() const { return extension < supported; }

  uint8_t size = 0;
  uint8_t extension = unknown;  // Else the index of the extension that it needs and the CPU lacks.
};

// Tells whether a CPU has an instruction. LLVM takes a microsecond for each, and a large library has tens of
// millions, so results are cached by encoding.
class Decoder {
 public:
  Decoder(int machine, Cpu cpu);

  Instruction decode(std::string_view bytes, bool thumb);
  // Its assembly text, whichever CPU has it.
  std::string disassemble(std::string_view bytes, bool thumb);

  const std::vector<Extension>& extensions;

 private:
  Instruction classify_arm(std::string_view bytes, bool thumb);
  Instruction classify_x86(std::string_view bytes);
  const elf::Disassembler& get_disassembler(size_t count, bool thumb);

  int machine_;
  Cpu cpu_;
  std::map<std::pair<size_t, bool>, elf::Disassembler> disassemblers_;
  std::vector<std::pair<uint64_t, Instruction>> cache_;
};

// How many legacy and REX prefixes an x86-64 instruction has.
size_t count_x86_prefixes(std::string_view bytes);

}  // namespace t4p::audit
