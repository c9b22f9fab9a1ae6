#include "code_scan.hpp"

#include <algorithm>
#include <set>

#include "control_flow.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::audit {
namespace {

// An executable section, and what is known of each of its bytes.
struct Text {
  explicit Text(const elf::Section* part)
      : start(part->header.sh_addr), bytes(part->bytes), covered(bytes.size()), data(bytes.size()) {}

  uint64_t end() const { return start + bytes.size(); }
  bool is_covered(uint64_t address) const { return covered[address - start]; }
  bool is_data(uint64_t address) const { return data[address - start]; }
  void mark(std::vector<bool>& flags, uint64_t address, uint64_t size) const {
    std::fill_n(flags.begin() + static_cast<ptrdiff_t>(address - start), std::min(size, end() - address),
                true);
  }

  uint64_t start;
  std::string_view bytes;
  std::vector<bool> covered, data;
};

// Mapping symbols say exactly what is code. Without them, control flow is followed from every known entry.
class Scanner {
 public:
  Scanner(elf::CodeMap& map, Decoder& decoder, const std::set<uint64_t>& slots)
      : map_(map),
        decoder_(decoder),
        slots_(slots),
        flow_(map.elf),
        arm_(map.elf.header.e_machine == EM_ARM) {
    for (const elf::Section* section : map.sections) texts_.emplace_back(section);
  }

  CodeScan run() {
    for (const auto& [address, size] : map_.objects) mark_data(address, size);
    sweep_mapped();
    for (const auto& [start, function] : map_.functions) {
      if (function.is_declared) follow_function({start + (function.thumb ? 1 : 0), Certainty::certain});
    }
    entries_.insert(entries_.end(), map_.likely_entries.begin(), map_.likely_entries.end());
    while (!entries_.empty()) {
      const uint64_t entry = entries_.back();
      entries_.pop_back();
      follow_function({entry, Certainty::likely});
    }
    for (Text& text : texts_) sweep_gaps(text);
    std::erase_if(scan_.unsupported_instructions, [&](const auto& instruction) {
      return find_text(instruction.address)->is_data(instruction.address);
    });
    std::sort(scan_.references.begin(), scan_.references.end());
    return std::move(scan_);
  }

 private:
  struct Path {
    uint64_t code_address;
    Certainty certainty;
  };
  struct Step {
    Instruction instruction;
    Flow flow;
  };

  Text* find_text(uint64_t address) {
    const auto found = std::ranges::find_if(
        texts_, [&](const Text& text) { return address - text.start < text.bytes.size(); });
    return found != texts_.end() ? &*found : nullptr;
  }

  void mark_data(uint64_t address, uint64_t size) {
    if (Text* text = find_text(address)) text->mark(text->data, address, size);
  }

  bool is_in_function(uint64_t address) const {
    return address >= function_->start && address < function_end_;
  }

  void select_function(uint64_t address) {
    if (function_ != nullptr && is_in_function(address)) return;
    throw_if_stopped();
    function_ = &map_.get_function_at(address);
    function_end_ = map_.get_end_address(*function_);
  }

  // Decodes one instruction of the current function and records its references.
  Step decode_instruction(const Text& text, uint64_t address, bool thumb) {
    const std::string_view bytes = text.bytes.substr(address - text.start);
    const Instruction instruction = decoder_.decode(bytes, thumb);
    if (instruction.extension == Instruction::unknown) {
      scan_.undecoded_bytes += instruction.size;
      return {instruction, {Flow::stop}};
    }
    Flow flow = flow_.read(address, bytes.substr(0, instruction.size), thumb);
    if (flow.queries_cpu) scan_.cpu_queries.push_back(address);
    if (flow.kind == Flow::table_jump) jump_table_functions_.insert(function_);
    if (flow.address_taken != 0) {
      if (slots_.contains(flow.address_taken))
        scan_.references.push_back(
            {static_cast<uint32_t>(flow.address_taken), static_cast<uint32_t>(address)});
      const auto slot = find_text(flow.address_taken) == nullptr ? map_.got_slots.find(flow.address_taken)
                                                                 : map_.got_slots.end();
      if (slot != map_.got_slots.end()) flow.address_taken = slot->second;
      if (add_reference(address, flow.address_taken) && function_->is_resolver) {
        map_.add_entry_point(map_.split_code_address(flow.address_taken).first).is_ifunc_target = true;
      }
    }
    if (flow.target != 0) add_reference(address, flow.target);
    return {instruction, flow};
  }

  bool add_reference(uint64_t from, uint64_t code_address) {
    const uint64_t to = map_.split_code_address(code_address).first;
    if (find_text(to) == nullptr || (is_in_function(to) && function_->size != 0)) return false;
    scan_.references.push_back({static_cast<uint32_t>(to), static_cast<uint32_t>(from)});
    return true;
  }

  void record_unsupported(const UnsupportedInstruction& instruction) {
    const auto kind = std::tuple(function_, instruction.extension, instruction.certainty);
    if (kind != last_recorded_ && recorded_.insert(kind).second)
      scan_.unsupported_instructions.push_back(instruction);
    last_recorded_ = kind;
  }

  void sweep(Text& text, uint64_t from, uint64_t to, bool thumb, Certainty certainty) {
    for (uint64_t address = from; address < to;) {
      select_function(address);
      const Instruction instruction = decode_instruction(text, address, thumb).instruction;
      if (instruction.is_unsupported()) {
        // Unreached bytes in a function with a jump table are switch cases.
        const bool is_case = certainty == Certainty::uncertain && function_->size != 0 &&
                             jump_table_functions_.contains(function_);
        record_unsupported({address, thumb, instruction.extension, is_case ? Certainty::likely : certainty});
      }
      address += instruction.size;
    }
    text.mark(text.covered, from, to - from);
  }

