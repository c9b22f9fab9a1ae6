#include "t4p/elf/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace t4p::elf {
namespace {

void require_valid(bool valid, const std::string& part) {
  if (!valid) throw Error(ExitCode::bad_input, "corrupt ELF file: cannot read its " + part);
}

template <class Items, class Predicate>
const typename Items::value_type* find_first(const Items& items, Predicate predicate) {
  const auto found = std::ranges::find_if(items, predicate);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

int get_elf_machine(const Arch& arch) {
  if (arch.name == "aarch64") return EM_AARCH64;
  if (arch.name == "x86_64") return EM_X86_64;
  if (arch.name.starts_with("arm")) return EM_ARM;
  throw Error(ExitCode::bad_input, "t4p cannot bundle or audit wheels for " + arch.name);
}

ElfFile::ElfFile(const fs::path& file) : elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  const Fd fd = open_file(file, O_RDONLY);
  elf_.reset(elf_begin(fd.get(), ELF_C_READ_MMAP, nullptr));
  require_valid(
      elf_ && elf_cntl(elf_.get(), ELF_C_FDREAD) == 0 && gelf_getehdr(elf_.get(), &header) != nullptr,
      "header");
  size_t size = 0;
  const char* start = elf_rawfile(elf_.get(), &size);
  image = {start, size};
  const auto in_file = [&](uint64_t offset, uint64_t length) {
    return offset <= size && length <= size - offset;
  };

  for (int index = 0; index < header.e_phnum; ++index) {
    GElf_Phdr& part = segments.emplace_back();
    require_valid(gelf_getphdr(elf_.get(), index, &part) != nullptr &&
                      (part.p_type != PT_LOAD || in_file(part.p_offset, part.p_filesz)),
                  "segments");
  }
  size_t names = 0;
  require_valid(in_file(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize) &&
                    elf_getshdrstrndx(elf_.get(), &names) == 0,
                "sections");
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_.get(), next)) != nullptr;) {
    Section& part = sections.emplace_back();
    require_valid(gelf_getshdr(next, &part.header) != nullptr, "sections");
    part.name = read_string(names, part.header.sh_name);
    if (part.header.sh_type == SHT_NOBITS) continue;
    require_valid(in_file(part.header.sh_offset, part.header.sh_size), "sections");
    part.bytes = image.substr(part.header.sh_offset, part.header.sh_size);
  }
  read_dynamic();
  read_version_needs();
  read_version_definitions();
}

bool ElfFile::matches_arch(const Arch& arch) const {
  return header.e_machine == get_elf_machine(arch) && header.e_ident[EI_DATA] == ELFDATA2LSB &&
         header.e_ident[EI_CLASS] == (arch.bits == 64 ? ELFCLASS64 : ELFCLASS32);
}

bool ElfFile::is_program() const {
  return header.e_type == ET_EXEC || (find_segment(PT_INTERP) != nullptr && soname.empty());
}

uint64_t ElfFile::get_max_page_size() const {
  uint64_t bits = 64 << 10;
  for (const auto& part : segments) {
    if (part.p_type == PT_LOAD) bits |= part.p_align | (part.p_vaddr - part.p_offset);
  }
  return uint64_t{1} << std::countr_zero(bits);
}

const GElf_Phdr* ElfFile::find_segment(uint32_t type) const {
  return find_first(segments, [&](const auto& part) { return part.p_type == type; });
}

const Section* ElfFile::find_section(uint32_t type) const {
  return find_first(sections, [&](const auto& part) { return part.header.sh_type == type; });
}

const Section* ElfFile::find_section(std::string_view name) const {
  return find_first(sections, [&](const auto& part) { return part.name == name; });
}

std::string_view ElfFile::get_bytes_at(uint64_t address) const {
  for (const auto& part : segments) {
    const uint64_t offset = address - part.p_vaddr;
    if (part.p_type == PT_LOAD && offset < part.p_filesz) {
      return image.substr(part.p_offset + offset, part.p_filesz - offset);
    }
  }
  return {};
}

