#pragma once

#include "test_server.hpp"

namespace t4p::fetch {

// A `path` source at top/src, with its recipe in src/recipes and t4p's output in src/dist.
struct LocalSource : TestServer {
  LocalSource() { fs::create_directory(top / "src"); }

  // `commit` commits all files.
  std::string run_in_source(const std::string& commands) const {
    return run_git_script(
        "commit() { git add -A; git commit -q --allow-empty -m \"${1:-change}\"; }\n"
        "create_files() { for file; do mkdir -p \"$(dirname \"$file\")\"; echo \"$file\" > \"$file\"; done; "
        "}\n"
        "cd src\n" +
        commands);
  }
  std::string compute_hash() const { return hash_local(recipe, source, exclusions); }
  void copy_source() const {
    fs::remove_all(out);
    copy_local(recipe, source, exclusions, out);
  }
  // Everything but directories, separated by spaces.
  std::string list_copied_files() const {
    copy_source();
    return run_shell(
        "cd out; find . -name .git -prune -o ! -type d -printf '%P\\n' | LC_ALL=C sort | paste -sd' '");
  }
  bool changes_hash(const std::string& commands) const {
    const std::string before = compute_hash();
    run_in_source(commands);
    return compute_hash() != before;
  }

  config::Source source{.origin = top / "src"};
  config::Recipe recipe{.file = top / "src/recipes/demo.yaml"};
  Exclusions exclusions = Exclusions{{top / "src/store/"}, top / "src/dist"}.resolve();
};

}  // namespace t4p::fetch
