#include "t4p/elf/code_map.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>

namespace t4p::elf {

CodeMap::CodeMap(const ElfFile& file) : elf(file) {
  for (const auto& section : elf.sections) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || section.bytes.empty()) continue;
    sections.push_back(&section);
    add(section.header.sh_addr);
  }
  read_symbols(SHT_SYMTAB);
  read_symbols(SHT_DYNSYM);
  read_frame_table();
  read_arm_unwind_index();
  read_pointers();
}

const Section* CodeMap::find_section(uint64_t address) const {
  const auto found =
      std::ranges::find_if(sections, [&](const Section* part) { return part->contains_address(address); });
  return found != sections.end() ? *found : nullptr;
}

std::pair<uint64_t, bool> CodeMap::split_code_address(uint64_t code_address) const {
  const uint64_t thumb = elf.header.e_machine == EM_ARM ? code_address & 1 : 0;
  return {code_address - thumb, thumb != 0};
}

Function& CodeMap::add(uint64_t address) {
  Function& function = functions[address];
  function.start = address;
  return function;
}

Function& CodeMap::get_function_at(uint64_t address) {
  Function& previous = std::prev(functions.upper_bound(address))->second;
  return previous.size == 0 || address - previous.start < previous.size ? previous
                                                                        : add(previous.start + previous.size);
}

uint64_t CodeMap::get_end_address(const Function& function) const {
  const Section* section = find_section(function.start);
  uint64_t end = section->header.sh_addr + section->bytes.size();
  if (function.size != 0) end = function.start + std::min(function.size, end - function.start);
  const auto next = functions.upper_bound(function.start);
  return next != functions.end() ? std::min(end, next->first) : end;
}

Function& CodeMap::add_entry_point(uint64_t address) {
  Function& enclosing = get_function_at(address);
  return enclosing.size != 0 ? enclosing : add(address);
}

std::string CodeMap::describe_address(uint64_t address) {
  constexpr size_t max_length = 160;
  const Function* function = find_section(address) != nullptr ? &get_function_at(address) : nullptr;
  if (function == nullptr || function->names.empty()) return fmt::format("{:#x}", address);
  std::string name = demangle(function->names.front());
  if (name.size() > max_length) name.replace(max_length, std::string::npos, "...");
  return fmt::format("{}+{:#x}", name, address - function->start);
}

void CodeMap::read_symbols(uint32_t table) {
  const std::map<char, Content> mapping_symbols{
      {'a', Content::code}, {'x', Content::code}, {'t', Content::thumb}, {'d', Content::data}};
  std::string_view source;
  elf.for_each_symbol(table, [&](const Symbol& symbol) {
    if (symbol.type == STT_FILE) source = symbol.name;
    if (!symbol.defined || find_section(symbol.value) == nullptr) return;
    if (symbol.type == STT_OBJECT) objects[symbol.value] = symbol.size;
    const bool local = symbol.binding == STB_LOCAL;
    const bool is_typed = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    if (!is_typed && symbol.type != STT_NOTYPE) return;
    if (!is_typed && local) {
      const bool is_mapping_symbol =
          elf.header.e_machine != EM_X86_64 && symbol.name.size() >= 2 && symbol.name[0] == '$';
      const auto character = is_mapping_symbol ? mapping_symbols.find(symbol.name[1]) : mapping_symbols.end();
      if (character != mapping_symbols.end()) mapping[symbol.value] = character->second;
      return;
    }
    const auto [address, thumb] = split_code_address(symbol.value);
    if (find_section(address) == nullptr) return;
    Function& function = add(address);
    if (std::ranges::find(function.names, symbol.name) == function.names.end())
      function.names.push_back(symbol.name);
    if (local) function.source = source;
    function.size = std::max(function.size, symbol.size);
    function.thumb |= thumb;
    function.is_declared |= is_typed;
    function.has_vague_linkage = symbol.binding == STB_WEAK && symbol.name.starts_with("_Z");
    function.is_exposed |= table == SHT_DYNSYM && !function.has_vague_linkage;
    function.is_resolver |= symbol.type == STT_GNU_IFUNC;
    // On 32-bit ARM an untyped symbol does not say whether it is Thumb.
    if (!is_typed && elf.header.e_machine != EM_ARM) likely_entries.push_back(address);
  });
}

