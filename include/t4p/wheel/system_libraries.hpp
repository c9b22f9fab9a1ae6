#pragma once

#include "t4p/wheel/installation.hpp"

namespace t4p::wheel {

// Finds libraries in a root as its dynamic loader would.
class SystemLibraries {
 public:
  SystemLibraries(const fs::path& root, const Target& target);

  // Searches `first`, then the loader's own directories. A file is one Binary, however many links lead to it.
  const Binary* find(const std::string& library, const Directories& first = {});
  const Binary* open(const fs::path& location);

 private:
  void read_configuration(const fs::path& file, int depth);

  fs::path root_;
  Arch arch_;
  Directories directories_;
  std::map<fs::path, Binary> opened_;
};

}  // namespace t4p::wheel
