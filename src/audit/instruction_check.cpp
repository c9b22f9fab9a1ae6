#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checks.hpp"
#include "guards.hpp"

namespace t4p::audit {
namespace {

class FileCheck {
 public:
  FileCheck(AuditContext& audit, const wheel::Binary& binary, Decoder& decoder)
      : audit_(audit),
        name_(binary.name),
        decoder_(decoder),
        map_(binary.elf),
        attributes_(elf::read_arm_attributes(binary.elf)) {}

  void run() {
    // The tables, the code and then the names of a large file are each large: keep one in memory at a time.
    map_.elf.release_pages();
    const CpuQueries queries(map_.elf);
    map_.elf.release_pages();
    CodeScan scan = scan_code(map_, decoder_, queries.getauxval);
    map_.elf.release_pages();
    if (scan.undecoded_bytes != 0) {
      unchecked_["not reached by control flow, or unknown to the decoder"] = scan.undecoded_bytes;
    }
    if (!scan.unsupported_instructions.empty()) classify_instructions(scan, queries);
    for (const auto& [extension, examples] : examples_) add_finding(decoder_.extensions[extension], examples);
    for (const auto& [reason, bytes] : unchecked_) audit_.report.unchecked.push_back({name_, reason, bytes});
  }

 private:
  void classify_instructions(CodeScan& scan, const CpuQueries& queries) {
    CpuChecks checks(map_, scan, decoder_, queries, audit_.request.target.cpu);
    Guards guards(map_, scan, checks, audit_.request.guarded_symbols);
    std::set<const elf::Function*> unchecked_functions;
    std::set<std::pair<const elf::Function*, uint8_t>> reported;
    // Named functions make the better examples.
    std::stable_partition(
        scan.unsupported_instructions.begin(), scan.unsupported_instructions.end(),
        [&](const auto& instruction) { return !map_.get_function_at(instruction.address).names.empty(); });
    for (const UnsupportedInstruction& instruction : scan.unsupported_instructions) {
      const auto known = examples_.find(instruction.extension);
      if ((known != examples_.end() && known->second.size() > max_examples) || guards.is_guarded(instruction))
        continue;
      const elf::Function& function = map_.get_function_at(instruction.address);
      const std::string reason = get_unchecked_reason(instruction, function, checks.reads_features());
      if (reason.empty()) {
        if (reported.emplace(&function, instruction.extension).second)
          examples_[instruction.extension].push_back(instruction);
      } else if (unchecked_functions.insert(&function).second) {
        unchecked_[reason] += map_.get_end_address(function) - function.start;
      }
    }
  }

  // Why an unguarded instruction that the CPU lacks may still be harmless. Empty if it cannot.
  std::string get_unchecked_reason(const UnsupportedInstruction& instruction, const elf::Function& function,
                                   bool reads_features) {
    // An exported template is guarded through its callers, whose names a stripped file lacks.
    const bool nameless = function.names.empty() ||
                          (function.has_vague_linkage && map_.elf.find_section(SHT_SYMTAB) == nullptr);
    const bool may_be_data =
        instruction.certainty == Certainty::likely && !is_allowed_by_attributes(instruction);
    if (instruction.certainty == Certainty::uncertain || may_be_data) {
      return "functions with bytes that are either data or instructions that the CPU lacks";
    }
    if (nameless && reads_features && !function.is_initializer) {
      audit_.has_unverified_guards = true;
      return "nameless functions with instructions that the CPU lacks, in a stripped file that reads the "
             "CPU's features";
    }
    return {};
  }

  bool is_allowed_by_attributes(const UnsupportedInstruction& instruction) const {
    const Extension& extension = decoder_.extensions[instruction.extension];
    const auto value = attributes_.find(extension.attribute_tag);
    return attributes_.empty() ||
           (value != attributes_.end() && value->second >= extension.min_attribute_value);
  }

  void add_finding(const Extension& extension, const std::vector<UnsupportedInstruction>& examples) {
    const UnsupportedInstruction& first = examples.front();
    const std::string& cpu = audit_.request.target.cpu.name;
    std::string cause = fmt::format(
        "`{}` needs {}, which {} lacks: it would stop with \"Illegal instruction\"",
        decoder_.disassemble(map_.elf.get_bytes_at(first.address), first.thumb), extension.name, cpu);
    Strings others;
    for (size_t index = 1; index < examples.size(); ++index) {
      others.push_back(index < max_examples ? map_.describe_address(examples[index].address) : "and more");
    }
    if (!others.empty()) cause += ". Also at " + join(others, ", ");
    audit_.add_finding(
        "instructions", name_, map_.describe_address(first.address), cause,
        fmt::format("compile it for {} and link it with that system's own startup files and static "
                    "libraries; if it runs only after a check of the CPU, list it in the recipe's "
                    "guarded_symbols",
                    cpu));
  }

  AuditContext& audit_;
  const std::string& name_;
  Decoder& decoder_;
  elf::CodeMap map_;
  std::map<unsigned, uint64_t> attributes_;
  std::map<uint8_t, std::vector<UnsupportedInstruction>> examples_;
  std::map<std::string, uint64_t> unchecked_;
};

}  // namespace

void check_instructions(AuditContext& audit) {
  if (audit.installed.wheel_binaries.empty()) return;
  const Target& target = audit.request.target;
  Decoder decoder(elf::get_elf_machine(target.arch), target.cpu);
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    if (contains(audit.request.trusted_files, binary->name)) continue;
    if (binary->elf.sections.empty()) {
      audit.add_finding("instructions", binary->name, "",
                        "it has no section headers, so its code and dependencies cannot be checked",
                        "do not process it with sstrip or an executable packer");
    } else if (target.cpu.llvm_model.empty()) {
      audit.report.unchecked.push_back({binary->name,
                                        "the profile names no CPU model to check its instructions against",
                                        binary->elf.image.size()});
    } else {
      FileCheck(audit, *binary, decoder).run();
    }
    binary->elf.release_pages();
  }
}

std::string describe_instruction(const fs::path& elf, uint64_t file_offset, bool thumb) {
  const elf::ElfFile file(elf);
  const auto contains_offset = [&](const GElf_Phdr& part) {
    return part.p_type == PT_LOAD && file_offset - part.p_offset < part.p_filesz;
  };
  const auto segment = std::ranges::find_if(file.segments, contains_offset);
  if (segment == file.segments.end() || !get_audit_rules().extensions.contains(file.header.e_machine)) {
    return fmt::format("offset {:#x}", file_offset);
  }
  const uint64_t address = segment->p_vaddr + file_offset - segment->p_offset;
  const bool in_thumb = thumb && file.header.e_machine == EM_ARM;
  return fmt::format("{}: {}", elf::CodeMap(file).describe_address(address),
                     Decoder(file.header.e_machine, {}).disassemble(file.get_bytes_at(address), in_thumb));
}

}  // namespace t4p::audit
