#include <fmt/core.h>

#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

const Strings unstripped{};
const Strings stripped{"-s"};

std::string render_library_report(const WheelBuilder& builder, const std::string& library) {
  return audit::render_report(
      audit::audit_wheel(builder.make_audit_request(builder.make_wheel({{"demo/a.so", library}}))));
}

struct Case {
  Target unsupported, supported;
  std::string directives, instruction, extension;
};

}  // namespace

TEST_CASE("an instruction is a finding on a CPU that lacks it, and on no other") {
  const std::string v7 = ".cpu cortex-a7; .fpu neon-vfpv4";
  const std::string v8 = ".cpu cortex-a76+sve+crypto";
  Target a76 = cortex_a72();
  a76.cpu = {.name = "cortex-a76", .llvm_model = "cortex-a76"};
  Target a76_32bit = cortex_a7();
  a76_32bit.cpu = a76.cpu;
  const std::vector<Case> cases{
      {arm1176(), cortex_a7(), v7 + "; .arm", "movw r0, #1", "Thumb-2"},
      {arm1176(), cortex_a7(), v7 + "; .arm", "dmb ish", "ARMv7"},
      {arm1176(), cortex_a7(), v7 + "; .thumb", "add.w r0, r1, r2", "Thumb-2"},
      {arm1176(), cortex_a7(), v7 + "; .thumb", "strd r12, lr, [sp, #-16]!", "Thumb-2"},
      {arm1176(), cortex_a7(), v7 + "; .thumb", "vadd.f32 s0, s0, s1", "Thumb-2"},
      {arm1176(), cortex_a7(), v7 + "; .arm", "vmov.f64 d0, #1.000000e+00", "VFPv3"},
      {arm1176(), cortex_a7(), v7 + "; .arm", "vldr d16, [r0]", "VFPv3 with 32 registers"},
      {arm1176(), cortex_a7(), v7 + "; .arm", "vadd.f32 q0, q1, q2", "NEON"},
      {arm1176(), cortex_a7(), v7 + "; .arm", "sdiv r0, r1, r2", "integer division"},
      {cortex_a7(), a76_32bit, ".arch armv8-a; .fpu fp-armv8", "vmaxnm.f32 s0, s1, s2", "ARMv8"},
      {cortex_a72(), a64fx(), v8, "ldadd w0, w1, [x2]", "LSE atomics"},
      {cortex_a72(), a64fx(), v8, "ptrue p0.b", "SVE"},
      {cortex_a72(), a76, v8, "aese v0.16b, v1.16b", "cryptography"},
      {a64fx(), a76, v8, "sdot v0.4s, v1.16b, v2.16b", "dot product"},
      {x86_64(), x86_64("x86-64-v2"), "", "pmulld %xmm1, %xmm0", "SSE4"},
      {x86_64(), x86_64("x86-64-v3"), "", "vpaddd %ymm2, %ymm1, %ymm0", "AVX2"},
      {x86_64("x86-64-v2"), x86_64("x86-64-v3"), "", "shlxl %eax, %ecx, %edx", "BMI"},
      {x86_64("x86-64-v3"), x86_64("x86-64-v4"), "", "vaddps %xmm17, %xmm1, %xmm0", "AVX-512"},
  };
  const Strings flags = GENERATE(unstripped, stripped);
  for (const auto& test : cases) {
    const WheelBuilder unsupported(test.unsupported), supported(test.supported);
    const std::string return_instruction = test.unsupported.arch.bits == 32 ? "bx lr" : "ret";
    const std::string library = unsupported.assemble(
        fmt::format("{}\nexported f; {}\n{}; done f", test.directives, test.instruction, return_instruction),
        flags);
    CHECK_THAT(unsupported.get_library_findings(library),
               says("demo/a.so: f+0x0 [instructions]") && says("Illegal instruction") &&
                   says(fmt::format("`{}` needs {}", test.instruction, test.extension)));
    CHECK_THAT(render_library_report(supported, library), is_clean());
  }
}

TEST_CASE("ARMv6 code passes on an ARM1176 until ARMv7 startup code is linked in") {
  const WheelBuilder builder(arm1176());
  const std::string source =
      "double f(double* p, int n) { double s = 0.1; while (n--) s += p[n] * 1e-7; return s; }";
  builder.compile("crt.o",
                  "volatile int x; __attribute__((constructor)) static void start(void) { x = 0x12345; }",
                  {"-c", "-march=armv7-a", "-mthumb"});
  const Strings flags = GENERATE(unstripped, stripped);
  Strings with_startup = flags;
  with_startup.push_back(builder.work_directory / "crt.o");
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", source, flags)), is_clean());
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", source, with_startup)),
             says("needs Thumb-2") && says("startup files"));
}

