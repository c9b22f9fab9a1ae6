#pragma once

#include <cstdint>
#include <functional>

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::wheel {

struct ZipEntry {
  std::string name;
  uint64_t size = 0;
  unsigned mode = 0644;
};

[[noreturn]] void throw_invalid_wheel(const fs::path& wheel, const std::string& reason);

// Throws bad_input if the archive is corrupt, exceeds the limits, or contains a link, a duplicate name or a
// path outside its root.
std::vector<ZipEntry> list_zip(const fs::path& zip);

// Returns a file's next chunk, or an empty one at its end. Never returns more than the declared size.
using NextChunk = std::function<std::string_view()>;

// Visits each file, for an archive that list_zip has accepted. A file that is not read is not inflated.
void read_zip(const fs::path& zip, const std::function<void(const ZipEntry&, const NextChunk&)>& visit);

enum class Compression { store, deflate };

// The same names, modes and contents always give the same bytes. `zip` is written atomically.
void write_zip(const fs::path& zip, const fs::path& directory, const std::vector<ZipEntry>& entries,
               Compression compression);

}  // namespace t4p::wheel
