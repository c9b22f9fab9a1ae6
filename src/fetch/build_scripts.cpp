#include "build_scripts.hpp"

#include <algorithm>
#include <ranges>

namespace t4p::fetch {
namespace {

// setup.py imports a helper, which runs a script. Further levels would reach the whole project.
constexpr int max_reference_depth = 2;

char normalize_character(char character) {
  if (character == '_' || character == '-') return '-';
  const auto byte = static_cast<unsigned char>(character);
  return std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
}

bool is_makefile(const fs::path& name) {
  static const Strings file_names{"Makefile", "makefile", "GNUmakefile", "Makefile.in", "Makefile.am"};
  return contains(file_names, name.filename().native());
}

bool is_entry_file(const fs::path& name, const BuildHints& hints) {
  static const Strings file_names{"pyproject.toml", "setup.py",       "setup.cfg",
                                  "hatch.toml",     "CMakeLists.txt", "meson.build"};
  return contains(file_names, name.filename().native()) &&
         (!name.has_parent_path() || contains(hints.directories, name.parent_path().native()));
}

// The word by which another script would refer to `name`; empty if it is no script.
std::string get_reference_word(const fs::path& name) {
  static const Strings named_by_directory{"__init__.py", "CMakeLists.txt", "meson.build", "setup.py"};
  static const Strings extensions{"", ".py", ".sh", ".bash", ".pl", ".cmake", ".mk", ".ac"};
  static const Strings unrelated{"doc", "docs", "test", "tests", "examples", "site-packages", "node_modules"};
  const std::string file_name = name.filename();
  const bool by_directory = contains(named_by_directory, file_name);
  if (!by_directory && !is_makefile(name) && !contains(extensions, name.extension().native())) return {};
  if (std::ranges::any_of(name, [](const fs::path& part) { return contains(unrelated, part.native()); }))
    return {};
  if (is_makefile(name)) return "make";
  if (file_name.starts_with("LICENSE") || file_name.starts_with("README")) return {};
  std::string word = by_directory ? name.parent_path().filename() : name.stem();
  std::ranges::transform(word, word.begin(), normalize_character);
  return word;
}

}  // namespace

void ScriptText::append(std::string_view script) {
  for (const auto& line : split(script, '\n')) {
    if (trim(line).starts_with('#')) continue;
    const auto normalized =
        line | std::views::transform(normalize_character) | std::ranges::to<std::string>();
    for (auto& word : split(normalized, ' ')) {
      text_ += word + " ";
      words_.insert(std::move(word));
    }
  }
}

bool ScriptText::has_any(std::initializer_list<std::string_view> phrases) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text_.contains(phrase); });
}

bool ScriptText::runs_git() const {
  const bool has_plugin =
      has_any({"setuptools-scm", "use-scm-version", "hatch-vcs", " source vcs ", " source scm ", "flit-scm",
               "versioneer", "versioningit", "dunamai", "-dynamic-versioning", "-git-versioning", " pbr ",
               "miniver", "vcs-versioning", " vcs-tag "});
  return has_plugin || has_any({" git log ", " git show ", " git tag ", " git status ", " git branch "}) ||
         (has_any({" git ", " git-", "-git "}) &&
          has_any({" describe ", " rev-parse ", " rev-list ", " ls-files "}));
}

bool ScriptText::compares_mtimes() const {
  return has_any({"mtime", " -nt ", " -ot ", " -newer ", " newer-group ", " dep-util ", " import newer ",
                  " make-file ", " is-newer-than ", " add-custom-command ", " stat -c ", " ls -t", " ls -lt",
                  " ls -rt", " ls -1t", " cp -u"});
}

BuildScripts::BuildScripts(Strings names, const ReadFile& read_source_file, BuildHints hints)
    : locale_guard_(std::move(names)), hints_(std::move(hints)) {
  text_.append(join(hints_.scripts, " "));
  std::vector<std::pair<std::string, std::string>> unread;  // Each script's reference word and name.
  for (const auto& name : locale_guard_) {
    if (is_entry_file(name, hints_)) {
      text_.append(read_source_file(name));
    } else if (std::string word = get_reference_word(name); !word.empty()) {
      unread.emplace_back(std::move(word), name);
    }
  }
  for (int depth = 0; depth < max_reference_depth; ++depth) {
    const auto referenced = std::ranges::stable_partition(
        unread, [&](const auto& script) { return !text_.has_word(script.first); });
    for (const auto& [word, name] : referenced) {
      has_makefile_ |= is_makefile(name);
      if (const std::string content = read_source_file(name); !content.contains('\0')) text_.append(content);
    }
    unread.erase(referenced.begin(), referenced.end());
  }
}

bool BuildScripts::runs_git() const {
  using enum BuildHints::GitUse;
  return hints_.git_use == always || (hints_.git_use == detect && text_.runs_git());
}

bool BuildScripts::uses_branch_name() const {
  return hints_.git_use == BuildHints::GitUse::always ||
         text_.has_any({"branch", "semver", "abbrev-ref", "symbolic-ref"});
}

bool BuildScripts::ignores_parent_checkout() const {
  return text_.has_word("fallback-version") && !text_.has_any({" root ", " search-parent-directories "});
}

bool BuildScripts::compares_mtimes() const {
  return hints_.compares_mtimes || has_makefile_ || text_.compares_mtimes() || has_generated_file();
}

// setuptools, Cython and other generators keep an existing output that is newer than its input.
bool BuildScripts::has_generated_file() const {
  static const Strings input_extensions{".pyx", ".py", ".y", ".l", ".rl", ".pyf", ".ac", ".am"};
  const std::unordered_set<std::string_view> existing(locale_guard_.begin(), locale_guard_.end());
  return std::ranges::any_of(locale_guard_, [&](const std::string& name) {
    if (name.starts_with("build/") || name.contains("/build/lib")) return true;
    const size_t dot = std::min(name.rfind('.'), name.size());
    const std::string stem = name.substr(0, dot), extension = name.substr(dot);
    if (extension == ".in") return existing.contains(stem);
    if (extension == ".proto") return existing.contains(stem + "_pb2.py");
    if (!contains(input_extensions, extension) || (extension == ".py" && !text_.has_word("cythonize")))
      return false;
    return std::ranges::any_of(std::array{".c", ".cc", ".cpp", ".cxx", ".tab.c", ".in"},
                               [&](const char* suffix) { return existing.contains(stem + suffix); });
  });
}

}  // namespace t4p::fetch
