#include "guards.hpp"

#include <algorithm>
#include <set>

#include "t4p/util/cancellation.hpp"

namespace t4p::audit {
namespace {

bool matches_name(const elf::Function& function, const Strings& patterns) {
  const auto matches = [&](std::string_view name) {
    return !name.empty() && matches_any(patterns, std::string(name));
  };
  // An initializer runs on every CPU, whatever its source file.
  return (!function.is_initializer && matches(function.source)) ||
         std::ranges::any_of(function.names, [&](std::string_view name) {
           return matches(name) || (name.starts_with("_Z") && matches(elf::demangle(name)));
         });
}

// In libgcc and compiler-rt alike it follows `ldrb w16, [...]; cbz w16, ...`, which shows without symbols.
bool is_outline_atomic(const elf::ElfFile& elf, uint64_t address) {
  const std::string_view before = elf.get_bytes_at(address - 8);
  return elf.header.e_machine == EM_AARCH64 &&
         (elf::read_value<uint32_t>(before) & 0xffc0001f) == 0x39400010 &&
         (elf::read_value<uint32_t>(before, 4) & 0xff00001f) == 0x34000010;
}

}  // namespace

Guards::Guards(elf::CodeMap& map, const CodeScan& scan, CpuChecks& checks, Strings patterns)
    : map_(map), scan_(scan), checks_(checks), patterns_(std::move(patterns)) {
  append(patterns_, get_audit_rules().always_guarded);
}

bool Guards::is_guarded(const UnsupportedInstruction& instruction) {
  const elf::Function& function = map_.get_function_at(instruction.address);
  // The analysis of checks comes last, because it is slow.
  return is_outline_atomic(map_.elf, instruction.address) ||
         is_reached_only_through_guards(function, false) ||
         (checks_.reads_features() &&
          (checks_.is_checked(instruction) || is_reached_only_through_guards(function, true)));
}

bool Guards::is_guard(const elf::Function& function) {
  return function.is_ifunc_target || matches_name(function, patterns_) ||
         (checks_.reads_features() && matches_name(function, get_audit_rules().dispatched) &&
          !is_always_called(function, 0));
}

// Whether Python or the loader reaches it with no branch on the way, which disproves a name like `sum_sve`.
bool Guards::is_always_called(const elf::Function& function, int depth) {
  constexpr int max_depth = 2;
  return std::ranges::any_of(
      scan_.list_references(map_, function.start, function.start + 1), [&](uint64_t call) {
        const elf::Function& caller = map_.get_function_at(call);
        const bool is_entry = caller.is_initializer || caller.is_python_method;
        return (is_entry || (depth < max_depth && is_always_called(caller, depth + 1))) &&
               !matches_name(caller, patterns_) && !matches_name(caller, get_audit_rules().dispatched) &&
               checks_.is_unconditional(call);
      });
}

// Searches backward through the callers for one that is not a guard and can be called from elsewhere.
bool Guards::is_reached_only_through_guards(const elf::Function& function, bool use_checks) {
  auto& results = results_[use_checks ? 1 : 0];
  std::set<const elf::Function*> visited{&function};
  bool found_guard = false;
  for (std::vector<const elf::Function*> pending{&function}; !pending.empty();) {
    throw_if_stopped();
    const elf::Function& next = *pending.back();
    pending.pop_back();
    const auto known = results.find(&next);
    if (known != results.end() ? known->second : is_guard(next)) {
      found_guard = results[&next] = true;
      continue;
    }
    std::map<const elf::Function*, std::vector<uint64_t>> callers;
    for (const uint64_t address : scan_.list_references(map_, next.start, map_.get_end_address(next)))
      callers[&map_.get_function_at(address)].push_back(address);
    const bool has_checked_caller = use_checks && std::erase_if(callers, [&](const auto& caller) {
                                                    return checks_.are_checked(*caller.first, caller.second);
                                                  }) > 0;
    // C exports functions by default, so an exported kernel with a checked caller is judged by its callers.
    const bool is_entry = next.is_python_method || next.is_initializer ||
                          (!has_checked_caller && (next.is_exposed || callers.empty()));
    if (known != results.end() || is_entry) return results[&function] = results[&next] = false;
    found_guard |= has_checked_caller;
    for (const auto& [caller, addresses] : callers) {
      if (visited.insert(caller).second) pending.push_back(caller);
    }
  }
  for (const elf::Function* member : visited) results.emplace(member, found_guard);
  return found_guard;
}

}  // namespace t4p::audit
