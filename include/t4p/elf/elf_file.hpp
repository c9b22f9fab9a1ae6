#pragma once

#include <gelf.h>

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::elf {

// The EM_ number of an architecture.
int get_elf_machine(const Arch& arch);

// A little-endian value; zero where it would lie outside `bytes`.
template <class T>
T read_value(std::string_view bytes, uint64_t offset = 0) {
  T value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value) {
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  }
  return value;
}

struct Symbol {
  std::string_view name;
  std::string_view version;  // Of a dynamic symbol, if it has one.
  uint64_t value = 0;
  uint64_t size = 0;
  int type = STT_NOTYPE;
  int binding = STB_LOCAL;
  bool defined = false;
};

struct Section {
  std::string_view name;
  GElf_Shdr header;
  std::string_view bytes;

  bool contains_address(uint64_t address) const { return address - header.sh_addr < bytes.size(); }
};

struct VersionNeed {
  std::string library;
  std::string version;
};

// A word that the loader fills with an address in the same file.
struct Pointer {
  uint64_t target = 0;
  bool is_resolver = false;  // The target is an IFUNC resolver, and the word gets what that returns.
};

// A mapped ELF file. Views into it live as long as it does, and the file must not change meanwhile.
class ElfFile {
 public:
  // Throws bad_input if it is corrupt.
  explicit ElfFile(const fs::path& file);

  bool matches_arch(const Arch& arch) const;
  // An executable or shared library, as opposed to an object file.
  bool is_loadable() const { return header.e_type == ET_DYN || header.e_type == ET_EXEC; }
  bool is_program() const;
  // The largest page size, up to 64 KiB, with which all segments can be mapped.
  uint64_t get_max_page_size() const;
  const GElf_Phdr* find_segment(uint32_t type) const;
  const Section* find_section(uint32_t type) const;
  const Section* find_section(std::string_view name) const;
  // The file content from `address` to the end of its segment.
  std::string_view get_bytes_at(uint64_t address) const;

  // Data after the last header, segment and section, such as the archive of a self-extracting program.
  std::string_view get_appended_data() const;

  // Drops the mapped pages from memory; they are read again on access.
  void release_pages() const;

  // `table` is SHT_SYMTAB or SHT_DYNSYM.
  void for_each_symbol(uint32_t table, const std::function<void(const Symbol&)>& visit) const;
  void for_each_pointer(const std::function<void(uint64_t slot, const Pointer&)>& visit) const;
  // Visits the relocations that refer to a symbol, such as those of GOT slots.
  void for_each_symbol_slot(const std::function<void(uint64_t slot, std::string_view name)>& visit) const;
  // Whether the name of an undefined dynamic symbol matches one of `patterns`.
  bool imports_any(const Strings& patterns) const;

  std::string_view image;
  GElf_Ehdr header{};
  std::vector<GElf_Phdr> segments;
  std::vector<Section> sections;
  std::string soname;
  Strings needed;
  std::string run_path;
  bool run_path_is_inherited = false;  // DT_RPATH, which also applies to indirect dependencies.
  std::vector<VersionNeed> version_needs;
  Strings versions_defined;

 private:
  Elf_Data* get_section_data(const Section* part) const;
  std::string_view read_string(size_t table, size_t offset) const;
  void for_each_relocation(const std::function<void(const GElf_Rela&)>& visit) const;
  void read_dynamic();
  void read_version_needs();
  void read_version_definitions();

  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
  std::map<unsigned, std::string_view> version_names_;
};

}  // namespace t4p::elf
