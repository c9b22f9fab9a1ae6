#include "t4p/wheel/bundler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sbom.hpp"
#include "t4p/elf/elf_patcher.hpp"
#include "t4p/python/abi.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/wheel/system_libraries.hpp"

namespace t4p::wheel {
namespace {

// libz.so.1.3 becomes libz-<hash>.so.1.3. auditwheel names its copies so too, and so they can be shared.
std::string make_unique_name(const Binary& library) {
  constexpr size_t hash_digits = 8;
  std::string name = library.file.filename();
  return name.insert(std::min(name.find('.'), name.size()),
                     "-" + sha256_file(library.file).substr(0, hash_digits));
}

// A recipe can accept a corrupt file or one for another machine, as data.
bool is_target_binary(const fs::path& file, const Arch& arch) {
  try {
    return elf::ElfFile(file).matches_arch(arch);
  } catch (const Error& error) {
    if (error.code != ExitCode::bad_input) throw;
    return false;
  }
}

// The string literals in `text` of the form libNAME.so.VERSION.
Strings list_soname_literals(std::string_view text) {
  constexpr std::string_view delimiters("\0\"' \n", 5);
  Strings sonames;
  for (size_t end = 0; (end = text.find(".so.", end)) != std::string_view::npos;) {
    const size_t start = text.find_last_of(delimiters, end) + 1;
    end = text.find_first_of(delimiters, end);
    const std::string word(text.substr(start, end - start));
    const bool is_literal = (start == 0 || std::isspace(text[start - 1]) == 0) && !word.contains('/');
    if (is_literal && matches_any({"lib*.so.[0-9]*"}, word)) sonames.push_back(word);
  }
  return sonames;
}

// A file of the new wheel: one of its own, or a library of the root.
struct OutputFile {
  const Binary* binary;
  std::string member;
  Directories inherited;  // The DT_RPATH of those that load it.
  elf::ElfEdits edits;
};

class Bundler {
 public:
  explicit Bundler(const BundleRequest& request)
      : request_(request),
        installed_(request.wheel, request.runtime_dependencies, request.target, request.temporary_directory,
                   WheelArchive::Unpack::everything),
        contents_(installed_.contents),
        system_(request.root, request.target) {}

  BundleResult run() {
    for (const Binary* binary : installed_.wheel_binaries) files_.push_back({binary, binary->name});
    // Planning adds items. It ends before any file changes, since the files are mapped.
    for (size_t index = 0; index < files_.size(); ++index) plan_edits(files_[index]);
    add_runtime_loaded_libraries();
    if (contents_.name.platforms == Strings{"any"} && !installed_.target_code.empty()) retag_for_target();
    for (const auto& item : files_) apply_edits(item);
    if (!request_.extra_requirements.empty()) {
      contents_.set_metadata_file("METADATA", append_headers(contents_.get_metadata_file("METADATA"),
                                                             "Requires-Dist", request_.extra_requirements));
    }
    const std::string sbom = contents_.dist_info + "/sboms/t4p.cdx.json";
    write_file(contents_.get_path(sbom), make_sbom(contents_, request_, result_.bundled));
    contents_.update_member(sbom);
    result_.system_libraries = sorted_unique(result_.system_libraries);
    result_.wheel = contents_.pack(request_.output_directory, Compression::store);
    return result_;
  }

 private:
  // A back end tags a wheel `any` if the project compiled its code without the back end's knowledge.
  void retag_for_target() {
    const Target& target = request_.target;
    FileName name = contents_.name;
    const auto uses_python_api = [](const Binary* binary) {
      return binary->elf.imports_any({"Py*", "_Py*"});
    };
    if (std::ranges::any_of(installed_.wheel_binaries, uses_python_api) && !contains(name.abis, "abi3")) {
      name.pythons = {fmt::format("cp3{}", python::get_minor_version(target))};
      name.abis = {"cp" + python::get_abi_version(target)};
    }
    contents_.set_tags(name.pythons, name.abis, {"linux_" + target.arch.name});
  }

  // dlopen and ctypes look for a library by its original name, so a renamed copy would not be found.
  void add_runtime_loaded_libraries() {
    Strings sonames;
    for (const auto& item : files_) {
      const elf::Section* constants = item.binary->elf.find_section(".rodata");
      if (constants != nullptr && item.binary->elf.imports_any({"dlopen"}))
        append(sonames, list_soname_literals(constants->bytes));
    }
    for (const auto& [name, member] : contents_.members) {
      const std::string source = name.ends_with(".py") ? read_file(contents_.get_path(name)) : "";
      if (source.contains("ctypes") || source.contains("dlopen"))
        append(sonames, list_soname_literals(source));
    }
    for (const auto& soname : sorted_unique(sonames)) {
      const Binary* library = system_.find(soname);
      if (library != nullptr && installed_.find_by_name(soname, Owner::wheel) == nullptr &&
          installed_.find_by_name(soname, Owner::dependency) == nullptr) {
        result_.system_libraries.push_back(library->name);
      }
    }
  }

