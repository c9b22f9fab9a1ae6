#pragma once

#include <deque>
#include <set>

#include "decoder.hpp"
#include "t4p/elf/code_map.hpp"

namespace t4p::audit {

// How certain it is that some bytes are code.
enum class Certainty : uint8_t {
  certain,   // Marked as code, or reached from the start of a function by branches alone.
  likely,    // Reached through a pointer, or past a call, which may never return.
  uncertain  // No known path reaches it.
};

// An instruction that the CPU lacks.
struct UnsupportedInstruction {
  uint64_t address;
  bool thumb;
  uint8_t extension;
  Certainty certainty;
};

// Code at `from` calls or takes the address of code at `to`. There are millions, so the addresses have 32
// bits.
struct Reference {
  uint32_t to;
  uint32_t from;

  bool operator<(const Reference& other) const { return to < other.to; }
};

struct CodeScan {
  // The instructions outside the PLT that refer to [start, end), directly or through a PLT stub.
  std::vector<uint64_t> list_references(const elf::CodeMap& map, uint64_t start, uint64_t end,
                                        bool through_stubs = true) const;

  std::vector<UnsupportedInstruction> unsupported_instructions;  // The first of each kind in each function.
  std::deque<Reference> references;                              // Sorted.
  uint64_t undecoded_bytes = 0;                                  // Neither decoded nor known to be data.
  std::vector<uint64_t> cpu_queries;  // Addresses of cpuid instructions and of reads of ID registers.
};

// Decodes a file's code, adding to `map` the functions and IFUNC targets that it finds.
// `slots` are the GOT slots whose references are recorded as well.
CodeScan scan_code(elf::CodeMap& map, Decoder& decoder, const std::set<uint64_t>& slots = {});

}  // namespace t4p::audit
