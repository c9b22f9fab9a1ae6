#pragma once

#include <memory>
#include <optional>

#include "t4p/util/strings.hpp"

namespace t4p::elf {

// LLVM's disassembler for one instruction set and CPU.
class Disassembler {
 public:
  Disassembler(int machine, bool thumb, const std::string& model, const Strings& features);

  struct Result {
    size_t size;
    std::string text;
  };
  // Nothing if the bytes do not start with an instruction of this CPU.
  std::optional<Result> decode(std::string_view bytes) const;

 private:
  std::optional<Result> decode_with_llvm(std::string_view bytes) const;

  int machine_;
  bool thumb_;
  bool has_thumb2_ = false;
  std::shared_ptr<void> context_;
};

constexpr std::string_view wide_thumb_nop("\xaf\xf3\x00\x80", 4);

// Whether the first half of a Thumb instruction says that a second follows.
constexpr bool is_wide_thumb(unsigned half) {
  return (half & 0xffff) >= 0xe800;
}

}  // namespace t4p::elf
