#pragma once

// The pinned and hashed requirements.txt beside a wheelhouse's wheels.

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::resolver {

struct RequirementsFile {
  static constexpr auto name = "requirements.txt";

  // nullopt if the directory has none that t4p wrote.
  static std::optional<RequirementsFile> read(const fs::path& directory);
  // Throws if the directory has a file of that name that t4p did not write.
  static void require_replaceable(const fs::path& directory);
  void write(const fs::path& directory) const;

  StringMap wheel_hashes;    // By file name.
  Strings install_commands;  // For the board.
};

}  // namespace t4p::resolver
