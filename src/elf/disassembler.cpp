#include "t4p/elf/disassembler.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <llvm-c/Disassembler.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "t4p/util/error.hpp"

namespace t4p::elf {
namespace {

using namespace std::string_view_literals;

template <class Function>
Function* load_llvm_function(const std::string& name) {
  static void* const library = dlopen(T4P_LLVM_LIBRARY, RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (function == nullptr) {
    throw Error(ExitCode::missing_host_requirement,
                fmt::format("cannot load {} from {}", name, T4P_LLVM_LIBRARY),
                "install the LLVM that t4p was built with: apt install llvm");
  }
  return reinterpret_cast<Function*>(function);
}

// Before ARMv8, LLVM reads VFP and NEON instructions that the CPU lacks as transfers to some coprocessor.
// Only 14 and 15 really exist.
bool is_for_absent_coprocessor(const std::string& text) {
  const auto starts = [&](std::string_view mnemonic) { return text.starts_with(mnemonic); };
  return std::ranges::any_of(std::array{"cdp", "ldc", "stc", "mcr", "mrc", "mrrc"}, starts) &&
         !contains(text, " p14,") && !contains(text, " p15,");
}

}  // namespace

Disassembler::Disassembler(int machine, bool thumb, const std::string& model, const Strings& features)
    : machine_(machine), thumb_(thumb) {
  const std::map<int, std::pair<std::string, std::string>> targets{{EM_ARM, {"ARM", thumb ? "thumb" : "arm"}},
                                                                   {EM_AARCH64, {"AArch64", "aarch64"}},
                                                                   {EM_X86_64, {"X86", "x86_64"}}};
  const auto& [target, architecture] = targets.at(machine);
  static std::mutex registry;
  const std::scoped_lock lock(registry);
  for (const char* part : {"TargetInfo", "TargetMC", "Disassembler"}) {
    load_llvm_function<void()>("LLVMInitialize" + target + part)();
  }
  void* context = load_llvm_function<decltype(LLVMCreateDisasmCPUFeatures)>("LLVMCreateDisasmCPUFeatures")(
      (architecture + "-unknown-linux").c_str(), model.c_str(), join(features, ",").c_str(), nullptr, 0,
      nullptr, nullptr);
  if (context == nullptr)
    throw Error(ExitCode::missing_host_requirement, "LLVM has no disassembler for " + architecture);
  context_.reset(context, load_llvm_function<decltype(LLVMDisasmDispose)>("LLVMDisasmDispose"));
  has_thumb2_ = thumb && decode_with_llvm(wide_thumb_nop).has_value();
}

std::optional<Disassembler::Result> Disassembler::decode_with_llvm(std::string_view bytes) const {
  static const auto disassemble =
      load_llvm_function<decltype(LLVMDisasmInstruction)>("LLVMDisasmInstruction");
  std::array<char, 256> buffer;
  const size_t size = disassemble(context_.get(), reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())),
                                  bytes.size(), 0, buffer.data(), buffer.size());
  if (size == 0) return std::nullopt;
  std::string text = trim(buffer.data());
  std::ranges::replace(text, '\t', ' ');
  return Result{size, std::move(text)};
}

std::optional<Disassembler::Result> Disassembler::decode(std::string_view bytes) const {
  auto result = decode_with_llvm(bytes);
  if (thumb_ && bytes.size() >= 2 && bytes[1] == '\xbf') {
    // After an IT, LLVM would take the next four instructions as its block, whatever their addresses.
    constexpr auto nop = "\xc0\x46"sv;
    for (int slot = 0; slot < 4; ++slot) decode_with_llvm(nop);
  }
  if (!result || machine_ != EM_ARM) return result;
  // LLVM accepts VFP instructions in Thumb state, although bl and blx are Thumb-1's only 32-bit instructions.
  const bool requires_thumb2 = thumb_ && !has_thumb2_ && result->size == 4 && !result->text.starts_with("bl");
  return requires_thumb2 || is_for_absent_coprocessor(result->text) ? std::nullopt : result;
}

}  // namespace t4p::elf
