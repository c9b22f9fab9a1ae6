#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::report {

// Text becomes HTML here, and nowhere else.
std::string render_link(const std::string& target, const std::string& text, const StringMap& attributes = {});
std::string render_page(const std::string& title, const std::string& body);
std::string render_build_page(const fs::path& directory, const std::vector<fs::path>& wheels);

}  // namespace t4p::report
