#include "cpu_checks.hpp"

#include <algorithm>
#include <ranges>

#include "t4p/util/cancellation.hpp"

namespace t4p::audit {
namespace {

// AT_PLATFORM, AT_HWCAP, and AT_HWCAP2 to AT_HWCAP4.
constexpr std::array<uint64_t, 5> feature_keys{15, 16, 26, 29, 30};
// The abstract value of getauxval(AT_HWCAP).
constexpr uint64_t hwcap_value = uint64_t{1} << 63;
// Limits on the time of the analysis. Beyond them, code counts as unguarded.
constexpr int max_call_depth = 3;
constexpr uint64_t max_callee_size = 4096;
constexpr size_t max_instruction_count = 500'000;

// A substitute address for the symbol that the loader stores in `slot`.
constexpr uint64_t get_symbol_alias(uint64_t slot) {
  return uint64_t{1} << 62 | slot << 16;
}

// The compiler's run-time library reads the features for its outline atomics, not for the project's code.
bool is_runtime_support(const elf::Function& function) {
  return std::ranges::any_of(function.names,
                             [](auto name) { return name.contains("init_have_lse_atomics"); });
}

}  // namespace

CpuQueries::CpuQueries(const elf::ElfFile& elf) {
  const AuditRules& rules = get_audit_rules();
  const auto add_symbol = [&](std::string_view name, uint64_t reference, uint64_t address) {
    constexpr uint64_t max_variable_size = 64;
    if (name == "getauxval") getauxval.insert(reference);
    const bool is_variable = contains(rules.query_variables, name);
    for (uint64_t offset = 0; is_variable && offset < max_variable_size; ++offset)
      variables.insert(address + offset);
    has_library_query |= is_variable || contains(rules.query_functions, name);
  };
  elf.for_each_symbol_slot([&](uint64_t slot, auto name) { add_symbol(name, slot, get_symbol_alias(slot)); });
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    elf.for_each_symbol(table, [&](const elf::Symbol& symbol) {
      if (symbol.defined) add_symbol(symbol.name, symbol.value & ~uint64_t{1}, symbol.value);
    });
  }
  const elf::Section* constants = elf.find_section(".rodata");
  for (const Strings& strings : rules.query_strings) {
    has_library_query = has_library_query || std::ranges::all_of(strings, [&](const auto& text) {
                          return constants != nullptr && constants->bytes.contains(text);
                        });
  }
}

CpuChecks::CpuChecks(elf::CodeMap& map, const CodeScan& scan, Decoder& decoder, CpuQueries queries,
                     const Cpu& cpu)
    : map_(map),
      decoder_(decoder),
      queries_(std::move(queries)),
      machine_(map.elf.header.e_machine),
      result_register_(machine_ == EM_X86_64 ? "ax"
                       : machine_ == EM_ARM  ? "r0"
                                             : "x0"),
      reads_features_(queries_.has_library_query || !scan.cpu_queries.empty()) {
  const Strings& names = get_audit_rules().hwcap_names.at(machine_);
  for (const auto& line : split(cpu.cpuinfo, '\n')) {
    for (size_t bit = 0; line.starts_with("Features") && bit < names.size(); ++bit)
      if (contains(split(line, ' '), names[bit])) present_hwcaps_ |= uint64_t{1} << bit;
  }
  if (const elf::Section* got = map.elf.find_section(".got")) {
    map.elf.for_each_pointer([&](uint64_t slot, const elf::Pointer& pointer) {
      if (got->contains_address(slot)) got_values_[slot] = pointer.target;
    });
    map.elf.for_each_symbol_slot([&](uint64_t slot, auto) {
      if (got->contains_address(slot)) got_values_[slot] = get_symbol_alias(slot);
    });
  }
  for (const uint64_t address : queries_.getauxval)
    getauxval_calls_.insert_range(scan.list_references(map, address, address + 1));

  std::vector<uint64_t> sites(std::from_range, getauxval_calls_);
  for (const uint64_t site : sites) {
    const elf::Function& function = map.get_function_at(site);
    const Analysis& analysis = analyze(function);
    reads_features_ |= !is_runtime_support(function) && (analysis.reads_hwcap || !analysis.reads_other_auxv);
  }
  // Find the variables that cache the features: the querying functions or their callers write them.
  sites.append_range(scan.cpu_queries);
  for (int depth = 0; depth < max_call_depth; ++depth) {
    for (const uint64_t site : std::exchange(sites, {})) {
      const elf::Function& function = map.get_function_at(site);
      if (analyze(function).returns_features)
        sites.append_range(scan.list_references(map, function.start, function.start + 1));
    }
  }
  // Some were analyzed before the variables that they read were known.
  analyses_.clear();
}