TEST_CASE("data among the code is not a finding") {
  const Strings flags = GENERATE(unstripped, stripped);
  SECTION("a literal pool after a call that never returns, in a file whose attributes allow NEON") {
    const WheelBuilder builder(arm1176());
    CHECK_THAT(render_library_report(builder, builder.assemble(R"(.fpu neon
        exported f; ldr r0, 1f; bl 2f; 1: .word 0xf2020d44; 2: b 2b; done f)",
                                                               flags)),
               is_clean());
  }
  SECTION("a table with no known reference") {
    const WheelBuilder builder(arm1176());
    CHECK_THAT(builder.get_library_findings(
                   builder.assemble("exported f; bl 2f; .word 0xf2020d44; 2: b 2b; done f", flags)),
               is_clean());
  }
  SECTION("words after a return") {
    const WheelBuilder aarch64, x86(x86_64());
    CHECK_THAT(
        aarch64.get_library_findings(aarch64.assemble("exported f; ret; .word 0xb8200041; done f", flags)),
        is_clean());
    CHECK_THAT(
        render_library_report(x86,
                              x86.assemble("exported f; ret; .byte 0xc5, 0xf5, 0xfe, 0xc2; done f", flags)),
        says("unchecked: demo/a.so, 5 bytes: functions with bytes that are either data") && !says("cause"));
  }
}

TEST_CASE("in a stripped file, code is followed through branches, calls, IT blocks and switches") {
  Target without_neon = cortex_a7();
  without_neon.cpu.llvm_features = {"-neon"};
  const WheelBuilder arm(without_neon), x86(x86_64());
  CHECK_THAT(arm.get_library_findings(arm.assemble(R"(.fpu neon; .thumb
      exported f; cmp r0, r1; it eq; bxeq lr; cbz r0, 1f; bx lr; 1: beq.w 2f; bx lr; 2: blx g; bx lr; done f
      .arm; .p2align 2; local g; b 3f; .word 0xffffffff; 3: vadd.f32 q0, q1, q2; bx lr)",
                                                   stripped)),
             says("needs NEON"));
  CHECK_THAT(
      x86.get_library_findings(x86.assemble("exported f; jmp *%rax; ret; vzeroupper; ret; done f", stripped)),
      says("f+0x3"));
  CHECK(render_library_report(arm, arm.assemble("exported f; bx lr; done f; .space 100", stripped)) ==
        "unchecked: demo/a.so, 100 bytes: not reached by control flow, or unknown to the decoder\n");
}

TEST_CASE("an IFUNC's targets are guarded, and the same code without the IFUNC is not") {
  const auto [target, instruction] =
      GENERATE(table<Target, std::string>({{arm1176(), ".fpu neon; vadd.f32 q0, q1, q2"},
                                           {cortex_a72(), ".arch_extension sve; ptrue p0.b"},
                                           {x86_64(), "vzeroupper"}}));
  const WheelBuilder builder(target);
  const std::string linkage = GENERATE("static", "");
  const Strings flags = GENERATE(unstripped, stripped);
  const std::string source = fmt::format(R"(
      __attribute__((noinline)) static void helper(void) {{ __asm__ volatile("{}"); }}
      {} void fast(void) {{ helper(); }}
      static void slow(void) {{}}
      int capable;
      void* choose(void) {{ return capable ? fast : slow; }})",
                                         instruction, linkage);
  CHECK_THAT(builder.get_library_findings(builder.compile(
                 "a.so", source + R"(void f(void) __attribute__((ifunc("choose")));)", flags)),
             is_clean());
  // Clang leaves the attributes at VFPv2, so on ARM only mapping symbols can tell that this is code.
  if (flags.empty() || target.arch.bits == 64) {
    CHECK_THAT(builder.get_library_findings(builder.compile("a.so", source, flags)),
               says("Illegal instruction"));
  }
}

TEST_CASE("outline atomics and hint-space instructions are not findings") {
  const WheelBuilder builder;
  CHECK_THAT(render_library_report(builder, builder.assemble(R"(.arch armv8.5-a+lse
      exported f; bti c; paciasp; bl add; autiasp; ret; done f
      local add; adrp x16, flag; ldrb w16, [x16, :lo12:flag]; cbz w16, 1f; ldadd w0, w0, [x1]; 1: ret; done add
      .bss; flag: .byte 0)",
                                                             GENERATE(unstripped, stripped))),
             is_clean());
}

