#include "control_flow.hpp"

#include <bit>

#include "decoder.hpp"

namespace t4p::audit {
namespace {

constexpr uint32_t extract_bits(uint32_t word, int lowest, int count) {
  return word >> lowest & ((1U << count) - 1);
}

constexpr uint64_t sign_extend(uint64_t value, int width) {
  const uint64_t sign = uint64_t{1} << (width - 1);
  return (value ^ sign) - sign;
}

constexpr uint64_t apply_offset(uint64_t base, uint32_t up, uint32_t offset) {
  return up != 0 ? base + offset : base - offset;
}

Flow make_literal_flow(uint64_t address, unsigned size) {
  return {.literal = address, .literal_size = size};
}

Flow read_x86(uint64_t end, std::string_view instruction) {
  const std::string_view bytes = instruction.substr(count_x86_prefixes(instruction));
  const auto opcode = elf::read_value<uint8_t>(bytes);
  const auto second = elf::read_value<uint8_t>(bytes, 1);
  const auto near = [&] { return end + elf::read_value<int8_t>(bytes, bytes.size() - 1); };
  const auto far = [&] { return end + elf::read_value<int32_t>(bytes, bytes.size() - 4); };
  const bool rip_relative = (second & 0xc7) == 5;
  if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0) return {Flow::branch, near()};
  switch (opcode) {
    case 0xe8:
      return {Flow::call, far()};
    case 0xe9:
      return {Flow::jump, far()};
    case 0xeb:
      return {Flow::jump, near()};
    case 0xc2:
    case 0xc3:
    case 0xcc:
    case 0xf4:
      return {Flow::stop};
    case 0x8b:
    case 0x8d:
      return {.address_taken = rip_relative ? far() : 0};
    case 0x0f:
      if ((second & 0xf0) == 0x80) return {Flow::branch, far()};
      if ((second & 0xf0) == 0x40)
        return {.address_taken = (elf::read_value<uint8_t>(bytes, 2) & 0xc7) == 5 ? far() : 0};
      return {.kind = second == 0x0b ? Flow::stop : Flow::next, .queries_cpu = second == 0xa2};
    case 0xff:
      if (extract_bits(second, 3, 3) == 2)
        return {.kind = Flow::call, .address_taken = rip_relative ? far() : 0};
      if (extract_bits(second, 3, 3) != 4) return {};
      return rip_relative ? Flow{.kind = Flow::stop, .address_taken = far()} : Flow{Flow::table_jump};
    default:
      return {};
  }
}

}  // namespace

FlowReader::FlowReader(const elf::ElfFile& elf) : elf_(elf), got_(elf.find_section(".got")) {}

Flow FlowReader::read(uint64_t address, std::string_view instruction, bool thumb) {
  if (elf_.header.e_machine == EM_X86_64) return read_x86(address + instruction.size(), instruction);
  if (elf_.header.e_machine == EM_AARCH64)
    return read_aarch64(address, elf::read_value<uint32_t>(instruction));

  const auto first = elf::read_value<uint16_t>(instruction);
  const auto second = elf::read_value<uint16_t>(instruction, 2);
  const bool conditional = thumb ? it_block_remaining_-- > 0 : second >> 12 < 0xe;
  it_block_remaining_ = std::max(it_block_remaining_, 0);
  Flow flow = !thumb                    ? read_arm(address + 8, elf::read_value<uint32_t>(instruction))
              : instruction.size() == 2 ? read_narrow_thumb(address + 4, first)
                                        : read_wide_thumb(address + 4, first, second);
  flow.is_predicated = conditional;
  if (conditional && (flow.kind == Flow::jump || flow.kind == Flow::stop)) flow.kind = Flow::branch;
  return flow;
}

