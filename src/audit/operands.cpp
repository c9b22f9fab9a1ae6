#include "operands.hpp"

#include <algorithm>

namespace t4p::audit {
namespace {

// "w3" becomes "x3", "%r9d" becomes "r9", and "%eax" and "%al" become "ax".
std::string normalize_register(std::string name) {
  if (name.starts_with('w')) name[0] = 'x';
  if (!name.starts_with('%') || name.size() < 3) return name;
  if (std::isdigit(name[2]) != 0) return name.substr(1, name.find_first_not_of("0123456789", 2) - 1);
  name = name.substr(name[1] == 'e' || name[1] == 'r' ? 2 : 1, 2);
  if (name.ends_with('l') || name.ends_with('h')) name.back() = 'x';
  return name;
}

int64_t parse_number(const std::string& text) {
  return static_cast<int64_t>(
      std::strtoull(text.c_str() + (text[0] == '#' || text[0] == '$' ? 1 : 0), nullptr, 0));
}

Operand parse_operand(std::string text) {
  if (text.starts_with('*')) text.erase(0, 1);
  if (text.starts_with('#') || text.starts_with('$')) return {.number = parse_number(text)};
  const size_t open = text.find_first_of("[(");
  if (open == std::string::npos) return {.name = normalize_register(text)};
  Operand operand{.name = text, .is_memory = true, .number = parse_number(text)};
  for (const auto& part : split(text.substr(open + 1, text.find_first_of("])") - open - 1), ',')) {
    const std::string item = trim(part);
    if (item.starts_with('#')) operand.number = parse_number(item);
    if (!item.contains('#')) operand.address_registers.push_back(normalize_register(item));
  }
  return operand;
}

std::vector<Operand> parse_operands(std::string_view text) {
  std::vector<Operand> operands;
  int depth = 0;
  for (size_t start = 0, index = 0; !text.empty() && index <= text.size(); ++index) {
    const char c = index < text.size() ? text[index] : ',';
    depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
    if (c != ',' || depth != 0) continue;
    operands.push_back(parse_operand(trim(text.substr(start, index - start))));
    start = index + 1;
  }
  return operands;
}

}  // namespace

Operation parse_operation(int machine, const std::string& text) {
  const size_t space = std::min(text.find(' '), text.size());
  Operation operation{.mnemonic = text.substr(0, std::min(space, text.find(".w"))),
                      .sources = parse_operands(std::string_view(text).substr(space))};
  const auto starts_with_any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return operation.mnemonic.starts_with(prefix); });
  };
  auto& sources = operation.sources;
  const bool is_x86 = machine == EM_X86_64;
  const bool is_comparison =
      starts_with_any({"cmp", "cmn", "ccm", "tst", "teq", "test"}) || (is_x86 && starts_with_any({"bt"}));
  const bool is_store = !is_x86 && starts_with_any({"st"});
  operation.is_copy = is_store || (starts_with_any({"mov", "ld"}) && !starts_with_any({"movk", "movt"}));
  operation.reads_flags =
      is_x86 ? starts_with_any({"cmov", "set", "sbb", "adc"}) : starts_with_any({"cs", "cinc", "ccm"});
  operation.writes_flags =
      is_comparison || (is_x86 ? starts_with_any({"and", "or", "xor", "add", "sub", "sh", "sa"})
                               : operation.mnemonic.ends_with('s'));
  if (is_comparison || sources.empty() ||
      starts_with_any({"cb", "tb", "j", "call", "push", "blr", "blx", "br", "bx"}))
    return operation;
  const auto destination = is_x86     ? sources.end() - 1
                           : is_store ? std::ranges::find_if(sources, &Operand::is_memory)
                                      : sources.begin();
  if (destination == sources.end()) return operation;
  operation.destination = *destination;
  const bool reads_destination =
      is_x86 ? !starts_with_any({"mov", "lea", "set"})
             : sources.size() == 2 &&
                   starts_with_any({"and", "orr", "eor", "bic", "add", "sub", "movk", "movt"});
  if (!reads_destination) sources.erase(destination);
  // x86's idiom for zero.
  if (starts_with_any({"xor"}) && sources.size() == 2 && sources[0].name == sources[1].name) {
    sources = {Operand{}};
    operation.is_copy = true;
  }
  return operation;
}

}  // namespace t4p::audit
