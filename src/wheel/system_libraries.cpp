#include "t4p/wheel/system_libraries.hpp"

namespace t4p::wheel {

SystemLibraries::SystemLibraries(const fs::path& root, const Target& target)
    : root_(fs::canonical(root)), arch_(target.arch) {
  read_configuration("/etc/ld.so.conf", 0);
  for (const auto& directory : Strings{"lib/" + target.multiarch, "lib64", "lib"}) {
    directories_.push_back("/" + directory);
    directories_.push_back("/usr/" + directory);
  }
}

void SystemLibraries::read_configuration(const fs::path& file, int depth) {
  constexpr int max_depth = 4;
  constexpr std::string_view include = "include ";
  const auto real = resolve_in_root(root_, file);
  if (!real || depth > max_depth) return;
  for (const auto& raw_line : split(try_read_file(*real).value_or(""), '\n')) {
    const std::string line = trim(raw_line.substr(0, raw_line.find('#')));
    if (line.starts_with('/')) directories_.emplace_back(line);
    if (!line.starts_with(include)) continue;
    const fs::path pattern = file.parent_path() / trim(line.substr(include.size()));
    for (const auto& entry : list_directory(resolve_in_root(root_, pattern.parent_path()).value_or(""))) {
      if (matches_any({pattern.filename()}, entry.filename())) {
        read_configuration(pattern.parent_path() / entry.filename(), depth + 1);
      }
    }
  }
}

const Binary* SystemLibraries::find(const std::string& library, const Directories& first) {
  if (contains(library, "/")) return open(library);
  for (const Directories* directories : {&first, &std::as_const(directories_)}) {
    for (const auto& directory : *directories) {
      if (const Binary* found = open(directory / library)) return found;
    }
  }
  return nullptr;
}

const Binary* SystemLibraries::open(const fs::path& location) {
  const auto file = resolve_in_root(root_, location);
  if (!file || !fs::is_regular_file(*file)) return nullptr;
  if (!opened_.contains(*file)) {
    try {
      elf::ElfFile elf(*file);
      if (!elf.matches_arch(arch_)) return nullptr;
      const fs::path real_path = "/" / file->lexically_relative(root_);
      opened_.emplace(*file, Binary{Binary::Owner::system, real_path, location, *file, std::move(elf)});
    } catch (const Error& error) {
      if (error.code != ExitCode::bad_input) throw;
      return nullptr;  // For example a linker script.
    }
  }
  return &opened_.at(*file);
}

}  // namespace t4p::wheel