// The search table over .eh_frame, in the one encoding that linkers write.
void CodeMap::read_frame_table() {
  const Section* table = elf.find_section(".eh_frame_hdr");
  if (table == nullptr || !table->bytes.starts_with("\x01\x1b\x03\x3b")) return;
  for (size_t offset = 12; offset + 8 <= table->bytes.size(); offset += 8) {
    const uint64_t start =
        split_code_address(table->header.sh_addr + read_value<int32_t>(table->bytes, offset)).first;
    const uint64_t entry = table->header.sh_addr + read_value<int32_t>(table->bytes, offset + 4);
    if (find_section(start) == nullptr) continue;
    Function& function = add(start);
    function.is_declared |= elf.header.e_machine != EM_ARM;
    const bool is_compact = entry + 8 + read_value<int32_t>(elf.get_bytes_at(entry), 8) == start;
    if (is_compact && function.size == 0) function.size = read_value<uint32_t>(elf.get_bytes_at(entry), 12);
  }
}

// It tells where functions start, but not whether they are Thumb.
void CodeMap::read_arm_unwind_index() {
  const Section* index = elf.find_section(".ARM.exidx");
  for (size_t offset = 0; index != nullptr && offset + 8 <= index->bytes.size(); offset += 8) {
    const int32_t distance = static_cast<int32_t>(read_value<uint32_t>(index->bytes, offset) << 1) >> 1;
    const uint64_t start = split_code_address(index->header.sh_addr + offset + distance).first;
    if (find_section(start) != nullptr) add_entry_point(start);
  }
}

void CodeMap::read_pointers() {
  const auto contains_slot = [](const Section* section, uint64_t slot) {
    return section != nullptr && section->contains_address(slot);
  };
  const Section* got = elf.find_section(".got");
  const Section* plt_got = elf.find_section(".got.plt");
  const Section* initializers = elf.find_section(SHT_INIT_ARRAY);
  elf.for_each_pointer([&](uint64_t slot, const Pointer& pointer) {
    const uint64_t address = split_code_address(pointer.target).first;
    if (find_section(address) == nullptr) return;
    Function& function = add_entry_point(address);
    if (!function.is_declared || function.start != address) likely_entries.push_back(pointer.target);
    function.is_resolver |= pointer.is_resolver;
    function.is_initializer |= contains_slot(initializers, slot);
    if (contains_slot(got, slot) || contains_slot(plt_got, slot)) {
      got_slots[slot] = pointer.target;
    } else {
      function.is_exposed |= function.start == address;
      // In a PyMethodDef, ml_flags follows the function pointer.
      constexpr uint32_t max_method_flags = 0x3ff;
      const auto flags = read_value<uint32_t>(elf.get_bytes_at(slot), elf.header.e_machine == EM_ARM ? 4 : 8);
      function.is_python_method |= function.start == address && flags > 0 && flags <= max_method_flags;
    }
  });
}

std::string demangle(std::string_view name) {
  std::string mangled(name);
  if (!name.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), free);
  return demangled ? demangled.get() : mangled;
}

std::map<unsigned, uint64_t> read_arm_attributes(const ElfFile& elf) {
  // "A", a length, "aeabi", the tag for the whole file and its length; then the attributes.
  constexpr std::string_view vendor_and_scope("aeabi\0\1", 7);
  constexpr size_t vendor_offset = 5, scope_offset = 11, attributes_offset = 16;
  constexpr unsigned raw_cpu_name = 4, cpu_name = 5, compatibility = 32;
  const Section* section = elf.find_section(".ARM.attributes");
  if (section == nullptr || section->bytes.find(vendor_and_scope) != vendor_offset) return {};
  std::string_view rest =
      section->bytes.substr(0, scope_offset + read_value<uint32_t>(section->bytes, scope_offset + 1));
  const auto skip = [&](size_t count) { rest.remove_prefix(std::min(count, rest.size())); };
  const auto read_uleb128 = [&] {
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 64; shift += 7, skip(1)) {
      byte = read_value<uint8_t>(rest);
      value |= uint64_t{byte & 0x7f} << shift;
    }
    return value;
  };
  std::map<unsigned, uint64_t> attributes;
  for (skip(attributes_offset); !rest.empty();) {
    const auto tag = static_cast<unsigned>(read_uleb128());
    const bool is_text = tag == raw_cpu_name || tag == cpu_name || (tag > compatibility && tag % 2 == 1);
    if (!is_text) attributes[tag] = read_uleb128();
    if (is_text || tag == compatibility) skip(std::min(rest.find('\0'), rest.size()) + 1);
  }
  return attributes;
}

}  // namespace t4p::elf
