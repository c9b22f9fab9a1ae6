#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::wheel {

// Dotted names, made only of identifier characters.
struct Modules {
  Strings top_level;
  Strings nested_extensions;
};

enum class ModuleScope { top_level, all };

// The modules of `wheel` that Python can import on `arch`. A library with no init function is not a module,
// whatever its file name.
Modules list_modules(const fs::path& wheel, ModuleScope scope, const Arch& arch,
                     const fs::path& temporary_directory);

}  // namespace t4p::wheel
