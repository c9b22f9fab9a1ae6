/* Part of the shim. GNU as for 32-bit ARM writes 0 as the addend of a thread-local reference if the addend
   happens to equal the variable's offset in its section. Such code crashes, so this repairs the assembler's
   output. */

#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char* object_path;

/* The addend is the distance from the pc of the instruction that adds it, so it is rightly 0 just behind one.
 */
static bool follows_use_of_pc(const unsigned char* section, Elf32_Addr offset) {
  uint16_t thumb = 0;
  uint32_t arm = 0;
  if (offset >= 4) memcpy(&thumb, section + offset - 4, sizeof thumb);
  if (offset >= 8) memcpy(&arm, section + offset - 8, sizeof arm);
  const bool is_thumb_add = (thumb & 0xff78) == 0x4478;
  const bool is_arm_add = (arm & 0xffff0ff0) == 0xe08f0000;
  const bool is_arm_load = (arm & 0xffff0ff0) == 0xe79f0000;
  return is_thumb_add || is_arm_add || is_arm_load;
}

static void repair_addends(unsigned char* image, const Elf32_Shdr* sections, const Elf32_Shdr* table) {
  const Elf32_Sym* symbols = (const Elf32_Sym*)(image + sections[table->sh_link].sh_offset);
  const Elf32_Rel* relocations = (const Elf32_Rel*)(image + table->sh_offset);
  unsigned char* section = image + sections[table->sh_info].sh_offset;
  for (size_t index = 0; index < table->sh_size / sizeof *relocations; ++index) {
    const Elf32_Rel relocation = relocations[index];
    const unsigned type = ELF32_R_TYPE(relocation.r_info);
    if (type != R_ARM_TLS_GD32 && type != R_ARM_TLS_LDM32 && type != R_ARM_TLS_IE32) continue;
    const Elf32_Sym symbol = symbols[ELF32_R_SYM(relocation.r_info)];
    uint32_t addend = 0;
    memcpy(&addend, section + relocation.r_offset, sizeof addend);
    if (addend == 0 && symbol.st_shndx != SHN_COMMON && !follows_use_of_pc(section, relocation.r_offset))
      memcpy(section + relocation.r_offset, &symbol.st_value, sizeof addend);
  }
}

static void repair_object(unsigned char* image) {
  const Elf32_Ehdr* header = (const Elf32_Ehdr*)image;
  if (memcmp(image, ELFMAG "\1\1", SELFMAG + 2) != 0 || header->e_machine != EM_ARM) return;
  const Elf32_Shdr* sections = (const Elf32_Shdr*)(image + header->e_shoff);
  const size_t section_count = header->e_shnum != 0 ? header->e_shnum : sections->sh_size;
  for (size_t index = 0; index < section_count; ++index) {
    if (sections[index].sh_type == SHT_REL) repair_addends(image, sections, &sections[index]);
  }
}

__attribute__((constructor)) static void find_assembler_output(int count, char** arguments, char**) {
  const size_t size = count > 0 ? strlen(arguments[0]) : 0;
  if (size < 2 || strcmp(arguments[0] + size - 2, "as") != 0) return;
  for (int index = 1; index + 1 < count; ++index) {
    if (strcmp(arguments[index], "-o") == 0) object_path = arguments[index + 1];
  }
}

__attribute__((destructor)) static void repair_assembler_output(void) {
  if (object_path == nullptr) return;
  const int file = (int)syscall(SYS_openat, AT_FDCWD, object_path, O_RDWR | O_CLOEXEC);
  struct stat status;
  if (file < 0 || syscall(SYS_fstat, file, &status) != 0 || status.st_size < (off_t)sizeof(Elf32_Ehdr))
    return;
  void* image = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (image != MAP_FAILED) repair_object(image);
}
