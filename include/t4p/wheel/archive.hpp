#pragma once

#include <map>

#include "t4p/wheel/zip.hpp"

namespace t4p::wheel {

// name-version[-build]-python-abi-platform.whl, where each tag can be several, joined by dots.
struct FileName {
  explicit FileName(const fs::path& wheel);
  std::string to_string() const;

  std::string distribution;
  std::string release;  // The version, and the build number if there is one.
  Strings pythons, abis, platforms;
};

struct Member {
  uint64_t size = 0;
  unsigned mode = 0644;
  std::string digest;              // As RECORD has it. Known once the wheel is unpacked.
  bool is_elf = false;             // Likewise.
  bool is_static_library = false;  // Likewise.
};

// The values of one field of METADATA or WHEEL.
Strings get_header_values(const std::string& text, std::string_view field);
std::string append_headers(const std::string& text, std::string_view field, const Strings& values);

// A validated wheel. It can be unpacked, changed and packed again.
class WheelArchive {
 public:
  explicit WheelArchive(const fs::path& wheel);

  enum class Unpack { everything, binaries };
  void unpack(const fs::path& directory, Unpack mode);
  fs::path get_path(const std::string& member) const { return directory_ / member; }

  // METADATA, WHEEL or RECORD.
  const std::string& get_metadata_file(const std::string& file_name) const {
    return metadata_files_.at(file_name);
  }
  void set_metadata_file(const std::string& file_name, const std::string& text);

  // Sets the tags of the file name and of WHEEL.
  void set_tags(const Strings& pythons, const Strings& abis, const Strings& platforms);

  // Records the size and digest of a file that was added or changed in the unpacked directory.
  void update_member(const std::string& member);

  // Writes it into `output_directory` under `name`, with a new RECORD.
  fs::path pack(const fs::path& output_directory, Compression compression);

  // Where an installer puts a member, relative to site-packages.
  fs::path get_installed_path(const std::string& member) const;

  FileName name;
  std::string dist_info;
  std::map<std::string, Member> members;

 private:
  fs::path wheel_;
  fs::path directory_;
  StringMap metadata_files_;
};

}  // namespace t4p::wheel
