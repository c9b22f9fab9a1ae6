#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "checks.hpp"
#include "t4p/elf/code_map.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::audit {
namespace {

// The libraries that the loader loads for one file.
struct Scope {
  std::vector<const wheel::Binary*> loaded;
  std::map<std::string, const wheel::Binary*> by_name;
  std::vector<std::pair<const wheel::Binary*, std::string>> missing;  // The dependent and the soname.
};

// The loader needs no run path for a library that is already loaded: one of an imported runtime dependency,
// or one of the wheel's that another file's run path contains.
const wheel::Binary* find_preloaded_library(const wheel::Installation& installed,
                                            const std::string& library) {
  for (const wheel::Binary* binary : installed.wheel_binaries) {
    if (!contains(binary->elf.needed, library)) continue;
    if (const wheel::Binary* found = installed.find(library, binary->get_search_directories())) return found;
  }
  return installed.find_by_name(library, wheel::Owner::dependency);
}

Scope load_scope(const wheel::Binary& entry, const wheel::Installation& installed,
                 wheel::SystemLibraries* system) {
  Scope scope{.loaded = {&entry}, .by_name = {{entry.elf.soname, &entry}}};
  std::vector<wheel::Directories> inherited(1);
  for (size_t index = 0; index < scope.loaded.size(); ++index) {
    const wheel::Binary& dependent = *scope.loaded[index];
    wheel::Directories directories = dependent.get_search_directories();
    if (dependent.elf.run_path_is_inherited)
      directories.insert(directories.end(), inherited[index].begin(), inherited[index].end());
    for (const auto& library : dependent.elf.needed) {
      if (scope.by_name.contains(library)) continue;
      const wheel::Binary* found = installed.find(library, directories);
      if (found == nullptr) found = find_preloaded_library(installed, library);
      if (found == nullptr && system != nullptr) found = system->find(library, directories);
      if (found == nullptr) {
        scope.missing.emplace_back(&dependent, library);
        continue;
      }
      scope.by_name[library] = found;
      if (std::ranges::find(scope.loaded, found) != scope.loaded.end()) continue;
      scope.loaded.push_back(found);
      inherited.push_back(dependent.elf.run_path_is_inherited ? directories : inherited[index]);
    }
  }
  return scope;
}

// Visits each of the wheel's files once, with the scope of a file that loads it and that nothing else loads.
void for_each_scope(const wheel::Installation& installed, wheel::SystemLibraries* system,
                    const std::function<void(const wheel::Binary&, const Scope&)>& visit) {
  std::set<std::string> needed;
  for (const wheel::Binary* binary : installed.wheel_binaries)
    needed.insert(binary->elf.needed.begin(), binary->elf.needed.end());
  std::vector<const wheel::Binary*> entries = installed.wheel_binaries;
  std::stable_partition(entries.begin(), entries.end(), [&](const wheel::Binary* binary) {
    return !needed.contains(binary->location.filename());
  });
  std::set<const wheel::Binary*> visited;
  for (const wheel::Binary* entry : entries) {
    if (visited.contains(entry)) continue;
    const Scope scope = load_scope(*entry, installed, system);
    for (const wheel::Binary* binary : scope.loaded) {
      throw_if_stopped();
      if (binary->owner == wheel::Owner::wheel && visited.insert(binary).second) visit(*binary, scope);
    }
  }
}

class LinkCheck {
 public:
  LinkCheck(AuditContext& audit, wheel::SystemLibraries& system) : audit_(audit) {
    for (const std::string directory : {"/usr/bin", "/usr/local/bin"}) {
      const wheel::Binary* python = system.open(directory + "/python" + audit.request.target.python);
      if (python != nullptr) interpreter_ = load_scope(*python, audit.installed, &system).loaded;
    }
  }

  void check(const wheel::Binary& binary, const Scope& scope) {
    for (const auto& [dependent, library] : scope.missing) {
      if (reported_.emplace(dependent, library).second) report_missing(binary, *dependent, library);
    }
    const bool has_versions = check_versions(binary, scope);
    // Otherwise the symbols would only repeat the finding.
    if (has_versions && scope.missing.empty()) check_symbols(binary, scope);
  }

 private:
  void report_missing(const wheel::Binary& entry, const wheel::Binary& dependent,
                      const std::string& library) {
    const bool is_in_wheel = dependent.owner == wheel::Owner::wheel;
    const wheel::Binary* unreachable = audit_.installed.find_by_name(library, wheel::Owner::wheel);
    audit_.add_finding("libraries", is_in_wheel ? dependent.name : entry.name, library,
                       fmt::format("{} needs {}, which {}: \"cannot open shared object file\"",
                                   is_in_wheel ? "it" : "it loads " + dependent.name + ", and that", library,
                                   unreachable != nullptr ? "the loader does not find at " + unreachable->name
                                                          : "is neither in the wheel nor on the target"),
                       unreachable != nullptr
                           ? "give it a run path from $ORIGIN to a file of that name, as `t4p build` does"
                           : "bundle it, as `t4p build` does, or name its package in packages.run");
  }

