#pragma once

#include "t4p/config/loader.hpp"
#include "testing.hpp"

#if __has_include(<catch2/generators/catch_generators.hpp>)
#include <catch2/generators/catch_generators.hpp>
#endif

namespace t4p::config {

// An invalid file, and the expected error.
struct InvalidInput {
  std::string text;
  std::string position;  // "line:column"
  std::string message;
  std::string hint;
};

// A scratch directory that is the working directory while it exists.
class Workspace {
 public:
  Workspace() { fs::current_path(root); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
  }

  // The required keys come last, so that a test's own text starts on line 1.
  static std::string add_required_keys(const std::string& text, const std::string& name = "r") {
    return text + "\nname: " + name + "\nsource: {debian: hello}\n";
  }

  void add_recipe(const std::string& name, const std::string& text) const {
    write_file(root / "recipes" / (name + ".yaml"), add_required_keys(text, name.substr(0, name.find('@'))));
  }

  Recipe load_verbatim(const std::string& content) const {
    write_file(root / "r.yaml", content);
    return load_project(profile, {"r.yaml"}, settings).recipes.back();
  }
  Recipe load_recipe(const std::string& text) const { return load_verbatim(add_required_keys(text)); }

  Profile load_profile(const std::string& content) const {
    write_file(root / "p.yaml", content);
    return load_named("p.yaml", {}, settings).profile;
  }

  // The rendered error, whose code must be ExitCode::bad_input.
  static std::string get_error_text(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      CHECK(error.code == ExitCode::bad_input);
      return error.render();
    }
    return "nothing failed";
  }

  static void expect_errors(const std::vector<InvalidInput>& inputs,
                            const std::function<void(const std::string&)>& read) {
    for (const auto& input : inputs) {
      CAPTURE(input.text.substr(0, 200));
      const std::string report = get_error_text([&] { read(input.text); });
      CHECK_THAT(report.substr(0, report.find('\n')),
                 says(".yaml:" + input.position + ": error") && says(input.message));
      CHECK_THAT(report.substr(report.find("\nhint: ") + 1), says("hint: ") && says(input.hint));
    }
  }

  static void check_file(const fs::path& file) {
    const auto errors = check_files({file});
    if (!errors.empty()) throw Error(errors.front());
  }

  void expect_recipe_errors(const std::vector<InvalidInput>& inputs) const {
    expect_errors(inputs, [&](const std::string& text) { load_recipe(text); });
  }

  TempDirectory scratch;
  fs::path root = scratch.path();
  std::string profile = "pi3-py313";
  StringMap settings;

 private:
  fs::path previous_ = fs::current_path();
};

}  // namespace t4p::config