// They are tested together, because a compiler may copy the code after an `if` into both of its arms.
bool CpuChecks::are_checked(const elf::Function& function, const std::vector<uint64_t>& addresses) {
  const Analysis& analysis = analyze(function);
  if (!analysis.has_check) return false;
  std::set<uint64_t> goals;
  for (const uint64_t address : addresses) {
    const auto node = analysis.nodes.find(address);
    if (node == analysis.nodes.end()) {
      // A switch case is as guarded as the function's jump tables.
      if (analysis.table_jumps.empty()) return false;
      goals.insert_range(analysis.table_jumps);
    } else if (const Flow& flow = node->second.flow;
               !node->second.is_check && (flow.kind != Flow::next || flow.address_taken == 0)) {
      goals.insert(address);
    }
  }
  return can_bypass(analysis, function.start, goals, false);
}

bool CpuChecks::is_checked(const UnsupportedInstruction& instruction) {
  const elf::Function& function = map_.get_function_at(instruction.address);
  std::vector<uint64_t> addresses{instruction.address};
  for (const auto& [address, node] : analyze(function).nodes) {
    if (node.extension == instruction.extension) addresses.push_back(address);
  }
  return are_checked(function, addresses);
}

bool CpuChecks::is_unconditional(uint64_t address) {
  const elf::Function& function = map_.get_function_at(address);
  const Analysis& analysis = analyze(function);
  const auto node = analysis.nodes.find(address);
  return node != analysis.nodes.end() && !node->second.flow.is_predicated && node->second.flow.target != 0 &&
         !can_bypass(analysis, function.start, {address}, true);
}

// Whether the outcomes of the checks (or of all branches) can keep every path from `entry` away from `goals`.
bool CpuChecks::can_bypass(const Analysis& analysis, uint64_t entry, const std::set<uint64_t>& goals,
                           bool at_any_branch) const {
  std::set<uint64_t> reaching = goals;
  const auto reaches = [&](uint64_t code_address) {
    return reaching.contains(map_.split_code_address(code_address).first);
  };
  for (size_t previous_size = 0; std::exchange(previous_size, reaching.size()) != reaching.size();) {
    for (const auto& [start, node] : analysis.nodes | std::views::reverse) {
      const Flow::Kind kind = node.flow.kind;
      const bool by_next =
          (kind == Flow::next || kind == Flow::call || kind == Flow::branch) && reaches(node.next);
      const bool by_target = (kind == Flow::jump || kind == Flow::branch) && reaches(node.flow.target);
      const bool decides = kind == Flow::branch && (at_any_branch || node.is_check);
      if (decides ? by_next && by_target : by_next || by_target) reaching.insert(start);
    }
  }
  return !reaching.contains(entry);
}

const CpuChecks::Analysis& CpuChecks::analyze(const elf::Function& function) {
  const auto [entry, is_new] = analyses_.try_emplace(&function);
  Analysis& analysis = entry->second;
  if (!is_new || instruction_count_ > max_instruction_count) return analysis;
  throw_if_stopped();
  ++call_depth_;
  std::vector<std::pair<uint64_t, State>> pending{{function.start + (function.thumb ? 1 : 0), {}}};
  while (!pending.empty()) {
    auto [code_address, state] = std::move(pending.back());
    pending.pop_back();
    trace_block(function, analysis, code_address, std::move(state), pending);
  }
  --call_depth_;
  // A constant carries the result of the check that selects it.
  analysis.returns_features |= analysis.has_check && analysis.returns_constant;
  for (const auto& [address, variable] : analysis.constant_stores) {
    if (analysis.has_check &&
        (analysis.nodes.at(address).is_check || can_bypass(analysis, function.start, {address}, false)))
      queries_.variables.insert(variable);
  }
  return analysis;
}