  void sweep_mapped() {
    for (auto next = map_.mapping.begin(); next != map_.mapping.end();) {
      const auto [start, content] = *next++;
      Text& text = *find_text(start);
      const uint64_t end = next != map_.mapping.end() ? std::min(next->first, text.end()) : text.end();
      if (content == elf::CodeMap::Content::data) {
        mark_data(start, end - start);
      } else {
        sweep(text, start, end, content == elf::CodeMap::Content::thumb, Certainty::certain);
      }
    }
  }

  // Decodes unreached bytes too, except on 32-bit ARM, where they could be ARM or Thumb.
  void sweep_gaps(Text& text) {
    const auto is_unvisited = [&](uint64_t address) {
      return !text.is_covered(address) && !text.is_data(address);
    };
    for (uint64_t start = text.start, end = 0; start < text.end(); start = end + 1) {
      for (end = start; end < text.end() && is_unvisited(end);) ++end;
      if (arm_) scan_.undecoded_bytes += end - start;
      if (!arm_ && end > start) sweep(text, start, end, false, Certainty::uncertain);
    }
  }

  void follow_function(const Path& entry) {
    const uint64_t start = map_.split_code_address(entry.code_address).first;
    const Text* text = find_text(start);
    if (text == nullptr || text->is_covered(start)) return;
    map_.add_entry_point(start);
    function_ = nullptr;
    select_function(start);
    for (paths_ = {entry}; !paths_.empty();) {
      const Path path = paths_.front();
      paths_.pop_front();
      follow_block(*find_text(start), path);
    }
  }

  // Up to the next call or jump. A block that runs into data or off its function was data itself.
  void follow_block(Text& text, const Path& path) {
    auto [address, thumb] = map_.split_code_address(path.code_address);
    const uint64_t start = address;
    block_.clear();
    bool is_terminated = false;
    while (!is_terminated && address < function_end_ && !text.is_data(address)) {
      is_terminated = text.is_covered(address);
      if (is_terminated) break;
      const Step decoded = decode_instruction(text, address, thumb);
      block_.emplace_back(address, decoded);
      address += decoded.instruction.size;
      if (decoded.instruction.extension == Instruction::unknown) break;
      if (decoded.flow.literal != 0) mark_data(decoded.flow.literal, decoded.flow.literal_size);
      is_terminated = decoded.flow.kind != Flow::next && decoded.flow.kind != Flow::branch;
    }
    if (block_.empty()) return;
    text.mark(text.covered, start, address - start);
    const Certainty certainty =
        is_terminated || path.certainty == Certainty::certain ? path.certainty : Certainty::uncertain;
    for (const auto& [at, decoded] : block_) {
      if (decoded.instruction.is_unsupported())
        record_unsupported({at, thumb, decoded.instruction.extension, certainty});
      if (certainty != Certainty::uncertain) queue_successors(decoded.flow, certainty);
    }
    // Last in the queue, so that the function's literals are known by then.
    if (block_.back().second.flow.kind == Flow::call)
      paths_.push_back({address + (thumb ? 1 : 0), Certainty::likely});
  }

  void queue_successors(const Flow& flow, Certainty certainty) {
    const auto queue_entry = [&](uint64_t code_address) {
      const uint64_t address = map_.split_code_address(code_address).first;
      const Text* text = find_text(address);
      if (text != nullptr && !text->is_covered(address)) entries_.push_back(code_address);
    };
    if (flow.target != 0 && flow.kind != Flow::call && is_in_function(flow.target)) {
      paths_.push_front({flow.target, certainty});
    } else if (flow.target != 0) {
      queue_entry(flow.target);
    }
    if (arm_ && flow.address_taken != 0) queue_entry(flow.address_taken);
  }

  elf::CodeMap& map_;
  Decoder& decoder_;
  const std::set<uint64_t>& slots_;
  FlowReader flow_;
  const bool arm_;
  std::vector<Text> texts_;
  const elf::Function* function_ = nullptr;
  uint64_t function_end_ = 0;
  std::vector<uint64_t> entries_;
  std::deque<Path> paths_;
  std::vector<std::pair<uint64_t, Step>> block_;
  std::set<const elf::Function*> jump_table_functions_;
  std::set<std::tuple<const elf::Function*, uint8_t, Certainty>> recorded_;
  std::tuple<const elf::Function*, uint8_t, Certainty> last_recorded_{};
  CodeScan scan_;
};

}  // namespace

std::vector<uint64_t> CodeScan::list_references(const elf::CodeMap& map, uint64_t start, uint64_t end,
                                                bool through_stubs) const {
  // A PLT stub reads its slot within this many bytes of its start, including ARM's Thumb prefix.
  constexpr uint64_t max_stub_offset = 12;
  std::vector<uint64_t> addresses;
  auto next =
      std::lower_bound(references.begin(), references.end(), Reference{static_cast<uint32_t>(start), 0});
  for (; next != references.end() && next->to < end; ++next) {
    const elf::Section* section = map.find_section(next->from);
    if (section == nullptr) continue;
    if (!section->name.starts_with(".plt")) {
      addresses.push_back(next->from);
    } else if (through_stubs) {
      addresses.append_range(list_references(map, next->from - max_stub_offset, next->from + 1, false));
    }
  }
  return addresses;
}

CodeScan scan_code(elf::CodeMap& map, Decoder& decoder, const std::set<uint64_t>& slots) {
  return Scanner(map, decoder, slots).run();
}

}  // namespace t4p::audit
