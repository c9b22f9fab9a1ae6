#include "t4p/wheel/metadata.hpp"

#include "t4p/python/requirement.hpp"
#include "t4p/wheel/archive.hpp"

namespace t4p::wheel {

Metadata read_metadata(const fs::path& wheel) {
  const WheelArchive contents(wheel);
  const std::string& text = contents.get_metadata_file("METADATA");
  return {.name = python::normalize_name(get_header_values(text, "Name").front()),
          .version = get_header_values(text, "Version").front(),
          .text = text,
          .requires_python = join(get_header_values(text, "Requires-Python"), ","),
          .requires_dist = get_header_values(text, "Requires-Dist")};
}

}  // namespace t4p::wheel