void CpuChecks::trace_block(const elf::Function& function, Analysis& analysis, uint64_t code_address,
                            State state, std::vector<std::pair<uint64_t, State>>& pending) {
  const uint64_t end = map_.get_end_address(function);
  const auto is_in_function = [&](uint64_t address) { return address >= function.start && address < end; };
  FlowReader reader(map_.elf);
  for (; is_in_function(code_address); ++instruction_count_) {
    const auto [address, thumb] = map_.split_code_address(code_address);
    const std::string_view bytes = map_.elf.get_bytes_at(address);
    const Instruction instruction = decoder_.decode(bytes, thumb);
    if (instruction.extension == Instruction::unknown) return;
    const auto [entry, is_new] = analysis.nodes.try_emplace(address);
    Node& node = entry->second;
    if (!is_new && std::ranges::includes(node.tainted, state.tainted)) return;
    node.tainted.insert_range(state.tainted);
    node.flow = reader.read(address, bytes.substr(0, instruction.size), thumb);
    node.address = address;
    node.extension = instruction.extension;
    node.next = code_address += instruction.size;
    const Flow& flow = node.flow;
    const Operation operation = parse_operation(machine_, decoder_.disassemble(bytes, thumb));
    if (flow.kind == Flow::next) {
      apply_operation(operation, node, state, analysis);
      continue;
    }
    if (flow.kind == Flow::table_jump) analysis.table_jumps.insert(address);
    const bool tests_register = operation.mnemonic.starts_with("cb") || operation.mnemonic.starts_with("tb");
    if (flow.kind == Flow::branch || flow.is_predicated) {
      node.is_check |= state.tainted.contains(tests_register ? operation.sources.front().name : "flags") &&
                       !tests_present_features(operation, node, state);
      analysis.has_check |= node.is_check;
    }
    if (flow.kind == Flow::call) {
      const bool returns_features = call_returns_features(operation, node, state, analysis);
      state.tainted.erase("flags");
      state.tainted.erase(result_register_);
      if (returns_features) state.tainted.insert(result_register_);
    } else if (is_in_function(flow.target)) {
      pending.emplace_back(flow.target, state);
    } else if (flow.target != 0 || flow.address_taken != 0) {
      State callee_state = state;
      analysis.returns_features |= call_returns_features(operation, node, callee_state, analysis);
    } else {
      analysis.returns_features |= state.tainted.contains(result_register_);
      analysis.returns_constant |= state.values.contains(result_register_);
    }
    if (flow.kind != Flow::call && flow.kind != Flow::branch) return;
  }
}

bool CpuChecks::call_returns_features(const Operation& operation, const Node& node, State& state,
                                      Analysis& analysis) {
  const auto key = get_value({.name = machine_ == EM_X86_64 ? "di" : result_register_}, node, state);
  const auto pointer =
      operation.sources.empty() ? std::nullopt : get_value(operation.sources.front(), node, state);
  state.values.erase(result_register_);
  state.values.erase("di");
  const auto is_called = [&](uint64_t slot) { return pointer == get_symbol_alias(slot); };
  if (getauxval_calls_.contains(node.address) || std::ranges::any_of(queries_.getauxval, is_called)) {
    const bool reads_hwcap = !key || std::ranges::contains(feature_keys, *key);
    (reads_hwcap ? analysis.reads_hwcap : analysis.reads_other_auxv) = true;
    if (key == AT_HWCAP) state.values[result_register_] = hwcap_value;
    return reads_hwcap;
  }
  uint64_t target = map_.split_code_address(node.flow.target).first;
  const elf::Section* section = map_.find_section(target);
  if (section == nullptr || call_depth_ > max_call_depth) return false;
  if (section->name.starts_with(".plt")) target = resolve_stub(target);
  if (map_.find_section(target) == nullptr) return false;
  const elf::Function& callee = map_.get_function_at(target);
  return (analyses_.contains(&callee) || map_.get_end_address(callee) - callee.start <= max_callee_size) &&
         analyze(callee).returns_features;
}

// The function of this file that the PLT stub at `address` jumps to, or 0.
uint64_t CpuChecks::resolve_stub(uint64_t address) {
  constexpr int max_stub_instructions = 3;
  FlowReader reader(map_.elf);
  for (int count = 0; count < max_stub_instructions; ++count) {
    const std::string_view bytes = map_.elf.get_bytes_at(address);
    const size_t size = decoder_.decode(bytes, false).size;
    const uint64_t slot = reader.read(address, bytes.substr(0, size), false).address_taken;
    if (slot != 0)
      return map_.got_slots.contains(slot) ? map_.split_code_address(map_.got_slots[slot]).first : 0;
    address += size;
  }
  return 0;
}