  bool check_versions(const wheel::Binary& binary, const Scope& scope) {
    StringMap newest_missing;
    for (const auto& need : binary.elf.version_needs) {
      const auto library = scope.by_name.find(need.library);
      if (library == scope.by_name.end()) continue;
      const Strings& defined = library->second->elf.versions_defined;
      if (defined.empty() || contains(defined, need.version)) continue;
      std::string& newest = newest_missing[need.library];
      if (strverscmp(need.version.c_str(), newest.c_str()) > 0) newest = need.version;
    }
    for (const auto& [library, version] : newest_missing) {
      std::string example;
      binary.elf.for_each_symbol(SHT_DYNSYM, [&example, &requested = version](const elf::Symbol& symbol) {
        if (!symbol.defined && symbol.version == requested) example = elf::demangle(symbol.name);
      });
      audit_.add_finding(
          "symbol-versions", binary.name, example,
          fmt::format("the target's {} is too old: \"version `{}' not found\"", library, version),
          "it was built on a newer release: build it with this profile");
    }
    return newest_missing.empty();
  }

  bool has_definition(const wheel::Binary& library, const elf::Symbol& requested) {
    const auto [entry, is_new] = exports_.try_emplace(&library);
    auto& exported = entry->second;
    if (is_new) {
      library.elf.for_each_symbol(SHT_DYNSYM, [&](const elf::Symbol& symbol) {
        if (symbol.defined && symbol.binding != STB_LOCAL) exported.emplace(symbol.name, symbol.version);
      });
    }
    const auto [first, last] = exported.equal_range(requested.name);
    return std::any_of(first, last, [&](const auto& found) {
      return requested.version.empty() || found.second.empty() || found.second == requested.version;
    });
  }

  void check_symbols(const wheel::Binary& binary, const Scope& scope) {
    Strings undefined;
    std::map<std::string, int> undecided;
    binary.elf.for_each_symbol(SHT_DYNSYM, [&](const elf::Symbol& symbol) {
      if (symbol.defined || symbol.binding != STB_GLOBAL) return;
      const auto defines_symbol = [&](const wheel::Binary* library) {
        return has_definition(*library, symbol);
      };
      if (std::ranges::any_of(scope.loaded, defines_symbol)) return;
      if (!binary.elf.is_program() && std::ranges::any_of(interpreter_, defines_symbol)) return;
      if (interpreter_.empty() && (symbol.name.starts_with("Py") || symbol.name.starts_with("_Py"))) {
        ++undecided["should come from Python, which is not in the root"];
      } else if (std::ranges::any_of(audit_.installed.binaries,
                                     [&](const wheel::Binary& other) { return defines_symbol(&other); })) {
        ++undecided["are found only if another library is loaded first, with RTLD_GLOBAL"];
      } else {
        undefined.push_back(elf::demangle(symbol.name));
      }
    });
    for (const auto& [reason, count] : undecided) {
      audit_.report.unchecked.push_back({binary.name, fmt::format("{} of its symbols {}", count, reason)});
    }
    if (!undefined.empty()) report_undefined(binary, sorted_unique(undefined));
  }

  void report_undefined(const wheel::Binary& binary, Strings names) {
    const bool atomics =
        std::ranges::any_of(names, [](const auto& name) { return name.starts_with("__atomic_"); });
    const size_t count = names.size();
    names.resize(std::min(count, max_examples));
    audit_.add_finding(
        "symbols", binary.name, names.front(),
        fmt::format("nothing that it loads on the target defines {}{}: \"undefined symbol\"",
                    join(names, ", "),
                    count > names.size() ? fmt::format(" and {} more", count - names.size()) : ""),
        atomics ? "link it with -latomic, after its objects: this CPU has no such atomic instructions"
                : "link it with the library that defines the symbol, in the version that the target has");
  }

  AuditContext& audit_;
  std::vector<const wheel::Binary*> interpreter_;
  std::set<std::pair<const wheel::Binary*, std::string>> reported_;
  std::map<const wheel::Binary*, std::unordered_multimap<std::string_view, std::string_view>> exports_;
};

}  // namespace

Strings list_system_sonames(const wheel::Installation& installed) {
  Strings sonames;
  for_each_scope(installed, nullptr, [&](const wheel::Binary&, const Scope& scope) {
    for (const auto& [dependent, library] : scope.missing) sonames.push_back(library);
  });
  return sorted_unique(sonames);
}

void check_linking(AuditContext& audit, wheel::SystemLibraries& system) {
  LinkCheck links(audit, system);
  for_each_scope(audit.installed, &system,
                 [&](const wheel::Binary& binary, const Scope& scope) { links.check(binary, scope); });
}

}  // namespace t4p::audit