Flow FlowReader::read_aarch64(uint64_t pc, uint32_t word) {
  const auto matches = [&](uint32_t mask, uint32_t value) { return (word & mask) == value; };
  const auto relative = [&](int lowest, int count) {
    return pc + sign_extend(extract_bits(word, lowest, count), count) * 4;
  };
  // Bit 0 marks a register as known, since the first page has the address 0.
  const uint64_t page = registers_[extract_bits(word, 5, 5)];
  if (matches(0x7c000000, 0x14000000))
    return {word >> 31 != 0 ? Flow::call : Flow::jump, relative(0, 26)};  // b, bl
  if (matches(0xff000000, 0x54000000) || matches(0x7e000000, 0x34000000))
    return {Flow::branch, relative(5, 19)};                                     // b.cc, cbz
  if (matches(0x7e000000, 0x36000000)) return {Flow::branch, relative(5, 14)};  // tbz
  if (matches(0xfeff0000, 0xd63f0000)) return {Flow::call};                     // blr
  if (matches(0xfeff0000, 0xd61f0000)) return {Flow::table_jump};               // br
  if (matches(0xfeff0000, 0xd65f0000) || matches(0xffe00000, 0xd4200000) || word >> 16 == 0)
    return {Flow::stop};                                              // ret, brk, udf
  if (matches(0xfffff800, 0xd5380000)) return {.queries_cpu = true};  // mrs of MIDR_EL1 or ID_AA64*
  if (matches(0x3b000000, 0x18000000))
    return make_literal_flow(relative(5, 19), word >> 30 == 1 ? 8 : 4);  // ldr
  if (matches(0x1f000000, 0x10000000)) {                                 // adr, adrp
    const uint64_t offset = sign_extend(extract_bits(word, 5, 19) << 2 | extract_bits(word, 29, 2), 21);
    if (word >> 31 == 0) return {.address_taken = pc + offset};
    registers_[extract_bits(word, 0, 5)] = (pc & ~uint64_t{0xfff}) + (offset << 12) + 1;
  }
  if (page == 0) return {};
  if (matches(0xffc00000, 0x91000000) || matches(0xffc00000, 0xf9400000)) {  // The add or ldr after an adrp.
    registers_[extract_bits(word, 0, 5)] = 0;
    return {.address_taken = page - 1 + (extract_bits(word, 10, 12) << (word >> 24 == 0xf9 ? 3 : 0))};
  }
  return {};
}

Flow FlowReader::load_literal(unsigned target_register, uint64_t address) {
  const uint64_t value = registers_[target_register] = elf::read_value<uint32_t>(elf_.get_bytes_at(address));
  Flow flow = make_literal_flow(address, 4);
  // GCC reaches a function of default visibility by its offset in the GOT.
  if (got_ != nullptr && value < got_->bytes.size()) flow.address_taken = got_->header.sh_addr + value;
  return flow;
}

Flow FlowReader::add_pc(unsigned offset_register, uint64_t pc) const {
  return {.address_taken = static_cast<uint32_t>(pc + registers_[offset_register])};
}

Flow FlowReader::read_arm(uint64_t pc, uint32_t word) {
  const auto matches = [&](uint32_t mask, uint32_t value) { return (word & mask) == value; };
  const auto near_pc = [&](uint32_t offset) { return apply_offset(pc, extract_bits(word, 23, 1), offset); };
  const uint64_t target = pc + sign_extend(extract_bits(word, 0, 24), 24) * 4;
  if (matches(0xfe000000, 0xfa000000))
    return {Flow::call, target + (extract_bits(word, 24, 1) << 1) + 1};  // blx
  if (word >> 28 == 0xf) return {};
  if (matches(0x0e000000, 0x0a000000))
    return {extract_bits(word, 24, 1) != 0 ? Flow::call : Flow::jump, target};  // b, bl
  if (matches(0x0ffffff0, 0x012fff30)) return {Flow::call};                     // blx
  // A PLT stub: add ip, pc, #a; add ip, ip, #b; ldr pc, [ip, #c]!
  constexpr unsigned ip = 12;
  const uint32_t immediate =
      std::rotr(extract_bits(word, 0, 8), static_cast<int>(extract_bits(word, 8, 4) * 2));
  if (matches(0xfffff000, 0xe28fc000) || matches(0xfffff000, 0xe28cc000)) {
    registers_[ip] = (extract_bits(word, 16, 4) == ip ? registers_[ip] : pc) + immediate;
    if (extract_bits(word, 8, 4) != 0) return {};
  }
  if (matches(0xfffff000, 0xe5bcf000))
    return {.kind = Flow::stop, .address_taken = registers_[ip] + extract_bits(word, 0, 12)};
  const bool computes_pc = matches(0x0c00f000, 0x0000f000) && !matches(0x01900000, 0x01000000);
  const bool loads_pc = matches(0x0e108000, 0x08108000) ||
                        (matches(0x0c10f000, 0x0410f000) && !matches(0x02000010, 0x02000010));
  if (computes_pc || loads_pc || matches(0x0ffffff0, 0x012fff10) || matches(0xfff000f0, 0xe7f000f0))
    return {Flow::stop};  // bx, udf
  if (matches(0x0f3f0000, 0x051f0000))
    return load_literal(extract_bits(word, 12, 4), near_pc(extract_bits(word, 0, 12)));  // ldr
  if (matches(0x0f7f00f0, 0x014f00d0))
    return make_literal_flow(near_pc(extract_bits(word, 8, 4) << 4 | extract_bits(word, 0, 4)), 8);  // ldrd
  if (matches(0x0f3f0e00, 0x0d1f0a00))
    return make_literal_flow(near_pc(extract_bits(word, 0, 8) * 4), 4 << extract_bits(word, 8, 1));  // vldr
  if (matches(0x0fff0000, 0x028f0000)) {                                                             // adr
    return make_literal_flow(pc + immediate, 4);
  }
  if (matches(0x0fff0ff0, 0x008f0000) || matches(0x0fff0ff0, 0x079f0000))
    return add_pc(extract_bits(word, 0, 4), pc);  // add, ldr
  return {};
}

