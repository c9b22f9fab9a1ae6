#include "local_listing.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <ranges>

#include <deque>
#include <format>
#include <set>
#include <unordered_map>

#include "t4p/config/t4p_files.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::fetch {
namespace {

using Kind = LocalEntry::Kind;

bool is_within(const fs::path& path, const fs::path& directory) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

std::vector<fs::path> list_redirected_streams() {
  std::vector<fs::path> files;
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    if (std::error_code ignored; fs::is_regular_file(stream, ignored))
      files.push_back(fs::read_symlink(stream));
  }
  return files;
}

// setuptools would pack the files that an earlier build left there, even if their sources are gone.
bool is_setuptools_output(const fs::path& directory) {
  if (directory.parent_path().filename() != "build" ||
      !matches_any({"lib", "lib.*", "temp.*", "bdist.*"}, directory.filename()))
    return false;
  const fs::path project = directory.parent_path().parent_path();
  return fs::exists(project / "setup.py") || fs::exists(project / "pyproject.toml");
}

fs::path remove_final_slash(const fs::path& path) {
  return (path / "").parent_path();
}

bool is_manifest(const std::string& file_name) {
  return file_name.ends_with(".whl.manifest.json");
}

// The state that a directory passes to its children.
struct Context {
  WorkingTree* checkout = nullptr;
  bool is_ignored = false;
  bool is_included = false;  // An `include` pattern matches.
  bool is_output = false;    // t4p writes here.
};

class SourceWalker {
 public:
  SourceWalker(const config::Recipe& recipe, const config::Source& source, const Exclusions& exclusions)
      : source_(source) {
    listing_.root = fs::canonical(source.origin);
    for (const auto& pattern : source.include)
      include_patterns_.push_back(remove_final_slash(fs::path(pattern).lexically_normal()));
    find_t4p_paths(recipe, exclusions);
  }

  LocalListing walk() && {
    const fs::path& root = listing_.root;
    if (fs::is_directory(root)) {
      WorkingTree* checkout = find_checkout(root);
      if (checkout != nullptr) listing_.checkouts[""] = checkout;
      names_by_path_[root] = "";
      visit_children(root, "", {checkout});
    } else {
      visit(root, fs::path(source_.origin).filename(), {});
    }
    // Links come last, when it is known which targets are in the listing. Following one can add more.
    for (; !links_.empty(); links_.pop_front()) resolve_link(links_.front().first, links_.front().second);
    return std::move(listing_);
  }

 private:
  void find_t4p_paths(const config::Recipe& recipe, const Exclusions& exclusions) {
    output_paths_.insert_range(exclusions.directories);
    output_directory_ = exclusions.output_directory;
    static const Strings profile_names = config::list_profile_names();
    const fs::path current_directory = fs::current_path();
    for (const auto& profile : profile_names) {
      if (is_within(output_directory_, listing_.root)) output_paths_.insert(output_directory_ / profile);
      if (is_within(current_directory, listing_.root))
        t4p_files_.insert(current_directory / (profile + ".lock"));
    }
    // The log of `t4p build >log` grows while the source is copied.
    t4p_files_.insert_range(list_redirected_streams());
    for (const auto& directory : std::set{current_directory, recipe.file.parent_path().parent_path()}) {
      if (is_within(directory, listing_.root)) t4p_files_.insert_range(config::list_t4p_files(directory));
    }
  }

  WorkingTree& open_checkout(const fs::path& root) {
    return listing_.working_trees.try_emplace(root, root).first->second;
  }

  // Null if the directory is in no checkout, or is foreign to it: ignored as a whole, or an unpacked sdist.
  WorkingTree* find_checkout(const fs::path& directory) {
    fs::path root = directory;
    for (; !WorkingTree::is_root(root); root = root.parent_path()) {
      if (!root.has_relative_path()) return nullptr;
    }
    WorkingTree& checkout = open_checkout(root);
    if (root == directory || checkout.is_tracked(directory)) return &checkout;
    return checkout.is_ignored(directory, true) || fs::exists(directory / "PKG-INFO") ? nullptr : &checkout;
  }

