#pragma once

#include <functional>

#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::audit {

struct Finding {
  std::string check;
  std::string file;   // A path in the wheel, or the wheel's file name.
  std::string where;  // A symbol or an address; may be empty.
  std::string cause;
  std::string remedy;
};

// One entry of a recipe's `accepted_findings`.
struct Acceptance {
  std::string check;
  Strings files;  // Wildcards on Finding::file.
  std::string reason;
};

struct AcceptedFinding {
  std::string check;
  std::string file;
  std::string where;
  std::string cause;
  std::string reason;  // The recipe's.
};

struct Unchecked {
  std::string file;
  std::string reason;
  uint64_t bytes = 0;
};

struct AuditReport {
  std::vector<Finding> findings;
  std::vector<AcceptedFinding> accepted_findings;  // These are not in `findings`.
  std::vector<Unchecked> unchecked;
  Strings checks_run;
  Strings checks_not_run;
  Strings gpus;           // The gfx targets that it has code for.
  Strings features;       // The required ones that it uses.
  std::string manylinux;  // The best manylinux platform tag whose policy the wheel meets, if any.
};

struct AuditRequest {
  fs::path wheel;
  Target target;
  Strings guarded_symbols;
  Strings waived_features;
  std::vector<Acceptance> acceptances;
  Strings trusted_files;  // In the wheel: libraries bundled from the target's own archive.
  std::vector<fs::path> runtime_dependencies;  // Wheels that are installed beside it.
  fs::path temporary_directory;                // An existing directory for temporary files.
  // Returns the target's run-time root, or nothing if it is unavailable. It is called after the checks that
  // need no root, with the report so far and the sonames that the wheel needs from the system.
  std::function<std::optional<fs::path>(const AuditReport&, const Strings& sonames)> get_root;
};

AuditReport audit_wheel(const AuditRequest& request);

// The sonames that these wheels, installed together, need from the system.
Strings list_system_libraries(const std::vector<fs::path>& wheels, const Target& target,
                              const fs::path& temporary_directory);

// Candidate names of the Debian package that provides `soname`.
Strings guess_package_names(const std::string& soname);

// Each finding with its cause and remedy, then accepted findings, unchecked code and checks not run.
std::string render_report(const AuditReport& report);

// "symbol+0x1c: vadd.f32 q0, q1, q2" for the instruction at an offset in an ELF file.
std::string describe_instruction(const fs::path& elf, uint64_t file_offset, bool thumb);

}  // namespace t4p::audit
