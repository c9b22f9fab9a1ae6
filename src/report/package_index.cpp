#include "t4p/report/package_index.hpp"

#include <algorithm>

#include "pages.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/url.hpp"
#include "t4p/wheel/metadata.hpp"

namespace t4p::report {
namespace {

bool is_t4p_page(const std::string& text) {
  return text.contains("/* t4p */");
}

void write_page(const fs::path& directory, const std::string& text) {
  const auto old = try_read_file(directory / "index.html");
  if (old && !is_t4p_page(*old))
    throw Error(ExitCode::bad_input, "t4p did not write this page, so it does not replace it", "move it away",
                {directory / "index.html"});
  write_file(directory / "index.html", text);
}

// PEP 503, with the metadata of PEP 658 under both its names.
void write_package_index(const fs::path& directory, const std::vector<fs::path>& wheels) {
  StringMap links;
  for (const auto& wheel : wheels) {
    const wheel::Metadata metadata = wheel::read_metadata(wheel);
    if (matches_any({"", "*[!a-z0-9-]*"}, metadata.name))
      throw Error(ExitCode::bad_input, "'" + metadata.name + "' is not a project's name", {}, {wheel});
    write_file(wheel.string() + ".metadata", metadata.text);
    const std::string digest = "sha256=" + sha256(metadata.text);
    StringMap attributes{{"data-core-metadata", digest}, {"data-dist-info-metadata", digest}};
    if (!metadata.requires_python.empty()) attributes["data-requires-python"] = metadata.requires_python;
    const std::string name = wheel.filename();
    links[metadata.name] +=
        render_link("../../" + url_encode(name) + "#sha256=" + sha256_file(wheel), name, attributes) +
        "<br>\n";
  }
  std::string projects;
  for (const auto& [name, body] : links) {
    write_page(directory / "simple" / name, render_page(name, body));
    projects += render_link(name + "/", name) + "<br>\n";
  }
  write_page(directory / "simple", render_page("Projects", projects));
  for (const auto& project : list_directory(directory / "simple")) {
    if (!links.contains(project.filename()) &&
        is_t4p_page(try_read_file(project / "index.html").value_or("")))
      write_page(project, render_page(project.filename(), ""));
  }
}

}  // namespace

void update_package_index(const fs::path& directory) {
  for (const auto& page : {directory / "index.html", directory / "simple/index.html"}) {
    if (!is_t4p_page(try_read_file(page).value_or(""))) return;
  }
  auto wheels = list_directory(directory);
  std::erase_if(wheels, [](const auto& file) { return file.extension() != ".whl"; });
  write_package_index(directory, wheels);
  write_page(directory, render_build_page(fs::canonical(directory), wheels));
}

std::vector<fs::path> write_package_indexes(const fs::path& top) {
  std::map<fs::path, std::vector<fs::path>> wheels;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(top, absent)) {
    if (entry.path().extension() == ".whl") wheels[entry.path().parent_path()].push_back(entry.path());
  }
  if (wheels.empty())
    throw Error(ExitCode::bad_input, "there is no wheel in this directory", "name the --out of a build",
                {top});
  std::vector<fs::path> directories;
  std::string links;
  bool top_has_wheels = false;
  for (auto& [directory, files] : wheels) {
    std::ranges::sort(files);
    write_package_index(directory, files);
    write_page(directory, render_build_page(fs::canonical(directory), files));
    directories.push_back(directory);
    top_has_wheels |= fs::equivalent(directory, top);
    std::string url;
    for (const auto& part : fs::relative(directory, top)) url += url_encode(part.string()) + "/";
    links += render_link(url + "index.html", fs::relative(directory, top)) + "<br>\n";
  }
  if (!top_has_wheels) write_page(top, render_page("Builds", links));
  return directories;
}

}  // namespace t4p::report