void CpuChecks::apply_operation(const Operation& operation, Node& node, State& state, Analysis& analysis) {
  const Flow& flow = node.flow;
  const auto is_tainted = [&](const Operand& operand) {
    const auto variable = operand.is_memory ? get_address(operand, node, state) : std::nullopt;
    return variable ? queries_.variables.contains(*variable) : state.tainted.contains(operand.name);
  };
  const auto set_taint = [&](const std::string& name, bool tainted) {
    if (tainted) state.tainted.insert(name);
    if (!tainted && !flow.is_predicated) state.tainted.erase(name);
  };
  const bool is_selected = (operation.reads_flags || flow.is_predicated) && state.tainted.contains("flags");
  node.is_check |= is_selected && flow.is_predicated;
  analysis.has_check |= is_selected;
  const bool tainted =
      is_selected || flow.queries_cpu ||
      (std::ranges::any_of(operation.sources, is_tainted) && !tests_present_features(operation, node, state));
  if (operation.writes_flags) set_taint("flags", tainted);
  if (operation.mnemonic == "cpuid") state.tainted.insert({"ax", "bx", "cx", "dx"});
  if (!operation.destination) return;

  std::vector<std::optional<uint64_t>> inputs;
  inputs.reserve(operation.sources.size());
  for (const auto& source : operation.sources) inputs.push_back(get_value(source, node, state));
  inputs.resize(2);
  std::optional<uint64_t> value;
  if (flow.literal != 0 && operation.is_copy) {
    value = elf::read_value<int32_t>(map_.elf.get_bytes_at(flow.literal));
  } else if (operation.is_copy) {
    value = inputs[0];
  } else if (operation.mnemonic == "adrp") {
    value = (node.address & ~uint64_t{0xfff}) + inputs[0].value_or(0);
  } else if (operation.mnemonic.starts_with("add") && inputs[0] && inputs[1]) {
    value = *inputs[0] + *inputs[1];
  } else if (flow.address_taken != 0) {
    value = flow.address_taken;
  }
  const Operand& destination = *operation.destination;
  if (const auto variable = destination.is_memory ? get_address(destination, node, state) : std::nullopt) {
    if (tainted) queries_.variables.insert(*variable);
    if (value) analysis.constant_stores.emplace_back(node.address, *variable);
    return;
  }
  set_taint(destination.name, tainted);
  state.values.erase(destination.name);
  if (value) state.values[destination.name] = *value;
}

// With an unknown index, this is the address of the array.
std::optional<uint64_t> CpuChecks::get_address(const Operand& memory, const Node& node,
                                               const State& state) const {
  std::optional<uint64_t> sum;
  for (const auto& name : memory.address_registers) {
    if (const auto value = get_value({.name = name}, node, state)) sum = sum.value_or(memory.number) + *value;
  }
  // A small sum is an index, with an unknown base.
  return sum > map_.sections.front()->header.sh_addr ? sum : std::nullopt;
}

std::optional<uint64_t> CpuChecks::get_value(const Operand& operand, const Node& node,
                                             const State& state) const {
  if (operand.name.empty()) return operand.number;
  if (operand.name == "ip" && machine_ == EM_X86_64) return node.next;
  if (operand.name == "pc") return node.next % 2 == 0 ? node.next + 4 : node.next + 1;
  if (const auto address = operand.is_memory ? get_address(operand, node, state) : std::nullopt) {
    const auto slot = got_values_.find(*address);
    return slot != got_values_.end() ? std::optional(slot->second) : std::nullopt;
  }
  const auto value = state.values.find(operand.name);
  return value != state.values.end() ? std::optional(value->second) : std::nullopt;
}

// A test of AT_HWCAP bits that the target's CPU has does not keep that CPU away from anything.
bool CpuChecks::tests_present_features(const Operation& operation, const Node& node,
                                       const State& state) const {
  const auto& sources = operation.sources;
  if (sources.size() < 2 || !sources[1].name.empty() || get_value(sources[0], node, state) != hwcap_value)
    return false;
  uint64_t mask = sources[1].number;
  if (matches_any({"tbz", "tbnz", "ubfx"}, operation.mnemonic)) {
    mask = uint64_t{1} << (mask & 63);
  } else if (operation.mnemonic == "lsls") {
    mask = uint64_t{1} << 31 >> (mask & 31);  // Thumb code shifts the bit into the sign flag.
  } else if (!matches_any({"tst", "and", "ands"}, operation.mnemonic)) {
    return false;
  }
  return (mask & ~present_hwcaps_) == 0;
}

}  // namespace t4p::audit
