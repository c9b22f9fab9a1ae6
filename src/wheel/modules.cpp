#include "t4p/wheel/modules.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "t4p/elf/elf_file.hpp"
#include "t4p/wheel/archive.hpp"

namespace t4p::wheel {
namespace {

bool is_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_allowed);
}

// The components of the name under which Python imports `file`. Empty if it cannot.
Strings get_module_path(const fs::path& file) {
  const std::string file_name = file.filename();
  const size_t dot = std::min(file_name.find('.'), file_name.size());
  if (!matches_any({".py", ".so", ".abi3.so", ".cpython-*.so"}, file_name.substr(dot))) return {};
  Strings names = split((file.parent_path() / file_name.substr(0, dot)).string(), '/');
  if (!names.empty() && names.back() == "__init__") names.pop_back();
  return std::ranges::all_of(names, is_identifier) ? names : Strings{};
}

// A misnamed, mangled or hidden init function counts too, so that the import fails. In lib*.so it does not:
// such a library may hold the init functions of other modules.
bool has_init_function(const elf::ElfFile& elf, const fs::path& member, const std::string& module) {
  const bool is_library = matches_any({"lib*"}, member.filename()) && !member.stem().has_extension();
  const Strings patterns = is_library ? Strings{"PyInit_" + module, "PyModExport_" + module}
                                      : Strings{"*PyInit_*", "PyInitU_*", "PyModExport*"};
  bool found = !is_library && elf.imports_any({"PyModule_Create2", "PyModuleDef_Init"});
  elf.for_each_symbol(SHT_DYNSYM, [&](const elf::Symbol& symbol) {
    found |= symbol.defined && symbol.name.contains("Py") && matches_any(patterns, std::string(symbol.name));
  });
  return found;
}

bool is_extension(const NextChunk& next, const fs::path& member, const std::string& module, const Arch& arch,
                  const fs::path& temporary_directory) {
  const TempDirectory directory(temporary_directory);
  const fs::path file = directory.path() / "library";
  const Fd fd = open_file(file, O_WRONLY | O_CREAT);
  for (auto chunk = next(); !chunk.empty(); chunk = next()) write_all(fd.get(), chunk);
  try {
    const elf::ElfFile elf(file);
    return elf.matches_arch(arch) && has_init_function(elf, member, module);
  } catch (const Error& error) {
    if (error.code != ExitCode::bad_input) throw;
    // Not ELF: data or a linker script, unless its suffix says that it is a module.
    return member.stem().has_extension();
  }
}

}  // namespace

Modules list_modules(const fs::path& wheel, ModuleScope scope, const Arch& arch,
                     const fs::path& temporary_directory) {
  const WheelArchive archive(wheel);
  // A directory without __init__ is a namespace package, whose import would test nothing.
  std::set<Strings> packages;
  for (const auto& [name, member] : archive.members) {
    const fs::path file = archive.get_installed_path(name);
    if (file.filename().string().starts_with("__init__.")) packages.insert(get_module_path(file));
  }
  Modules modules;
  read_zip(wheel, [&](const ZipEntry& entry, const NextChunk& next) {
    const Strings names = get_module_path(archive.get_installed_path(entry.name));
    if (names.empty()) return;
    bool is_nested = false;
    for (auto end = names.begin() + 1; end != names.end(); ++end)
      is_nested |= packages.contains({names.begin(), end});
    const bool is_source = entry.name.ends_with(".py");
    if (is_nested && (is_source || scope == ModuleScope::top_level)) return;
    if (is_source || is_extension(next, entry.name, names.back(), arch, temporary_directory))
      (is_nested ? modules.nested_extensions : modules.top_level).push_back(join(names, "."));
  });
  return {sorted_unique(modules.top_level), sorted_unique(modules.nested_extensions)};
}

}  // namespace t4p::wheel
