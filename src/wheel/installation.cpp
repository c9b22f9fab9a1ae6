#include "t4p/wheel/installation.hpp"

#include <ar.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <bit>

namespace t4p::wheel {
namespace {

constexpr std::string_view virtual_prefix = "/<prefix>";

// Machines that run Linux. Code for any other, such as a GPU, BPF or a microcontroller, is data.
const std::map<int, std::string> machine_names{
    {EM_ARM, "ARM"},      {EM_AARCH64, "AArch64"}, {EM_X86_64, "x86-64"}, {EM_386, "x86"},
    {EM_RISCV, "RISC-V"}, {EM_PPC, "PowerPC"},     {EM_PPC64, "PowerPC"}, {EM_S390, "s390"},
    {EM_MIPS, "MIPS"},    {258, "LoongArch"}};

// Such as "64-bit x86-64", from the start of an ELF file. Empty for data.
std::string describe_machine(std::string_view header) {
  if (header.size() < sizeof(Elf32_Ehdr) || !header.starts_with(ELFMAG)) return {};
  const bool is_big_endian = header[EI_DATA] == ELFDATA2MSB;
  const auto machine = elf::read_value<uint16_t>(header, offsetof(Elf32_Ehdr, e_machine));
  const auto name = machine_names.find(is_big_endian ? std::byteswap(machine) : machine);
  if (name == machine_names.end()) return {};
  return fmt::format("{}-bit {}{}", header[EI_CLASS] == ELFCLASS64 ? 64 : 32,
                     is_big_endian ? "big-endian " : "", name->second);
}

// The machine of an ELF file, or those of the objects in a static library.
Strings list_machines(const fs::path& file, bool is_static_library) {
  const Fd fd = open_file(file, O_RDONLY);
  const auto read_at = [&](uint64_t offset, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(0, pread(fd.get(), bytes.data(), size, static_cast<off_t>(offset))));
    return bytes;
  };
  Strings machines{describe_machine(read_at(0, sizeof(Elf32_Ehdr)))};
  for (uint64_t offset = SARMAG; is_static_library;) {
    const std::string header = read_at(offset, sizeof(ar_hdr));
    if (header.size() < sizeof(ar_hdr)) break;
    const uint64_t size =
        static_cast<uint32_t>(std::strtoull(header.c_str() + offsetof(ar_hdr, ar_size), nullptr, 10));
    machines.push_back(describe_machine(read_at(offset + sizeof(ar_hdr), sizeof(Elf32_Ehdr))));
    offset += sizeof(ar_hdr) + size + size % 2;
  }
  std::erase(machines, "");
  return sorted_unique(machines);
}

}  // namespace

Directories Binary::get_search_directories() const {
  Directories directories;
  for (std::string entry : split(elf.run_path, ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (entry.starts_with(origin)) entry.replace(0, origin.size(), location.parent_path());
    }
    // Any other relative directory would depend on the working directory.
    if (entry.starts_with('/'))
      directories.push_back((fs::path(entry) / "").lexically_normal().parent_path());
  }
  return directories;
}

Installation::Installation(const fs::path& wheel, const std::vector<fs::path>& runtime_dependencies,
                           Target target, const fs::path& temporary_directory, WheelArchive::Unpack mode)
    : contents(wheel), target_(std::move(target)), directory_(temporary_directory) {
  contents.unpack(directory_.path() / "wheel", mode);
  add_binaries(contents, Binary::Owner::wheel);
  for (const auto& binary : binaries) wheel_binaries.push_back(&binary);
  if (wheel_binaries.empty()) return;
  for (size_t index = 0; index < runtime_dependencies.size(); ++index) {
    WheelArchive dependency(runtime_dependencies[index]);
    dependency.unpack(directory_.path() / std::to_string(index), WheelArchive::Unpack::binaries);
    add_binaries(dependency, Binary::Owner::dependency);
  }
}

void Installation::classify_member(const std::string& name, const Member& member) {
  const std::string expected =
      fmt::format("{}-bit {}", target_.arch.bits, machine_names.at(elf::get_elf_machine(target_.arch)));
  for (const auto& machine : list_machines(contents.get_path(name), member.is_static_library)) {
    if (machine == expected) {
      target_code.push_back(name);
    } else {
      invalid_binaries[name] =
          fmt::format("it is built for {}, and the target is {}", machine, target_.arch.name);
    }
  }
}

void Installation::add_binaries(const WheelArchive& archive, Binary::Owner owner) {
  for (const auto& [name, member] : archive.members) {
    if (owner == Owner::wheel && (member.is_elf || member.is_static_library)) classify_member(name, member);
    if (!member.is_elf) continue;
    try {
      elf::ElfFile elf(archive.get_path(name));
      if (!elf.is_loadable() || !elf.matches_arch(target_.arch)) continue;
      binaries.push_back({owner, name, get_location(name), archive.get_path(name), std::move(elf)});
      by_location_.emplace(binaries.back().location, &binaries.back());
    } catch (const Error& error) {
      if (error.code != ExitCode::bad_input) throw;
      if (owner == Owner::wheel) invalid_binaries[name] = error.what();
    }
  }
}

bool Installation::contains_path(const fs::path& location) {
  return location.string().starts_with(virtual_prefix);
}

fs::path Installation::get_site_packages() const {
  return fmt::format("{}/lib/python{}/site-packages", virtual_prefix, target_.python);
}

fs::path Installation::get_location(const std::string& member) const {
  return (get_site_packages() / contents.get_installed_path(member)).lexically_normal();
}

Strings Installation::list_relative_paths(const fs::path& from, const fs::path& to) const {
  const std::string python = "python" + target_.python;
  Strings paths;
  // A venv or --user; Debian's /usr/local and /usr; Red Hat; --target.
  for (const auto& packages :
       Strings{"lib/" + python + "/site-packages", "lib/" + python + "/dist-packages",
               "lib/python3/dist-packages", "lib64/" + python + "/site-packages", "."}) {
    const auto relocate = [&](const fs::path& location) {
      const fs::path relative = location.lexically_relative(get_site_packages());
      if (*relative.begin() == "..") return location;
      return (fs::path(virtual_prefix) / packages / relative / "").lexically_normal().parent_path();
    };
    paths.push_back(relocate(to).lexically_relative(relocate(from)));
  }
  return paths;
}

const Binary* Installation::find(const std::string& library, const Directories& directories) const {
  for (const auto& directory : directories) {
    const auto found = by_location_.find(directory / library);
    if (found != by_location_.end()) return found->second;
  }
  return nullptr;
}

const Binary* Installation::find_by_name(const std::string& library, Binary::Owner owner) const {
  const Binary* by_soname = nullptr;
  const fs::path file_name = fs::path(library).filename();
  for (const auto& binary : binaries) {
    if (binary.owner != owner) continue;
    if (binary.location.filename() == file_name) return &binary;
    if (by_soname == nullptr && binary.elf.soname == library) by_soname = &binary;
  }
  return by_soname;
}

}  // namespace t4p::wheel
