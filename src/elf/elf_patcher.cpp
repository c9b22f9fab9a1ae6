#include "t4p/elf/elf_patcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "t4p/util/process.hpp"

namespace t4p::elf {
namespace {

void run_tool(const std::string& program, const std::string& package, Strings arguments,
              const fs::path& file) {
  const auto found = find_program(program);
  if (!found)
    throw Error(ExitCode::missing_host_requirement, program + " is not installed", "apt install " + package);
  arguments.insert(arguments.begin(), *found);
  arguments.push_back(file);
  capture_output(arguments);
}

void require_intact(bool intact, const std::string& program, const fs::path& file) {
  if (intact) return;
  throw Error(ExitCode::step_failed, fmt::format("{} corrupted {}", program, file.filename().string()),
              "install a newer " + program);
}

void overwrite(const fs::path& file, uint64_t offset, std::string_view bytes) {
  const Fd fd = open_file(file, O_WRONLY);
  lseek(fd.get(), static_cast<off_t>(offset), SEEK_SET);
  write_all(fd.get(), bytes);
}

// `field` counts the address-sized fields from `start`.
void set_word(const fs::path& file, const ElfFile& elf, uint64_t start, size_t field, uint64_t value) {
  const size_t word = elf.header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  overwrite(file, start + field * word, {reinterpret_cast<const char*>(&value), word});
}

uint64_t get_header_offset(const ElfFile& elf, const GElf_Phdr& segment) {
  return elf.header.e_phoff + (&segment - elf.segments.data()) * elf.header.e_phentsize;
}

// patchelf can do this only from 0.18.
void clear_executable_stack(const fs::path& file) {
  const ElfFile elf(file);
  const GElf_Phdr& stack = *elf.find_segment(PT_GNU_STACK);
  const bool wide = elf.header.e_ident[EI_CLASS] == ELFCLASS64;
  overwrite(
      file,
      get_header_offset(elf, stack) + (wide ? offsetof(Elf64_Phdr, p_flags) : offsetof(Elf32_Phdr, p_flags)),
      std::string(1, static_cast<char>(stack.p_flags & ~PF_X)));
}

// patchelf 0.14 moves the first sections to make room for a segment, but leaves DT_VERDEF as it was.
void update_verdef_address(const fs::path& file) {
  const ElfFile elf(file);
  const Section* dynamic = elf.find_section(SHT_DYNAMIC);
  const Section* definitions = elf.find_section(SHT_GNU_verdef);
  if (dynamic == nullptr || definitions == nullptr) return;
  const size_t word = elf.header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  for (size_t entry = 0; entry < dynamic->bytes.size(); entry += 2 * word) {
    if (read_value<uint32_t>(dynamic->bytes, entry) != DT_VERDEF) continue;
    set_word(file, elf, dynamic->header.sh_offset + entry, 1, definitions->header.sh_addr);
  }
}

// A section that code finds by its address, not through a table that patchelf could correct.
struct FixedSection {
  std::string name;
  uint64_t offset;
  uint64_t address;
  std::string bytes;
};

// The fixed sections that a larger program header table could displace.
std::vector<FixedSection> list_leading_fixed_sections(const ElfFile& elf) {
  constexpr uint64_t max_offset = 4096;
  std::vector<FixedSection> fixed;
  for (const auto& [name, header, bytes] : elf.sections) {
    const bool is_fixed = header.sh_type == SHT_PROGBITS || header.sh_type == SHT_ARM_EXIDX;
    if (is_fixed && (header.sh_flags & SHF_ALLOC) != 0 && name != ".interp" && header.sh_offset < max_offset)
      fixed.push_back({std::string(name), header.sh_offset, header.sh_addr, std::string(bytes)});
  }
  return fixed;
}

// The loader reads a library's program headers from any file offset, unless there is a PT_PHDR.
void move_program_headers_to_end(const fs::path& file, const ElfFile& elf) {
  std::string list;
  for (const auto& part : elf.segments) {
    const auto entry = elf.image.substr(get_header_offset(elf, part), elf.header.e_phentsize);
    list += part.p_type == PT_PHDR ? std::string(entry.size(), '\0') : std::string(entry);
  }
  const uint64_t end = (elf.image.size() + 7) / 8 * 8;
  overwrite(file, end, list);
  set_word(file, elf, offsetof(Elf32_Ehdr, e_entry), 1, end);
}

// To make room for its segments, patchelf moves the data after the program headers, such as protobuf's
// descriptors.
void restore_sections(const fs::path& file, std::vector<FixedSection> sections) {
  const ElfFile elf(file);
  std::erase_if(sections,
                [&](const auto& old) { return elf.find_section(old.name)->header.sh_addr == old.address; });
  if (sections.empty()) return;
  require_intact(!elf.is_program(), "patchelf", file);
  move_program_headers_to_end(file, elf);
  for (const auto& old : sections) {
    overwrite(file, old.offset, old.bytes);
    const uint64_t index = elf.find_section(old.name) - elf.sections.data() + 1;
    const uint64_t header = elf.header.e_shoff + index * elf.header.e_shentsize;
    set_word(file, elf, header + offsetof(Elf32_Shdr, sh_flags), 1, old.address);
    set_word(file, elf, header + offsetof(Elf32_Shdr, sh_flags), 2, old.offset);
  }
}

// Of two segments at one offset, llvm-strip 14 aligns by the one that is listed first. patchelf lists DYNAMIC
// before its LOAD, which would then lose its page alignment.
void sort_program_headers(const fs::path& file, const ElfFile& elf) {
  std::string first, rest;
  for (const auto& part : elf.segments) {
    const bool is_leading = part.p_type == PT_PHDR || part.p_type == PT_INTERP || part.p_type == PT_LOAD;
    (is_leading ? first : rest) += elf.image.substr(get_header_offset(elf, part), elf.header.e_phentsize);
  }
  overwrite(file, elf.header.e_phoff, first + rest);
}

// A program that can open files can read its own: for its symbols, a checksum or data at a fixed offset.
bool may_read_own_file(const ElfFile& elf) {
  const bool opens_files =
      elf.needed.empty() || elf.imports_any({"*open*", "*fstream*", "*filebuf*", "syscall"});
  return !elf.get_appended_data().empty() || elf.imports_any({"elf_begin", "dwfl_begin", "bfd_open*"}) ||
         (elf.is_program() && opens_files);
}

}  // namespace

bool has_needless_executable_stack(const ElfFile& elf) {
  const GElf_Phdr* stack = elf.find_segment(PT_GNU_STACK);
  if (stack == nullptr || (stack->p_flags & PF_X) == 0) return false;
  // Usually an assembly file lacks its .note.GNU-stack. The real use is GCC's trampoline for a nested
  // function: on x86-64 it ends in `jmp *%r11; nop`, and on ARM the code that creates it flushes the
  // instruction cache.
  if (elf.header.e_machine == EM_X86_64) return !contains(elf.image, "\x49\xff\xe3\x90");
  bool clears_cache = false;
  elf.for_each_symbol(
      SHT_SYMTAB, [&](const Symbol& symbol) { clears_cache |= symbol.name.starts_with("__clear_cache"); });
  return elf.find_section(SHT_SYMTAB) != nullptr && !clears_cache;
}

void edit_elf(const fs::path& file, const ElfEdits& edits, uint64_t page_size) {
  if (edits.clear_executable_stack) clear_executable_stack(file);
  Strings needed = ElfFile(file).needed;
  const auto fixed = list_leading_fixed_sections(ElfFile(file));
  const std::string appended_data(ElfFile(file).get_appended_data());
  const uint64_t alignment = ElfFile(file).get_max_page_size();
  // One kind of edit per invocation: patchelf 0.14 mixes up the arguments of several.
  const auto run_patchelf = [&](Strings arguments) {
    if (arguments.empty()) return;
    append(arguments, {"--page-size", std::to_string(std::max(alignment, page_size))});
    run_tool("patchelf", "patchelf", arguments, file);
  };
  Strings removals, replacements;
  for (const auto& [from, to] : edits.renamed_needs) {
    if (to.empty()) append(removals, {"--remove-needed", from});
    if (!to.empty()) append(replacements, {"--replace-needed", from, to});
    std::ranges::replace(needed, from, to);
  }
  std::erase(needed, "");
  run_patchelf(removals);
  run_patchelf(replacements);
  if (edits.soname) run_patchelf({"--set-soname", *edits.soname});
  // DT_RPATH comes before LD_LIBRARY_PATH, so that a user's setting cannot swap the wheel's libraries.
  if (edits.run_path) run_patchelf({"--remove-rpath"});
  if (edits.run_path && !edits.run_path->empty())
    run_patchelf({"--force-rpath", "--set-rpath", *edits.run_path});
  update_verdef_address(file);
  restore_sections(file, fixed);
  // patchelf adds its segments after appended data. A second copy serves readers that seek from the end.
  if (!ElfFile(file).image.ends_with(appended_data)) overwrite(file, fs::file_size(file), appended_data);

  const ElfFile edited(file);
  const auto is_restored = [&](const auto& old) {
    return edited.get_bytes_at(old.address).starts_with(old.bytes);
  };
  require_intact(std::ranges::all_of(fixed, is_restored) && edited.needed == needed &&
                     edited.soname == edits.soname.value_or(edited.soname) &&
                     edited.run_path == edits.run_path.value_or(edited.run_path) &&
                     edited.get_max_page_size() >= alignment,
                 "patchelf", file);
}

void strip_elf(const fs::path& file) {
  // llvm-strip writes a new file, so this mapping keeps the original.
  const ElfFile before(file);
  if (!before.is_loadable() || before.find_section(SHT_SYMTAB) == nullptr || may_read_own_file(before))
    return;
  sort_program_headers(file, before);
  run_tool("llvm-strip", "llvm", {"--strip-unneeded"}, file);
  const ElfFile after(file);
  const auto unchanged = [&](const Section& part) {
    return (part.header.sh_flags & SHF_ALLOC) == 0 || part.bytes.empty() ||
           after.get_bytes_at(part.header.sh_addr).starts_with(part.bytes);
  };
  require_intact(std::ranges::all_of(before.sections, unchanged) &&
                     after.get_max_page_size() >= before.get_max_page_size(),
                 "llvm-strip", file);
}

}  // namespace t4p::elf