  bool may_include_below(const std::string& directory) const {
    return std::ranges::any_of(include_patterns_, [&](const std::string& pattern) {
      const std::string literal = pattern.substr(0, pattern.find_first_of("*?[\\"));
      return literal.starts_with(directory + "/") || (literal != pattern && directory.starts_with(literal));
    });
  }

  // Returns whether the directory has any child, selected or not.
  bool visit_children(const fs::path& directory, const std::string& prefix, Context context) {
    // Not list_directory, which treats an unreadable directory as empty.
    Strings file_names;
    for (const auto& child : fs::directory_iterator(directory)) file_names.push_back(child.path().filename());
    std::ranges::sort(file_names);  // Of two links to one outside path, the first gets the copy.
    // The output for a profile that was given by its path.
    context.is_output |=
        directory.parent_path() == output_directory_ && std::ranges::any_of(file_names, is_manifest);
    for (const auto& file_name : file_names) {
      // A wheel with a manifest is t4p's output wherever it is, as after a build with another --out.
      Context child_context = context;
      child_context.is_output |=
          is_manifest(file_name) || (file_name.ends_with(".whl") &&
                                     std::ranges::binary_search(file_names, file_name + ".manifest.json"));
      if (file_name != ".git") visit(directory / file_name, prefix + file_name, child_context);
    }
    return !file_names.empty();
  }

  // Sockets, pipes and devices are omitted.
  void visit(const fs::path& path, const std::string& name, Context context) {
    throw_if_stopped();
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) throw_errno("read " + path.string(), ExitCode::bad_input);
    const bool is_directory = S_ISDIR(status.st_mode);
    const bool is_tracked = context.checkout != nullptr && context.checkout->is_tracked(path);
    context.is_output |= output_paths_.contains(path);
    if (context.is_output && !is_tracked) return;
    context.is_included |= matches_any(include_patterns_, name);
    context.is_ignored = context.is_ignored || t4p_files_.contains(path) ||
                         (is_directory && !is_tracked && is_setuptools_output(path)) ||
                         (context.checkout != nullptr && context.checkout->is_ignored(path, is_directory));
    const bool is_selected = context.is_included || !context.is_ignored;
    if (!is_selected && !(is_directory && may_include_below(name))) return;

