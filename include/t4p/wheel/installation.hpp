#pragma once

#include <deque>

#include "t4p/elf/elf_file.hpp"
#include "t4p/wheel/archive.hpp"

namespace t4p::wheel {

using Directories = std::vector<fs::path>;

struct Binary {
  enum class Owner { wheel, dependency, system };

  // The directories of its run path on the target, with $ORIGIN expanded.
  Directories get_search_directories() const;

  Owner owner;
  std::string name;   // In its wheel, or its real path in the root.
  fs::path location;  // On the target, as the loader opens it.
  fs::path file;      // On the host.
  elf::ElfFile elf;
};
using Owner = Binary::Owner;

// A wheel and its runtime dependencies, as if installed side by side under a virtual prefix.
class Installation {
 public:
  Installation(const fs::path& wheel, const std::vector<fs::path>& runtime_dependencies, Target target,
               const fs::path& temporary_directory, WheelArchive::Unpack mode);

  static bool contains_path(const fs::path& location);
  fs::path get_location(const std::string& member) const;

  // The relative paths between two locations, in each installation scheme of pip.
  Strings list_relative_paths(const fs::path& from, const fs::path& to) const;

  // Searches `directories` as the loader does.
  const Binary* find(const std::string& library, const Directories& directories) const;
  // In any directory, by file name or else by soname.
  const Binary* find_by_name(const std::string& library, Binary::Owner owner) const;

  WheelArchive contents;
  std::deque<Binary> binaries;  // Those that the target can load. The wheel's own come first.
  std::vector<const Binary*> wheel_binaries;
  StringMap invalid_binaries;  // The wheel's corrupt files and those for another machine, with the reason.
  Strings target_code;         // The wheel's programs, libraries and object files for the target.

 private:
  void add_binaries(const WheelArchive& archive, Binary::Owner owner);
  void classify_member(const std::string& name, const Member& member);
  fs::path get_site_packages() const;

  Target target_;
  TempDirectory directory_;
  std::map<fs::path, const Binary*> by_location_;
};

}  // namespace t4p::wheel
