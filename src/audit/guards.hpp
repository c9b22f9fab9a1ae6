#pragma once

#include <unordered_map>

#include "cpu_checks.hpp"

namespace t4p::audit {

// Decides which code runs only after a check of the CPU's features.
class Guards {
 public:
  // `patterns` are the recipe's wildcards on the names of functions and of their source files.
  Guards(elf::CodeMap& map, const CodeScan& scan, CpuChecks& checks, Strings patterns);

  bool is_guarded(const UnsupportedInstruction& instruction);

 private:
  bool is_guard(const elf::Function& function);
  bool is_always_called(const elf::Function& function, int depth);
  bool is_reached_only_through_guards(const elf::Function& function, bool use_checks);

  elf::CodeMap& map_;
  const CodeScan& scan_;
  CpuChecks& checks_;
  Strings patterns_;
  std::array<std::unordered_map<const elf::Function*, bool>, 2> results_;  // By `use_checks`.
};

}  // namespace t4p::audit
