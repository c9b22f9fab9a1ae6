#include "t4p/wheel/archive.hpp"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <ranges>

#include "t4p/wheel/record.hpp"

namespace t4p::wheel {
namespace {

constexpr uint64_t max_metadata_bytes = 64 << 20;

std::string find_dist_info(const fs::path& wheel, const std::map<std::string, Member>& members) {
  Strings directories;
  for (const auto& [name, member] : members) {
    const std::string top = name.substr(0, name.find('/'));
    if (top.ends_with(".dist-info") && !contains(directories, top)) directories.push_back(top);
  }
  if (directories.size() != 1) {
    throw_invalid_wheel(wheel,
                        fmt::format("it has {} .dist-info directories; expected 1", directories.size()));
  }
  return directories.front();
}

// The headers end at the first empty line; a description may follow.
size_t find_header_end(const std::string& text) {
  const size_t gap = std::min(text.find("\n\n"), text.find("\n\r\n"));
  return gap == std::string::npos ? text.size() : gap + 1;
}

}  // namespace

FileName::FileName(const fs::path& wheel) {
  const Strings parts = split(wheel.stem().string(), '-');
  if (wheel.extension() != ".whl" || parts.size() < 5 || parts.size() > 6) {
    throw_invalid_wheel(wheel, "its name is not of the form name-version-python-abi-platform.whl");
  }
  const auto tags = parts.end() - 3;
  distribution = parts.front();
  release = join({parts.begin() + 1, tags}, "-");
  pythons = split(tags[0], '.');
  abis = split(tags[1], '.');
  platforms = split(tags[2], '.');
}

std::string FileName::to_string() const {
  return join({distribution, release, join(pythons, "."), join(abis, "."), join(platforms, ".")}, "-") +
         ".whl";
}

Strings get_header_values(const std::string& text, std::string_view field) {
  const std::string label = std::string(field) + ":";
  Strings values;
  bool is_match = false;
  for (const auto& line : split(std::string_view(text).substr(0, find_header_end(text)), '\n')) {
    if (line.front() == ' ' || line.front() == '\t') {
      if (is_match) values.back() += " " + trim(line);
      continue;
    }
    is_match = strncasecmp(line.c_str(), label.c_str(), label.size()) == 0;
    if (is_match) values.push_back(trim(line.substr(label.size())));
  }
  return values;
}

std::string append_headers(const std::string& text, std::string_view field, const Strings& values) {
  const size_t end = find_header_end(text);
  const Strings present = get_header_values(text, field);
  std::string headers = text.substr(0, end);
  if (!headers.ends_with('\n')) headers += '\n';
  for (const auto& value : values) {
    if (!contains(present, value)) headers += fmt::format("{}: {}\n", field, value);
  }
  return headers + text.substr(end);
}

WheelArchive::WheelArchive(const fs::path& wheel) : name(wheel), wheel_(wheel) {
  for (const auto& entry : list_zip(wheel)) members[entry.name] = {.size = entry.size, .mode = entry.mode};
  dist_info = find_dist_info(wheel, members);
  for (const std::string file_name : {"METADATA", "WHEEL", "RECORD"}) {
    const auto member = members.find(dist_info + "/" + file_name);
    if (member == members.end())
      throw_invalid_wheel(wheel, fmt::format("it has no {}/{}", dist_info, file_name));
    if (member->second.size > max_metadata_bytes) {
      throw_invalid_wheel(wheel, fmt::format("its {} exceeds {} MiB", file_name, max_metadata_bytes >> 20));
    }
    metadata_files_[file_name] = "";
  }
  read_zip(wheel, [&](const ZipEntry& entry, const NextChunk& next) {
    if (!entry.name.starts_with(dist_info + "/")) return;
    const auto text = metadata_files_.find(entry.name.substr(dist_info.size() + 1));
    if (text == metadata_files_.end()) return;
    for (auto chunk = next(); !chunk.empty(); chunk = next()) text->second += chunk;
  });
  for (const std::string field : {"Name", "Version"}) {
    if (get_header_values(get_metadata_file("METADATA"), field).empty())
      throw_invalid_wheel(wheel, "its METADATA has no " + field);
  }
}

void WheelArchive::unpack(const fs::path& directory, Unpack mode) {
  directory_ = directory;
  read_zip(wheel_, [&](const ZipEntry& entry, const NextChunk& next) {
    Member& member = members.at(entry.name);
    auto chunk = next();
    member.is_elf = chunk.starts_with(ELFMAG);
    member.is_static_library = chunk.starts_with(ARMAG);
    Fd copy;
    if (member.is_elf || member.is_static_library || mode == Unpack::everything) {
      fs::create_directories(get_path(entry.name).parent_path());
      copy = open_file(get_path(entry.name), O_WRONLY | O_CREAT | O_EXCL);
    }
    Sha256 hash;
    for (; !chunk.empty(); chunk = next()) {
      hash.update(chunk);
      if (copy) write_all(copy.get(), chunk);
    }
    member.digest = format_record_digest(hash);
  });
}

void WheelArchive::set_metadata_file(const std::string& file_name, const std::string& text) {
  const std::string member = dist_info + "/" + file_name;
  metadata_files_[file_name] = text;
  write_file(get_path(member), text);
  update_member(member);
}

void WheelArchive::set_tags(const Strings& pythons, const Strings& abis, const Strings& platforms) {
  name.pythons = pythons;
  name.abis = abis;
  name.platforms = sorted_unique(platforms);
  Strings lines = split(get_metadata_file("WHEEL"), '\n');
  std::erase_if(lines, [](const auto& line) { return line.starts_with("Tag:") || trim(line).empty(); });
  for (const auto& [python, abi, platform] : std::views::cartesian_product(pythons, abis, name.platforms))
    lines.push_back(fmt::format("Tag: {}-{}-{}", python, abi, platform));
  set_metadata_file("WHEEL", join(lines, "\n") + "\n");
}

void WheelArchive::update_member(const std::string& member) {
  Sha256 hash;
  read_chunks(get_path(member), [&](std::string_view chunk) { hash.update(chunk); });
  members[member].digest = format_record_digest(hash);
  members[member].size = fs::file_size(get_path(member));
}

fs::path WheelArchive::pack(const fs::path& output_directory, Compression compression) {
  const std::string record = dist_info + "/RECORD";
  // These sign the old RECORD.
  for (const char* suffix : {".jws", ".p7s"}) members.erase(record + suffix);
  std::vector<RecordRow> rows;
  rows.reserve(members.size());
  for (const auto& [path, member] : members) {
    rows.push_back(path == record ? RecordRow{path}
                                  : RecordRow{path, member.digest, std::to_string(member.size)});
  }
  set_metadata_file("RECORD", format_record(rows));

  std::vector<ZipEntry> entries;
  entries.reserve(members.size());
  for (const auto& [path, member] : members) entries.push_back({path, member.size, member.mode});
  // The wheel format recommends the .dist-info directory at the end.
  std::stable_partition(entries.begin(), entries.end(),
                        [&](const auto& entry) { return !entry.name.starts_with(dist_info); });
  fs::path packed = output_directory / name.to_string();
  write_zip(packed, directory_, entries, compression);
  return packed;
}

fs::path WheelArchive::get_installed_path(const std::string& member) const {
  const Strings parts = split(member, '/');
  if (parts.size() < 3 || !parts[0].ends_with(".data")) return member;
  std::string rest = join({parts.begin() + 2, parts.end()}, "/");
  if (parts[1] == "purelib" || parts[1] == "platlib") return rest;
  const StringMap below_prefix{{"scripts", "bin"}, {"headers", "include"}};
  const auto directory = below_prefix.find(parts[1]);
  return fs::path("../../..") / (directory != below_prefix.end() ? directory->second : "") / rest;
}

}  // namespace t4p::wheel
