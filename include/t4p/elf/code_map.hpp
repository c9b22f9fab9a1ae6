#pragma once

#include "t4p/elf/elf_file.hpp"

namespace t4p::elf {

struct Function {
  uint64_t start = 0;
  uint64_t size = 0;  // 0: unknown, so up to the next function.
  std::vector<std::string_view> names;
  std::string_view source;  // The file that it was compiled from, if it is local.
  bool thumb = false;
  bool is_declared = false;        // A symbol or an unwind table says that code starts here.
  bool is_exposed = false;         // Exported, or pointed at by data: any code may call it.
  bool has_vague_linkage = false;  // A C++ inline function or template: each calling file has its own copy.
  bool is_initializer = false;     // Runs when the file is loaded.
  bool is_python_method = false;   // A PyMethodDef points at it.
  bool is_resolver = false;        // Of an IFUNC.
  bool is_ifunc_target = false;
};

// The functions and data in an ELF file's executable sections, according to its tables.
class CodeMap {
 public:
  explicit CodeMap(const ElfFile& file);

  const Section* find_section(uint64_t address) const;
  // Splits the address of 32-bit ARM code into the instruction address and the Thumb bit.
  std::pair<uint64_t, bool> split_code_address(uint64_t code_address) const;

  // For an address in one of `sections`. Code that no table describes gets a nameless function.
  Function& get_function_at(uint64_t address);
  uint64_t get_end_address(const Function& function) const;
  // As get_function_at, but starts a new function unless the address is within one of known size.
  Function& add_entry_point(uint64_t address);
  // "name+0x1c", or the address.
  std::string describe_address(uint64_t address);

  enum class Content { code, thumb, data };

  const ElfFile& elf;
  std::vector<const Section*> sections;
  std::map<uint64_t, Function> functions;
  std::map<uint64_t, Content> mapping;     // ARM's $a, $t, $x and $d symbols.
  std::map<uint64_t, uint64_t> objects;    // Data symbols among the code, with their sizes.
  std::vector<uint64_t> likely_entries;    // Targets of pointers and untyped symbols.
  std::map<uint64_t, uint64_t> got_slots;  // From slot address to code address.

 private:
  Function& add(uint64_t address);
  void read_symbols(uint32_t table);
  void read_frame_table();
  void read_arm_unwind_index();
  void read_pointers();
};

std::string demangle(std::string_view name);

// The file-wide ARM build attributes that are numbers, by tag. Empty if it has none.
std::map<unsigned, uint64_t> read_arm_attributes(const ElfFile& elf);

}  // namespace t4p::elf