Flow FlowReader::read_narrow_thumb(uint64_t pc, uint32_t half) {
  const auto matches = [&](uint32_t mask, uint32_t value) { return (half & mask) == value; };
  const auto relative = [&](int count) {
    return pc + sign_extend(extract_bits(half, 0, count), count) * 2 + 1;
  };
  const uint64_t pool = (pc & ~uint64_t{3}) + (extract_bits(half, 0, 8) << 2);
  if (matches(0xff00, 0xbf00) && !matches(0xf, 0)) it_block_remaining_ = 4 - std::countr_zero(half);  // it
  // bx, mov and add to pc, pop with pc, udf
  if (matches(0xff87, 0x4700) || matches(0xfd87, 0x4487) || matches(0xff00, 0xbd00) ||
      matches(0xff00, 0xde00))
    return {Flow::stop};
  if (matches(0xff87, 0x4780)) return {Flow::call};                                             // blx
  if (matches(0xf000, 0xd000) && !matches(0xff00, 0xdf00)) return {Flow::branch, relative(8)};  // b.cc
  if (matches(0xf800, 0xe000)) return {Flow::jump, relative(11)};                               // b
  if (matches(0xf500, 0xb100))
    return {Flow::branch, pc + (extract_bits(half, 9, 1) << 6 | extract_bits(half, 3, 5) << 1 | 1)};  // cbz
  if (matches(0xf800, 0x4800)) return load_literal(extract_bits(half, 8, 3), pool);                   // ldr
  if (matches(0xf800, 0xa000)) return make_literal_flow(pool, 4);                                     // adr
  if (matches(0xff78, 0x4478))
    return add_pc(extract_bits(half, 7, 1) << 3 | extract_bits(half, 0, 3), pc);  // add
  return {};
}

Flow FlowReader::read_wide_thumb(uint64_t pc, uint32_t first, uint32_t second) {
  const auto matches = [&](uint32_t mask, uint32_t value) {
    return ((first << 16 | second) & mask) == value;
  };
  const uint64_t aligned_pc = pc & ~uint64_t{3};
  const auto near_pc = [&](uint32_t offset) {
    return apply_offset(aligned_pc, extract_bits(first, 7, 1), offset);
  };
  if (matches(0xf8008000, 0xf0008000)) {
    const uint32_t sign = extract_bits(first, 10, 1), j1 = extract_bits(second, 13, 1),
                   j2 = extract_bits(second, 11, 1);
    const uint32_t low = extract_bits(second, 0, 11) << 1;
    const uint64_t far = sign_extend(
        sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 | extract_bits(first, 0, 10) << 12 | low,
        25);
    if (matches(0x5000, 0x5000)) return {Flow::call, pc + far + 1};      // bl
    if (matches(0x5000, 0x4000)) return {Flow::call, aligned_pc + far};  // blx
    if (matches(0x5000, 0x1000)) return {Flow::jump, pc + far + 1};      // b
    if (extract_bits(first, 7, 3) == 7) return {};
    return {
        Flow::branch,
        pc + sign_extend(sign << 20 | j2 << 19 | j1 << 18 | extract_bits(first, 0, 6) << 12 | low, 21) + 1};
  }
  // tbb and tbh, ldm and ldr to pc
  if (matches(0xfff0ffe0, 0xe8d0f000) || matches(0xfe508000, 0xe8108000) || matches(0xff70f000, 0xf850f000))
    return {Flow::stop};
  if (matches(0xff7f0000, 0xf85f0000))
    return load_literal(second >> 12, near_pc(extract_bits(second, 0, 12)));  // ldr
  if (matches(0xff7f0000, 0xe95f0000))
    return make_literal_flow(near_pc(extract_bits(second, 0, 8) * 4), 8);  // ldrd
  if (matches(0xff3f0e00, 0xed1f0a00))
    return make_literal_flow(near_pc(extract_bits(second, 0, 8) * 4),
                             4 << extract_bits(second, 8, 1));  // vldr
  if (matches(0xfbff8000, 0xf20f0000)) {                        // adr
    return make_literal_flow(aligned_pc + (extract_bits(first, 10, 1) << 11 |
                                           extract_bits(second, 12, 3) << 8 | extract_bits(second, 0, 8)),
                             4);
  }
  return {};
}

}  // namespace t4p::audit