    LocalEntry entry{.path = path,
                     .mtime = std::chrono::seconds(status.st_mtim.tv_sec) +
                              std::chrono::nanoseconds(status.st_mtim.tv_nsec),
                     .tracked_by = is_tracked ? context.checkout : nullptr};
    if (is_directory) {
      entry.kind = Kind::directory;
      const bool is_checkout = !context.is_ignored && WorkingTree::is_root(path);
      if (is_checkout) context.checkout = &open_checkout(path);
      const size_t entry_count = listing_.entries.size();
      const bool keeps_empty =
          !visit_children(path, name + "/", context) && is_selected && path != output_directory_;
      // A directory with only omitted files would still be a package for setuptools' discovery.
      if (listing_.entries.size() == entry_count && !keeps_empty) return;
      if (is_checkout) listing_.checkouts[name] = context.checkout;
    } else if (S_ISLNK(status.st_mode)) {
      entry.kind = Kind::link;
      entry.link_target = fs::read_symlink(path);
      links_.emplace_back(name, context);
    } else if (S_ISREG(status.st_mode)) {
      entry.kind = (status.st_mode & S_IXUSR) != 0 ? Kind::executable : Kind::file;
    } else {
      return;
    }
    names_by_path_.try_emplace(path, name);
    listing_.entries[name] = std::move(entry);
  }

  [[noreturn]] void fail_link(const std::string& name, const std::string& problem,
                              const std::string& hint) const {
    throw Error(ExitCode::bad_input,
                std::format("the symbolic link '{}' -> '{}' in {} {}", name,
                            listing_.entries.at(name).link_target, listing_.root.string(), problem),
                hint, source_.location);
  }

  void resolve_link(const std::string& name, const Context& context) {
    constexpr auto removal_hint = "correct or remove the link, or add it to .gitignore";
    LocalEntry& link = listing_.entries.at(name);
    const fs::path text = link.link_target, directory = fs::path(name).parent_path();
    const fs::path lexical_name = remove_final_slash((directory / text).lexically_normal());
    const bool is_lexically_inside = text.is_relative() && *lexical_name.begin() != "..";
    const auto retarget = [&](const fs::path& target_name) {
      link.link_target =
          remove_final_slash("/" / target_name).lexically_relative(remove_final_slash("/" / directory));
    };
    std::error_code error;
    const fs::path target = fs::canonical(link.path, error);
    if (error) {  // Dangling, or a cycle of links. A step may create the target.
      if (is_lexically_inside) return;
      const fs::path missing = fs::weakly_canonical(link.path.parent_path() / text, error);
      if (!error && is_within(missing, listing_.root))
        return retarget(missing.lexically_relative(listing_.root));
      fail_link(name, "leaves the source, and its target cannot be resolved", removal_hint);
    }
    if (const auto listed = names_by_path_.find(target); listed != names_by_path_.end()) {
      // A link to another link, as in libx.so -> libx.so.1, keeps its text.
      const auto next = listing_.entries.find(lexical_name);
      if (!is_lexically_inside || text != text.lexically_normal() || next == listing_.entries.end() ||
          !fs::equivalent(next->second.path, target, error))
        retarget(listed->second);
      return;
    }
    if (fs::is_other(target)) return;  // Such as /dev/null.
    if (is_within(listing_.root, target))
      fail_link(name, "forms a cycle: its target contains the source", removal_hint);
    if (std::ranges::contains(target, fs::path(".git")))
      fail_link(name, "leads into a .git directory", removal_hint);
    follow_link(name, target, context);
  }

  void follow_link(const std::string& name, const fs::path& target, const Context& context) {
    const bool is_directory = fs::is_directory(target);
    const bool is_output =
        std::ranges::any_of(output_paths_, [&](const fs::path& path) { return is_within(target, path); });
    if (!is_output && !context.is_included && context.checkout != nullptr &&
        is_within(target, context.checkout->get_root()) &&
        context.checkout->is_ignored(target, is_directory)) {
      fail_link(
          name, "leads to a path that git ignores",
          std::format("add 'include: [{}]' to the source to copy it, or add the link to .gitignore", name));
    }
    listing_.entries.erase(name);
    WorkingTree* checkout = find_checkout(is_directory ? target : target.parent_path());
    visit(
        target, name,
        {.checkout = checkout, .is_included = context.is_included || !is_directory, .is_output = is_output});
  }

  const config::Source& source_;
  Strings include_patterns_;
  fs::path output_directory_;
  std::set<fs::path> output_paths_, t4p_files_;
  LocalListing listing_;
  std::unordered_map<std::string, std::string> names_by_path_;
  std::deque<std::pair<std::string, Context>> links_;
};

}  // namespace

Exclusions Exclusions::resolve() const {
  const auto resolve_path = [](const fs::path& path) {
    return path.empty() ? path : remove_final_slash(fs::weakly_canonical(fs::absolute(path)));
  };
  return {{std::from_range, directories | std::views::transform(resolve_path)},
          resolve_path(output_directory)};
}

LocalListing list_local_source(const config::Recipe& recipe, const config::Source& source,
                               const Exclusions& exclusions) {
  try {
    return SourceWalker(recipe, source, exclusions).walk();
  } catch (const fs::filesystem_error& error) {
    throw Error(ExitCode::bad_input, "cannot read " + error.path1().string() + ": " + error.code().message());
  }
}

}  // namespace t4p::fetch