std::string_view ElfFile::get_appended_data() const {
  uint64_t end = std::max(header.e_phoff + segments.size() * header.e_phentsize,
                          sections.empty() ? 0 : header.e_shoff + (sections.size() + 1) * header.e_shentsize);
  for (const auto& part : segments) end = std::max(end, part.p_offset + part.p_filesz);
  for (const auto& part : sections) {
    if (!part.bytes.empty()) end = std::max(end, part.header.sh_offset + part.bytes.size());
  }
  // Zeros are padding, which patchelf adds from version 0.18.
  return image.find_first_not_of('\0', end) != std::string_view::npos ? image.substr(end)
                                                                      : std::string_view{};
}

void ElfFile::release_pages() const {
  madvise(const_cast<char*>(image.data()), image.size(), MADV_DONTNEED);
}

Elf_Data* ElfFile::get_section_data(const Section* part) const {
  // `sections` omits section 0.
  return part != nullptr ? elf_getdata(elf_getscn(elf_.get(), part - sections.data() + 1), nullptr) : nullptr;
}

std::string_view ElfFile::read_string(size_t table, size_t offset) const {
  const char* found = elf_strptr(elf_.get(), table, offset);
  return found != nullptr ? found : "";
}

void ElfFile::read_dynamic() {
  const Section* dynamic = find_section(SHT_DYNAMIC);
  Elf_Data* data = get_section_data(dynamic);
  std::optional<std::string> rpath, runpath;
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr && entry.d_tag != DT_NULL; ++index) {
    const auto value = [&] { return std::string(read_string(dynamic->header.sh_link, entry.d_un.d_val)); };
    if (entry.d_tag == DT_NEEDED) needed.push_back(value());
    if (entry.d_tag == DT_SONAME) soname = value();
    if (entry.d_tag == DT_RPATH) rpath = value();
    if (entry.d_tag == DT_RUNPATH) runpath = value();
  }
  run_path = runpath.value_or(rpath.value_or(""));
  run_path_is_inherited = !runpath;
}

void ElfFile::read_version_needs() {
  const Section* table = find_section(SHT_GNU_verneed);
  Elf_Data* data = get_section_data(table);
  GElf_Verneed library;
  for (uint64_t offset = 0;
       offset < INT32_MAX && gelf_getverneed(data, static_cast<int>(offset), &library) != nullptr;
       offset += library.vn_next) {
    GElf_Vernaux need;
    for (uint64_t item = offset + library.vn_aux;; item += need.vna_next) {
      require_valid(item < INT32_MAX && gelf_getvernaux(data, static_cast<int>(item), &need) != nullptr &&
                        version_needs.size() < UINT16_MAX,
                    "symbol versions");
      const auto name = version_names_[need.vna_other] = read_string(table->header.sh_link, need.vna_name);
      if ((need.vna_flags & VER_FLG_WEAK) == 0) {
        version_needs.push_back(
            {std::string(read_string(table->header.sh_link, library.vn_file)), std::string(name)});
      }
      if (need.vna_next == 0) break;
    }
    if (library.vn_next == 0) break;
  }
}

void ElfFile::read_version_definitions() {
  const Section* table = find_section(SHT_GNU_verdef);
  Elf_Data* data = get_section_data(table);
  GElf_Verdef version;
  for (uint64_t offset = 0;
       offset < INT32_MAX && gelf_getverdef(data, static_cast<int>(offset), &version) != nullptr;
       offset += version.vd_next) {
    GElf_Verdaux name;
    require_valid(gelf_getverdaux(data, static_cast<int>(offset + version.vd_aux), &name) != nullptr,
                  "symbol versions");
    if ((version.vd_flags & VER_FLG_BASE) == 0) {
      versions_defined.emplace_back(version_names_[version.vd_ndx] =
                                        read_string(table->header.sh_link, name.vda_name));
    }
    if (version.vd_next == 0) break;
  }
}

