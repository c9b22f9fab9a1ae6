#pragma once

#include "code_scan.hpp"
#include "control_flow.hpp"
#include "operands.hpp"

namespace t4p::audit {

// The addresses through which a file reads the CPU's features, according to its symbols.
struct CpuQueries {
  explicit CpuQueries(const elf::ElfFile& elf);

  std::set<uint64_t> getauxval;  // Its GOT slots, or the function itself in a static program.
  std::set<uint64_t> variables;
  bool has_library_query = false;  // It uses a library or a /proc file that reports the features.
};

// Finds the branches that depend on the CPU's features, by taint analysis of single functions. Taint passes
// between functions through return values and global variables.
class CpuChecks {
 public:
  CpuChecks(elf::CodeMap& map, const CodeScan& scan, Decoder& decoder, CpuQueries queries, const Cpu& cpu);

  bool reads_features() const { return reads_features_; }
  // Whether a check of the features decides if the instructions of `function` at `addresses` run, or if the
  // function pointers that they create are selected.
  bool are_checked(const elf::Function& function, const std::vector<uint64_t>& addresses);
  // The same for `instruction` and all others in its function that need the same extension.
  bool is_checked(const UnsupportedInstruction& instruction);
  // Whether every path through its function runs the instruction at `address`.
  bool is_unconditional(uint64_t address);

 private:
  struct State {
    std::set<std::string> tainted;  // Operand names, and "flags".
    std::map<std::string, uint64_t> values;
  };
  struct Node {
    Flow flow;
    uint64_t address = 0;
    uint64_t next = 0;  // The code address of the following instruction.
    uint8_t extension = Instruction::supported;
    bool is_check = false;
    std::set<std::string> tainted;
  };
  struct Analysis {
    std::map<uint64_t, Node> nodes;
    std::vector<std::pair<uint64_t, uint64_t>> constant_stores;  // The instruction and the variable.
    std::set<uint64_t> table_jumps;
    bool has_check = false;
    bool returns_features = false;
    bool returns_constant = false;
    bool reads_hwcap = false;
    bool reads_other_auxv = false;
  };

  const Analysis& analyze(const elf::Function& function);
  void trace_block(const elf::Function& function, Analysis& analysis, uint64_t code_address, State state,
                   std::vector<std::pair<uint64_t, State>>& pending);
  void apply_operation(const Operation& operation, Node& node, State& state, Analysis& analysis);
  bool call_returns_features(const Operation& operation, const Node& node, State& state, Analysis& analysis);
  uint64_t resolve_stub(uint64_t address);
  std::optional<uint64_t> get_address(const Operand& memory, const Node& node, const State& state) const;
  std::optional<uint64_t> get_value(const Operand& operand, const Node& node, const State& state) const;
  bool tests_present_features(const Operation& operation, const Node& node, const State& state) const;
  bool can_bypass(const Analysis& analysis, uint64_t entry, const std::set<uint64_t>& goals,
                  bool at_any_branch) const;

  elf::CodeMap& map_;
  Decoder& decoder_;
  CpuQueries queries_;
  const int machine_;
  const std::string result_register_;
  std::set<uint64_t> getauxval_calls_;
  std::map<uint64_t, uint64_t> got_values_;
  uint64_t present_hwcaps_ = 0;
  bool reads_features_;
  int call_depth_ = 0;
  size_t instruction_count_ = 0;
  std::map<const elf::Function*, Analysis> analyses_;
};

}  // namespace t4p::audit
