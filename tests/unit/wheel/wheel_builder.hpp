#pragma once

#include "t4p/audit/auditor.hpp"
#include "t4p/wheel/bundler.hpp"
#include "t4p/wheel/metadata.hpp"
#include "testing.hpp"

namespace t4p::wheel::test {

Target arm1176();
Target cortex_a7();
Target cortex_a72();
Target a64fx();
Target x86_64(const std::string& level = "x86-64");

// Unlike a check of empty(), it prints the report when it fails.
inline auto is_clean() {
  return Catch::Matchers::Equals("");
}

struct RawEntry {
  std::string name;
  std::string content;
  unsigned mode = 0100644;
};

// Writes exactly these entries, even invalid ones.
void write_raw_zip(const fs::path& zip, const std::vector<RawEntry>& entries);
std::vector<RawEntry> read_raw_zip(const fs::path& zip);
StringMap read_zip_members(const fs::path& zip);

// A directory in which a test compiles real libraries, and makes wheels and a root of them.
class WheelBuilder {
 public:
  explicit WheelBuilder(Target build_target = cortex_a72());

  // Both return the library's bytes. Later ones can link with it, as -l:<soname>.
  std::string compile(const std::string& soname, const std::string& c_source,
                      const Strings& flags = {}) const;
  std::string assemble(const std::string& source, const Strings& flags = {}) const;

  // Adds METADATA, WHEEL and RECORD to the files. The tags are the target's by default.
  std::vector<RawEntry> make_entries(const StringMap& files, const std::string& name = "demo") const;
  fs::path make_wheel(const StringMap& files, const std::string& tags = {},
                      const std::string& name = "demo") const;
  // Writes a file into the root; a bare name goes into its multiarch directory.
  fs::path install(const fs::path& path_in_root, const std::string& content) const;

  audit::AuditRequest make_audit_request(const fs::path& wheel_file) const;
  BundleRequest make_bundle_request(const fs::path& wheel_file) const;
  // The rendered findings only: empty for a valid wheel.
  static std::string get_findings(const audit::AuditRequest& request);
  std::string get_findings(const fs::path& wheel_file) const {
    return get_findings(make_audit_request(wheel_file));
  }
  std::string get_library_findings(const std::string& library) const {
    return get_findings(make_wheel({{"demo/a.so", library}}));
  }
  // What llvm-readelf prints.
  std::string run_readelf(const std::string& library, const std::string& option) const;

  Target target;
  TempDirectory directory;
  const fs::path& work_directory = directory.path();
  const fs::path root = work_directory / "root";
};

}  // namespace t4p::wheel::test