TEST_CASE("the unwinder's routines for saving VFP registers are not findings") {
  const WheelBuilder builder(arm1176());
  const auto get_findings = [&](const std::string& name) {
    return builder.get_library_findings(
        builder.assemble(".fpu vfpv3; local " + name + "; vstmia r0, {d16-d31}; bx lr"));
  };
  CHECK_THAT(get_findings("__gnu_Unwind_Save_VFP_D_16_to_31"), is_clean());
  CHECK_THAT(get_findings("save"), says("save+0x0"));
}

TEST_CASE("declared symbols are guarded, and so is what only they reach") {
  const WheelBuilder builder;
  const auto get_findings = [&](const std::string& more, const Strings& guarded) {
    audit::AuditRequest request =
        builder.make_audit_request(builder.make_wheel({{"demo/a.so", builder.assemble(R"(.arch armv8.2-a+sve
        .file "wide.c"
        exported _ZN4fast6kernelEv; ptrue p0.b; bl helper; b _Z6inlinev; done _ZN4fast6kernelEv
        local helper; ptrue p1.b; ret; done helper
        .weak _Z6inlinev; local _Z6inlinev; ptrue p2.b; ret; done _Z6inlinev
        )" + more)}}));
    request.guarded_symbols = guarded;
    return WheelBuilder::get_findings(request);
  };
  CHECK_THAT(get_findings("", {}), says("fast::kernel()+0x0") && says("Also at helper+0x0, inline()+0x0"));
  CHECK_THAT(get_findings("", {"fast::*"}), is_clean());
  CHECK_THAT(get_findings("", {"_ZN4fast*"}), is_clean());
  CHECK_THAT(get_findings("exported other; b helper", {"fast::*"}),
             says("demo/a.so: helper+0x0") && !says("Also at"));
  CHECK_THAT(get_findings("exported other; b _Z6inlinev", {"fast::*"}), says("demo/a.so: inline()+0x0"));
  CHECK_THAT(get_findings(".data; .quad helper", {"fast::*"}), says("demo/a.so: helper+0x0"));
  CHECK_THAT(get_findings(".data; .quad helper", {"fast::*", "wide.c"}), is_clean());
}

TEST_CASE(
    "kernels count as dispatched, by name or if nameless, only in a file that reads the CPU's features") {
  const WheelBuilder builder(x86_64());
  const std::string named = "exported sum_avx2; vzeroupper; ret; done sum_avx2\n";
  const std::string nameless = "local sum; .cfi_startproc; vzeroupper; ret; .cfi_endproc\n";
  const std::string query = "exported probe; cpuid; ret; done probe";
  CHECK_THAT(builder.get_library_findings(builder.assemble(named)), says("sum_avx2+0x0"));
  CHECK_THAT(render_library_report(builder, builder.assemble(named + query)), is_clean());
  CHECK_THAT(builder.get_library_findings(builder.assemble(nameless, stripped)), says("demo/a.so: 0x"));
  CHECK_THAT(builder.get_library_findings(builder.assemble(nameless + query)), says("sum+0x0"));
  CHECK_THAT(render_library_report(builder, builder.assemble(nameless + query, stripped)),
             says("unchecked: demo/a.so, 4 bytes: nameless") && !says("cause"));
}

TEST_CASE("a trusted file is not decoded, and a CPU without a model leaves the code unchecked") {
  const WheelBuilder builder(x86_64());
  audit::AuditRequest request = builder.make_audit_request(
      builder.make_wheel({{"demo/a.so", builder.assemble("exported f; vzeroupper; ret")}}));
  SECTION("trusted") {
    request.trusted_files = {"demo/a.so"};
    CHECK_THAT(audit::render_report(audit::audit_wheel(request)), is_clean());
  }
  SECTION("host") {
    request.target.cpu = {.name = "host"};
    CHECK_THAT(audit::render_report(audit::audit_wheel(request)),
               says("the profile names no CPU model") && !says("cause"));
  }
}

TEST_CASE("an instruction is described by its offset in the file") {
  const WheelBuilder builder(cortex_a7());
  const std::string library =
      builder.assemble(".fpu neon; .thumb; exported f; nop; vadd.f32 q0, q1, q2; bx lr; done f");
  CHECK(audit::describe_instruction(builder.work_directory / "a.so", library.find("\x02\xef\x44\x0d"),
                                    true) == "f+0x2: vadd.f32 q0, q1, q2");
  CHECK(audit::describe_instruction(builder.work_directory / "a.so", 1 << 20, true) == "offset 0x100000");
}

}  // namespace t4p::wheel::test