  void plan_edits(OutputFile& item) {
    throw_if_stopped();
    const elf::ElfFile& elf = item.binary->elf;
    const fs::path directory = installed_.get_location(item.member).parent_path();
    Directories run_path = item.binary->get_search_directories();
    // Directories among the installed wheels stay: they may serve a dlopen.
    std::erase_if(run_path, [](const fs::path& entry) { return !Installation::contains_path(entry); });
    for (const auto& library : elf.needed) {
      // The interpreter exports these symbols itself, and many have no libpython.
      if (matches_any({"libpython3*.so*"}, library) && !elf.is_program()) {
        item.edits.renamed_needs[library] = "";
      } else if (const auto location = resolve_library(library, item)) {
        if (location->filename() != library) item.edits.renamed_needs[library] = location->filename();
        run_path.push_back(location->parent_path());
      }
    }
    Strings entries;
    for (const auto& entry : run_path) {
      Strings paths{entry};
      if (Installation::contains_path(entry)) {
        paths = installed_.list_relative_paths(directory, entry);
        for (auto& path : paths) path = path == "." ? "$ORIGIN" : "$ORIGIN/" + path;
      }
      for (const auto& path : paths) {
        if (!contains(entries, path)) entries.push_back(path);
      }
    }
    if (join(entries, ":") != elf.run_path) item.edits.run_path = join(entries, ":");
    item.edits.clear_executable_stack = elf::has_needless_executable_stack(elf);
  }

  // The library's location on the target, or nothing if no run path is needed.
  std::optional<fs::path> resolve_library(const std::string& library, const OutputFile& dependent) {
    Directories directories = dependent.binary->get_search_directories();
    for (const Binary* provider :
         {installed_.find(library, directories), installed_.find_by_name(library, Owner::wheel),
          installed_.find_by_name(library, Owner::dependency)}) {
      if (provider != nullptr) return provider->location;
    }
    directories.insert(directories.end(), dependent.inherited.begin(), dependent.inherited.end());
    const Directories inherited =
        dependent.binary->elf.run_path_is_inherited ? directories : dependent.inherited;
    directories.insert(directories.end(), request_.library_path.begin(), request_.library_path.end());
    const Binary* found = system_.find(library, directories);
    if (found == nullptr) return std::nullopt;
    const fs::path file_name = fs::path(library).filename();
    if (!matches_any(request_.never_bundle, file_name)) return bundle_library(*found, inherited);

    result_.system_libraries.push_back(found->name);
    // A library outside the loader's directories, such as under /opt, has the same path on the target.
    const bool needs_run_path = system_.find(file_name) == nullptr;
    return needs_run_path ? std::optional(found->location.parent_path() / file_name) : std::nullopt;
  }

  fs::path bundle_library(const Binary& library, const Directories& inherited) {
    fs::path& location = bundled_locations_[&library];
    if (!location.empty()) return location;
    const std::string name = make_unique_name(library);
    for (const Owner owner : {Owner::wheel, Owner::dependency}) {
      if (const Binary* copy = installed_.find_by_name(name, owner)) return location = copy->location;
    }
    const std::string member = fmt::format("{}.libs/{}", contents_.name.distribution, name);
    location = installed_.get_location(member);
    // Two files of the root can have the same name and content.
    if (std::ranges::find(files_, member, &OutputFile::member) == files_.end()) {
      files_.push_back({&library, member, inherited, {.soname = name}});
    }
    return location;
  }

  void apply_edits(const OutputFile& item) {
    if (item.edits == elf::ElfEdits{}) return;
    if (item.binary->owner == Owner::system) copy_library(item);
    elf::edit_elf(contents_.get_path(item.member), item.edits, request_.target.page_size);
    contents_.update_member(item.member);
  }

  void copy_library(const OutputFile& item) {
    copy_atomically(item.binary->file, contents_.get_path(item.member));
    fs::permissions(contents_.get_path(item.member), fs::perms::owner_all);
    contents_.members[item.member] = {.mode = 0755, .is_elf = true};
    const Provenance origin = request_.provenance ? request_.provenance(item.binary->name) : Provenance{};
    const std::string owner = origin.package.empty() ? item.binary->file.filename().string() : origin.package;
    for (const auto& license : origin.licenses) {
      const std::string member =
          fmt::format("{}/licenses/bundled/{}/{}", contents_.dist_info, owner, license.filename().string());
      write_file(contents_.get_path(member), read_file(license));
      contents_.update_member(member);
    }
    result_.bundled.push_back({item.member, origin});
  }

  const BundleRequest& request_;
  Installation installed_;
  WheelArchive& contents_;
  SystemLibraries system_;
  std::deque<OutputFile> files_;
  std::map<const Binary*, fs::path> bundled_locations_;
  BundleResult result_;
};

}  // namespace

BundleResult bundle_wheel(const BundleRequest& request) {
  return Bundler(request).run();
}

fs::path finalize_wheel(const fs::path& wheel, const Arch& arch, const std::string& extra_platform,
                        const fs::path& temporary_directory, const fs::path& output_directory) {
  WheelArchive contents(wheel);
  const TempDirectory directory(temporary_directory);
  contents.unpack(directory.path(), WheelArchive::Unpack::everything);
  for (const auto& [name, member] : contents.members) {
    if (!member.is_elf || !is_target_binary(contents.get_path(name), arch)) continue;
    elf::strip_elf(contents.get_path(name));
    contents.update_member(name);
  }
  if (!extra_platform.empty()) {
    contents.name.platforms.push_back(extra_platform);
    contents.set_tags(contents.name.pythons, contents.name.abis, contents.name.platforms);
  }
  return contents.pack(output_directory, Compression::deflate);
}

}  // namespace t4p::wheel
