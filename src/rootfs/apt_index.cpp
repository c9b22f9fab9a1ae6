#include "t4p/rootfs/apt_index.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <fstream>

#include "apt_layout.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::rootfs {
namespace {

const Strings needed_fields{
    "Package",     "Version", "Architecture", "Multi-Arch", "Essential",        "Priority",      "Provides",
    "Pre-Depends", "Depends", "Conflicts",    "Breaks",     "Replaces",         "Filename",      "Size",
    "SHA256",      "Binary",  "Format",       "Directory",  "Checksums-Sha256", repository_field};

void read_list(const fs::path& file, const std::function<void(const Strings&)>& visit) {
  std::ifstream lines(file);
  Strings paragraph;
  for (std::string line; std::getline(lines, line) || !paragraph.empty(); line.clear()) {
    if (!line.empty()) paragraph.push_back(line);
    if (line.empty()) visit(std::exchange(paragraph, {}));
  }
}

// Visits each paragraph of the lists whose names end so.
void read_lists(const fs::path& index, const Strings& patterns,
                const std::function<void(const Strings&)>& visit) {
  for (const auto& file : list_directory(index / lists_directory)) {
    if (matches_any(patterns, file.filename())) read_list(file, visit);
  }
}

StringMap parse_fields(const Strings& paragraph) {
  StringMap fields;
  std::string name;
  for (const auto& line : paragraph) {
    if (line.starts_with(' ')) {
      fields[name] += "\n" + line;
    } else {
      name = line.substr(0, line.find(':'));
      fields[name] = trim(line.substr(std::min(name.size() + 1, line.size())));
    }
  }
  return fields;
}

}  // namespace

Release read_release(const fs::path& index) {
  Release release;
  read_lists(index, {"*Release"}, [&](const Strings& paragraph) {
    StringMap fields = parse_fields(paragraph);
    if (!fields.contains("Date") || release.origin == "Debian") return;
    std::tm time{};
    strptime(fields["Date"].c_str(), "%a, %d %b %Y %T", &time);
    ++time.tm_mday;
    release = {fields["Origin"], fields["Date"],
               fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(timegm(&time)))};
  });
  return release;
}

std::vector<StringMap> find_entries_by_hash(const fs::path& index, const std::set<std::string>& hashes) {
  constexpr size_t digits = 64;
  // A source package's files may be shared between versions, but not its description.
  const auto names_requested_file = [&](const std::string& line) {
    if (line.starts_with("SHA256: ")) return hashes.contains(line.substr(line.find(' ') + 1));
    return line.ends_with(".dsc") && hashes.contains(line.substr(1, digits));
  };
  std::vector<StringMap> entries;
  StringMap repositories;  // By list.
  for (const auto& line : split(try_read_file(index / repository_lists).value_or(""), '\n')) {
    const Strings words = split(line, ' ');
    repositories[words.at(1)] = words.at(0);
  }
  const bool is_locked = fs::exists(index / locked_directory);
  for (const auto& list : list_directory(index / lists_directory)) {
    if (!matches_any({"*Packages", "*Sources"}, list.filename())) continue;
    read_list(list, [&](const Strings& paragraph) {
      if (std::ranges::none_of(paragraph, names_requested_file)) return;
      StringMap& entry = entries.emplace_back(parse_fields(paragraph));
      std::erase_if(entry, [](const auto& field) { return !contains(needed_fields, field.first); });
      if (!is_locked) entry.erase(repository_field);
      if (repositories.contains(list.filename())) entry[repository_field] = repositories.at(list.filename());
    });
  }
  std::ranges::stable_sort(entries, {}, [](const StringMap& entry) { return entry.at("Package"); });
  return entries;
}

std::set<std::string> read_package_names(const fs::path& index) {
  std::set<std::string> names;
  read_lists(index, {"*Packages"}, [&](const Strings& paragraph) {
    for (const auto& line : paragraph) {
      if (!line.starts_with("Package: ") && !line.starts_with("Provides: ")) continue;
      for (const auto& entry : split(line.substr(line.find(' ')), ','))
        names.insert(split(entry, ' ').front());
    }
  });
  return names;
}

bool is_valid_entry(const StringMap& entry) {
  const auto is_valid = [](const auto& field) {
    return contains(needed_fields, field.first) && !matches_any({"*\n[! ]*", "*\n"}, field.second);
  };
  return entry.contains("Package") && (entry.contains("SHA256") || entry.contains("Checksums-Sha256")) &&
         std::ranges::all_of(entry, is_valid);
}

std::string format_entries(const std::vector<StringMap>& entries) {
  std::string text;
  for (const auto& entry : entries) {
    for (const auto& name : needed_fields) {
      if (entry.contains(name)) text += name + ": " + entry.at(name) + "\n";
    }
    text += "\n";
  }
  return text;
}

void copy_package_lists(const fs::path& debs, const fs::path& index, const fs::path& root) {
  std::set<std::string> hashes;
  for (const auto& deb : list_directory(debs)) {
    if (deb.extension() == ".deb") hashes.insert(sha256_file(deb));
  }
  std::string entries = format_entries(find_entries_by_hash(index, hashes));
  for (const auto& list : list_directory(index / lists_directory)) {
    const fs::path copy = root / lists_directory / list.filename();
    if (list.native().ends_with("Packages")) {
      write_file(copy, std::exchange(entries, {}));
    } else if (fs::is_regular_file(list)) {
      copy_atomically(list, copy);
    }
  }
}

}  // namespace t4p::rootfs
