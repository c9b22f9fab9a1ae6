#include "decoder.hpp"

#include "t4p/elf/elf_file.hpp"

namespace t4p::audit {
namespace {

constexpr unsigned cache_bits = 20;
constexpr size_t max_instruction_size = 15;
constexpr uint8_t evex = 0x62;

// A key is what decides an instruction's size and extension. 0 means that it has none.
// Branch offsets are left out, or nearly every branch would be new.
uint64_t compute_arm_key(int machine, std::string_view bytes, bool thumb) {
  uint64_t word = elf::read_value<uint32_t>(bytes);
  if (machine == EM_AARCH64) {
    const bool is_relative = (word & 0x5c000000) == 0x14000000 || (word & 0x1f000000) == 0x10000000;
    if (is_relative) word &= 0xff000000;
  } else if (!thumb) {
    if ((word & 0x0e000000) == 0x0a000000) word &= 0xff000000;
  } else if (!elf::is_wide_thumb(word)) {
    word &= 0xffff;
  } else if ((word & 0xc000f800) == 0xc000f000) {
    word &= 0xd001f800;
  }
  return word | uint64_t{thumb ? 2U : 1U} << 32;
}

// Prefixes, opcode, ModRM and SIB. Where there is no ModRM the key includes one extra byte, which is
// harmless.
uint64_t compute_x86_key(std::string_view bytes) {
  const auto byte = [&](size_t index) { return elf::read_value<uint8_t>(bytes, index); };
  size_t size = count_x86_prefixes(bytes);
  switch (byte(size)) {
    case 0x0f:
      size += byte(size + 1) == 0x38 || byte(size + 1) == 0x3a ? 3 : 2;
      break;
    case 0xc5:
      size += 3;
      break;
    case 0xc4:
    case 0x8f:
      size += 4;
      break;
    case evex:
      size += 5;
      break;
    default:
      size += 1;
  }
  const bool has_sib = (byte(size) & 7) == 4 && byte(size) < 0xc0;
  size += has_sib ? 2 : 1;
  return size < 8
             ? (elf::read_value<uint64_t>(bytes) & ((uint64_t{1} << size * 8) - 1)) | uint64_t{size} << 56
             : 0;
}

}  // namespace

size_t count_x86_prefixes(std::string_view bytes) {
  size_t count = 0;
  for (; count < std::min(bytes.size(), max_instruction_size); ++count) {
    const auto byte = static_cast<uint8_t>(bytes[count]);
    const bool rex_or_segment = (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26;
    if (!rex_or_segment && (byte & 0xfc) != 0x64 && byte != 0xf0 && (byte & 0xfe) != 0xf2) break;
  }
  return count;
}

Decoder::Decoder(int machine, Cpu cpu)
    : extensions(get_audit_rules().extensions.at(machine)), machine_(machine), cpu_(std::move(cpu)) {}

Instruction Decoder::decode(std::string_view bytes, bool thumb) {
  const bool x86 = machine_ == EM_X86_64;
  const auto classify = [&] { return x86 ? classify_x86(bytes) : classify_arm(bytes, thumb); };
  const uint64_t key = x86 ? compute_x86_key(bytes) : compute_arm_key(machine_, bytes, thumb);
  if (key == 0 || bytes.size() < max_instruction_size) return classify();
  if (cache_.empty()) cache_.resize(size_t{1} << cache_bits);
  auto& slot = cache_[key * 0x9e3779b97f4a7c15 >> (64 - cache_bits)];
  if (slot.first != key) slot = {key, classify()};
  return slot.second;
}

Instruction Decoder::classify_arm(std::string_view bytes, bool thumb) {
  const uint8_t size = thumb && !elf::is_wide_thumb(elf::read_value<uint16_t>(bytes)) ? 2 : 4;
  const auto decodes = [&](size_t count) { return get_disassembler(count, thumb).decode(bytes).has_value(); };
  if (decodes(0)) return {size, Instruction::supported};
  if (!decodes(extensions.size())) return {size, Instruction::unknown};
  // LLVM 14 refuses sp as their base before ARMv8, though any Thumb-2 allows it, and libgcc's division uses
  // it.
  if (thumb && matches_any({"ldrd *, \\[sp*", "strd *, \\[sp*"}, disassemble(bytes, thumb)))
    return classify_arm(elf::wide_thumb_nop, thumb);
  uint8_t index = 0;
  while (!decodes(index + 1)) ++index;
  return {size, index};
}

Instruction Decoder::classify_x86(std::string_view bytes) {
  const auto decoded = get_disassembler(0, false).decode(bytes);
  if (!decoded) return {1, Instruction::unknown};
  const auto size = static_cast<uint8_t>(decoded->size);
  const std::string text =
      (elf::read_value<uint8_t>(bytes, count_x86_prefixes(bytes)) == evex ? "{evex} " : "") + decoded->text;
  for (size_t index = 0; index < extensions.size(); ++index) {
    const Extension& extension = extensions[index];
    if (!matches_any(extension.instructions, text)) continue;
    const auto listed = [&](char sign) { return contains(cpu_.llvm_features, sign + extension.features[0]); };
    const bool present = listed('+') || (matches_any({extension.models}, cpu_.llvm_model) && !listed('-'));
    return {size, present ? Instruction::supported : static_cast<uint8_t>(index)};
  }
  return {size, Instruction::supported};
}

std::string Decoder::disassemble(std::string_view bytes, bool thumb) {
  const auto decoded = get_disassembler(machine_ == EM_X86_64 ? 0 : extensions.size(), thumb).decode(bytes);
  return decoded ? decoded->text : "an unknown instruction";
}

const elf::Disassembler& Decoder::get_disassembler(size_t count, bool thumb) {
  const auto found = disassemblers_.find({count, thumb});
  if (found != disassemblers_.end()) return found->second;
  Strings features = cpu_.llvm_features;
  for (size_t index = 0; index < count; ++index) {
    for (const auto& feature : extensions[index].features) features.push_back("+" + feature);
  }
  return disassemblers_.try_emplace({count, thumb}, machine_, thumb, cpu_.llvm_model, features).first->second;
}

}  // namespace t4p::audit
