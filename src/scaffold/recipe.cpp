#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <regex>

#include "t4p/python/requirement.hpp"
#include "t4p/scaffold/scaffold.hpp"
#include "yaml_writer.hpp"

namespace t4p::scaffold {
namespace {

constexpr uint64_t max_metadata_bytes = 1 << 20;

// Empty where the source has no such file of its own.
std::string read_source_file(const fs::path& directory, const std::string& name) {
  const auto file = resolve_in_root(directory, name);
  if (!file || !fs::is_regular_file(*file)) return {};
  if (fs::file_size(*file) > max_metadata_bytes)
    throw Error(ExitCode::bad_input, "this file is larger than " + format_size(max_metadata_bytes), {},
                {directory / name});
  return read_file(*file);
}

// From the first paragraph of PKG-INFO or debian/control.
std::string get_field(const std::string& text, const std::string& name) {
  std::string value;
  bool inside = false;
  for (const auto& line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    if (line.starts_with(name + ":") && !inside) {
      inside = true;
      value = line.substr(name.size() + 1);
    } else if (inside) {
      if (!line.starts_with(' ') && !line.starts_with('\t')) break;
      value += line;
    }
  }
  return trim(value);
}

toml::table read_pyproject(const fs::path& directory) {
  try {
    return toml::parse(read_source_file(directory, "pyproject.toml"));
  } catch (const toml::parse_error& error) {
    const auto at = error.source().begin;
    throw Error(ExitCode::bad_input, std::string(error.description()), {},
                {directory / "pyproject.toml", static_cast<int>(at.line), static_cast<int>(at.column)});
  }
}

// Without those that are only for tests, for documentation or for some architectures.
Strings list_debian_build_dependencies(const fs::path& directory) {
  const std::string control = read_source_file(directory, "debian/control");
  Strings names;
  for (const auto& entry :
       split(get_field(control, "Build-Depends") + "," + get_field(control, "Build-Depends-Arch"), ',')) {
    const std::string first = trim(entry.substr(0, entry.find('|')));
    if (!first.empty() && !matches_any({"*<!nocheck*", "*<!nodoc*", "*\\[*"}, first))
      names.push_back(first.substr(0, first.find_first_of(" \t(:<")));
  }
  return names;
}

// "1:2.6.0+dfsg-7" is 2.6.0, and "1.0~rc1-2" is 1.0rc1.
std::string read_debian_version(const fs::path& directory) {
  static const std::regex heading(
      R"(\((?:\d+:)?(\d+(?:\.\d+)*)(?:[~.]?((?:a|b|rc|alpha|beta|dev|post)\d+))?)");
  const auto file = resolve_in_root(directory, "debian/changelog");
  const std::string start = file ? read_file(*file).substr(0, 200) : "";
  std::smatch parts;
  return std::regex_search(start, parts, heading) ? parts.str(1) + parts.str(2) : "";
}

bool has_cython_files(const fs::path& directory) {
  for (auto entry =
           fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied);
       entry != end(entry); ++entry) {
    // A virtual environment has other projects' files.
    if (entry->path().filename() == "site-packages") entry.disable_recursion_pending();
    if (entry->path().extension() == ".pyx") return true;
  }
  return false;
}

// The string literals of `setup_requires=[...]`, or of the list variable that it names.
Strings parse_setup_py_requirements(const fs::path& directory) {
  const std::string code = read_source_file(directory, "setup.py");
  static const std::regex assignment(R"(\bsetup_requires["']?\]?\s*[=:]\s*(\w*))", std::regex::icase);
  static const std::regex token(R"re(\s*(?:#.*|[\[(,]|"([^"\n]*)"|'([^'\n]*)'))re");
  Strings lines;
  if (code.contains("use_scm_version")) lines.emplace_back("setuptools-scm");
  for (std::sregex_iterator found(code.begin(), code.end(), assignment), end; found != end; ++found) {
    auto position = found->suffix().first;
    std::smatch match;
    if (found->length(1) > 0) {
      if (!std::regex_search(code, match, std::regex("\\b" + found->str(1) + R"(\s*=\s*(?=[\[("']))")))
        continue;
      position = match.suffix().first;
    }
    // Without a bracket, the value is one string, and a comma ends it.
    const bool is_list = position != code.end() && (*position == '[' || *position == '(');
    while (std::regex_search(position, code.end(), match, token, std::regex_constants::match_continuous)) {
      if (match.length(1) + match.length(2) > 0) lines.push_back(match.str(1) + match.str(2));
      if (!is_list) break;
      position = match.suffix().first;
    }
  }
  return lines;
}

Strings parse_setup_cfg_requirements(const fs::path& directory) {
  static const std::regex option(R"((?:^|\n)setup[_-]requires[ \t]*[=:](.*(?:\r?\n[ \t].*)*))");
  const std::string text = read_source_file(directory, "setup.cfg");
  std::smatch match;
  if (!std::regex_search(text, match, option)) return {};
  // As in setuptools, a semicolon separates the items of a one-line value.
  Strings lines = split(match.str(1), match.str(1).contains('\n') ? '\n' : ';');
  for (auto& line : lines) line = trim(line.substr(0, line.find('#')));
  std::erase_if(lines, [](const auto& line) { return line.empty() || line.starts_with("python_version"); });
  return lines;
}

// From PEP 725's table, and from the languages of a meson or CMake project.
Strings list_declared_compilers(const toml::table& project, const fs::path& directory) {
  std::string declarations;
  if (const auto* entries = project["external"]["build-requires"].as_array()) {
    for (const auto& entry : *entries) declarations += entry.value_or(std::string()) + " ";
  }
  static const std::regex call(R"((?:project|add_languages|enable_language)\s*\([^)]{0,500})",
                               std::regex::icase);
  const std::string code =
      read_source_file(directory, "meson.build") + read_source_file(directory, "CMakeLists.txt");
  for (std::sregex_iterator found(code.begin(), code.end(), call), end; found != end; ++found)
    declarations += found->str() + " ";
  if (fs::exists(directory / "Cargo.toml")) declarations += " rust ";
  Strings packages;
  for (const auto& [language, package] : get_starter_tables().at("compilers").pairs()) {
    if (std::regex_search(declarations,
                          std::regex(R"(['/ (])" + language + R"([' ;@\n])", std::regex::icase)))
      packages.push_back(package);
  }
  return packages;
}

Strings list_build_requirements(const toml::table& project, const fs::path& directory) {
  Strings lines = parse_setup_py_requirements(directory);
  lines.append_range(parse_setup_cfg_requirements(directory));
  if (project["tool"]["setuptools_scm"]) lines.emplace_back("setuptools-scm");
  if (const auto* listed = project["build-system"]["requires"].as_array()) {
    for (const auto& line : *listed) lines.push_back(line.value_or(std::string()));
  } else if (has_cython_files(directory)) {
    lines.emplace_back("cython");
  }
  return lines;
}

}  // namespace

ProjectMetadata read_project_metadata(const fs::path& directory, const Target& target,
                                      const PackageFilter& is_available) {
  if (!fs::exists(directory / "pyproject.toml") && !fs::exists(directory / "setup.py")) {
    throw Error(ExitCode::bad_input, "the source has neither a pyproject.toml nor a setup.py at its top",
                "name the directory that has one, or write a recipe with `steps` by hand");
  }
  const toml::table project = read_pyproject(directory);
  const std::string pkg_info = read_source_file(directory, "PKG-INFO");
  const auto get_project_field = [&](const char* key, const char* field) {
    return project["project"][key].value_or(get_field(pkg_info, field));
  };
  ProjectMetadata metadata{python::normalize_name(get_project_field("name", "Name")),
                           get_project_field("version", "Version"),
                           get_project_field("description", "Summary")};
  if (metadata.version.empty()) metadata.version = read_debian_version(directory);

  const Strings from_debian = list_debian_build_dependencies(directory);
  const config::Node& rules = get_starter_tables().at("debian_build_dependencies");
  for (const auto& name : from_debian) {
    if (matches_any(rules.at("take").texts(), name) && !matches_any(rules.at("leave").texts(), name) &&
        is_available(name))
      metadata.build_packages.push_back(name);
  }
  for (const auto& line : list_build_requirements(project, directory)) {
    const auto requirement = python::parse_requirement(line);
    if (!requirement.applies_to(target)) continue;
    if (const auto* variable = get_starter_tables().at("version_variables").find(requirement.name);
        variable != nullptr && pkg_info.empty())
      metadata.version_variable = variable->text;
    if (const auto* packages = get_starter_tables().at("build_requirements").find(requirement.name);
        packages != nullptr && std::ranges::all_of(packages->texts(), is_available)) {
      append(metadata.build_packages, packages->texts());
    } else if (contains(from_debian, "python3-" + requirement.name) &&
               is_available("python3-" + requirement.name)) {
      metadata.build_packages.push_back("python3-" + requirement.name);
    } else {
      metadata.pip_packages.push_back(requirement.name + requirement.specifier);
    }
  }
  append(metadata.build_packages, list_declared_compilers(project, directory));
  metadata.build_packages = sorted_unique(metadata.build_packages);
  metadata.pip_packages = sorted_unique(metadata.pip_packages);
  return metadata;
}

std::string generate_amendment(const std::string& name, const Strings& packages, const Strings& notes) {
  std::string text = "name: " + format_scalar(name) + "\namend: true\n";
  for (const auto& note : notes) text += "# " + split(note, '\n').front() + "\n";
  return text + "packages:\n  build: " + format_flow_list(packages) + "\n";
}

std::string generate_recipe(const config::Source& source, const ProjectMetadata& metadata) {
  using Kind = config::Source::Kind;
  std::string text;
  const auto add = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) text += key + ": " + format_scalar(value) + "\n";
  };
  add("name", metadata.name.empty() ? "source" : metadata.name);
  // A directory's version will change without the recipe.
  if (source.kind != Kind::path) add("version", metadata.version);
  add("description", metadata.description);
  text += "source:\n";
  add(source.kind == Kind::debian ? "  debian"
      : source.kind == Kind::pypi ? "  pypi"
                                  : "  path",
      source.origin);
  add("  suite", source.suite);
  add("  sha256", source.sha256);
  text += "packages:\n  build: " + format_flow_list(metadata.build_packages) +
          "  # Add the libraries that it links, such as libjpeg-dev.\n";
  if (!metadata.pip_packages.empty()) text += "  pip: " + format_flow_list(metadata.pip_packages) + "\n";
  if (source.kind != Kind::path && !metadata.version_variable.empty() && !metadata.version.empty()) {
    text += "env:  # The source has neither git metadata nor a PKG-INFO to take the version from.\n";
    add("  " + metadata.version_variable, metadata.version);
  }
  return text +
         "# Its packages are imported on the emulated board. To test what you rely on:\n# test:\n#   - "
         "python: CODE\n";
}

}  // namespace t4p::scaffold
