// libFuzzer's entry. T4P_FUZZ names the reader: loader, wheel or elf. Each may refuse its input with an
// Error, and do nothing worse.

#include <cstdint>
#include <cstdlib>

#include "t4p/audit/auditor.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/wheel/metadata.hpp"
#include "t4p/wheel/zip.hpp"

namespace t4p {
namespace {

void load_config(std::string_view bytes, const fs::path& directory) {
  write_file(directory / "input.yaml", bytes);
  if (config::check_files({directory / "input.yaml"}).empty())
    config::load_project("pi3-py313", {directory / "input.yaml"}, {});
}

void run_audit(const fs::path& wheel, const std::string& profile) {
  static std::map<std::string, Target> targets;
  if (!targets.contains(profile)) targets[profile] = config::load_named(profile, {}, {}).profile.target;
  wheel::read_metadata(wheel);
  audit::audit_wheel({.wheel = wheel,
                      .target = targets[profile],
                      .temporary_directory = wheel.parent_path(),
                      .get_root = [&](const auto&, const auto&) { return wheel.parent_path(); }});
}

void read_wheel(std::string_view bytes, const fs::path& directory) {
  write_file(directory / "a-1-py3-none-any.whl", bytes);
  run_audit(directory / "a-1-py3-none-any.whl", "pi3-py313");
}

// In a valid wheel, for the profile of the machine that the file names.
void read_elf(std::string_view bytes, const fs::path& directory) {
  constexpr size_t machine_offset = 18;
  const StringMap files{{"a.so", std::string(bytes)},
                        {"a-1.dist-info/METADATA", "Name: a\nVersion: 1\n"},
                        {"a-1.dist-info/WHEEL", ""},
                        {"a-1.dist-info/RECORD", ""}};
  std::vector<wheel::ZipEntry> entries;
  for (const auto& [name, content] : files) {
    write_file(directory / name, content);
    entries.push_back({name, content.size()});
  }
  wheel::write_zip(directory / "a-1-py3-none-any.whl", directory, entries, wheel::Compression::store);
  const char machine = bytes.size() > machine_offset ? bytes[machine_offset] : '\0';
  run_audit(directory / "a-1-py3-none-any.whl", machine == '('   ? "pizerow-armel-py311"
                                                : machine == '>' ? "rocm-py313"
                                                                 : "a64fx-py313");
}

}  // namespace
}  // namespace t4p

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace t4p;
  static const std::map<std::string, decltype(&load_config)> readers{
      {"loader", load_config}, {"wheel", read_wheel}, {"elf", read_elf}};
  static const char* const name = std::getenv("T4P_FUZZ");
  static const TempDirectory directory("/dev/shm");
  try {
    readers.at(name != nullptr ? name : "loader")({reinterpret_cast<const char*>(data), size},
                                                  directory.path());
  } catch (const Error& error) {
    error.render();
  }
  return 0;
}