void ElfFile::for_each_symbol(uint32_t table, const std::function<void(const Symbol&)>& visit) const {
  constexpr unsigned version_index_mask = 0x7fff;
  const Section* symbols = find_section(table);
  Elf_Data* data = get_section_data(symbols);
  Elf_Data* versions = table == SHT_DYNSYM ? get_section_data(find_section(SHT_GNU_versym)) : nullptr;
  GElf_Sym entry;
  for (int index = 1; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    GElf_Versym version_index = 0;
    gelf_getversym(versions, index, &version_index);
    const auto version = version_names_.find(version_index & version_index_mask);
    visit({.name = read_string(symbols->header.sh_link, entry.st_name),
           .version = version != version_names_.end() ? version->second : "",
           .value = entry.st_value,
           .size = entry.st_size,
           .type = GELF_ST_TYPE(entry.st_info),
           .binding = GELF_ST_BIND(entry.st_info),
           .defined = entry.st_shndx != SHN_UNDEF});
  }
}

void ElfFile::for_each_pointer(const std::function<void(uint64_t, const Pointer&)>& visit) const {
  const std::map<int, std::pair<uint64_t, uint64_t>> relative_types{
      {EM_ARM, {R_ARM_RELATIVE, R_ARM_IRELATIVE}},
      {EM_AARCH64, {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE}},
      {EM_X86_64, {R_X86_64_RELATIVE, R_X86_64_IRELATIVE}}};
  const auto [relative, indirect] = relative_types.at(header.e_machine);
  Elf_Data* symbols = get_section_data(find_section(SHT_DYNSYM));
  for_each_relocation([&](const GElf_Rela& entry) {
    const uint64_t type = GELF_R_TYPE(entry.r_info);
    GElf_Sym symbol;
    if (type == relative || type == indirect) {
      visit(entry.r_offset, {static_cast<uint64_t>(entry.r_addend), type == indirect});
    } else if (gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) != nullptr &&
               symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
      visit(entry.r_offset, {symbol.st_value});
    }
  });
}

void ElfFile::for_each_symbol_slot(const std::function<void(uint64_t, std::string_view)>& visit) const {
  const Section* table = find_section(SHT_DYNSYM);
  Elf_Data* symbols = get_section_data(table);
  for_each_relocation([&](const GElf_Rela& entry) {
    GElf_Sym symbol;
    const auto index = static_cast<int>(GELF_R_SYM(entry.r_info));
    if (index != 0 && gelf_getsym(symbols, index, &symbol) != nullptr)
      visit(entry.r_offset, read_string(table->header.sh_link, symbol.st_name));
  });
}

bool ElfFile::imports_any(const Strings& patterns) const {
  bool found = false;
  for_each_symbol(SHT_DYNSYM, [&](const Symbol& symbol) {
    found = found || (!symbol.defined && matches_any(patterns, std::string(symbol.name)));
  });
  return found;
}

void ElfFile::for_each_relocation(const std::function<void(const GElf_Rela&)>& visit) const {
  for (const auto& part : sections) {
    if ((part.header.sh_flags & SHF_ALLOC) == 0) continue;
    GElf_Rela entry;
    GElf_Rel rel_entry;
    Elf_Data* with_addends = part.header.sh_type == SHT_RELA ? get_section_data(&part) : nullptr;
    Elf_Data* without_addends = part.header.sh_type == SHT_REL ? get_section_data(&part) : nullptr;
    for (int index = 0; gelf_getrela(with_addends, index, &entry) != nullptr; ++index) visit(entry);
    for (int index = 0; gelf_getrel(without_addends, index, &rel_entry) != nullptr; ++index) {
      visit({rel_entry.r_offset, rel_entry.r_info, read_value<uint32_t>(get_bytes_at(rel_entry.r_offset))});
    }
  }
}

}  // namespace t4p::elf
