#pragma once

#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"

namespace t4p::toolchain {

// A script for libexec/launch, which describes the rules.
class Launcher {
 public:
  explicit Launcher(const fs::path& program) { add_rule("program", {program}); }
  Launcher& add_rule(const std::string& rule, const Strings& values) {
    for (const auto& value : values) text_ += rule + " " + value + "\n";
    return *this;
  }
  void write_script(const fs::path& file) const {
    write_file(file, text_);
    fs::permissions(file, fs::perms(0755));
  }

 private:
  std::string text_ = "#!/.t4p/libexec/launch\n";
};

// prefix_path("/a", "/b") is "/a/b".
inline fs::path prefix_path(const fs::path& directory, const fs::path& absolute) {
  return directory / absolute.relative_path();
}

inline void create_link(const fs::path& destination, const fs::path& link) {
  fs::create_directories(link.parent_path());
  fs::create_symlink(destination, link);
}

}  // namespace t4p::toolchain
