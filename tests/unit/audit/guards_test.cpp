#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

struct Platform {
  Target target;
  std::string instruction;
};

const std::vector<Platform> platforms{{cortex_a72(), ".arch_extension sve; ptrue p0.b"},
                                      {arm1176(), ".fpu neon; vadd.f32 q0, q1, q2"},
                                      {cortex_a7(), ".fpu fp-armv8; vmaxnm.f32 s0, s1, s2"},
                                      {x86_64(), "vzeroupper"}};

// `source` may use UNSUPPORTED, kernel(), kernel_sve() and HAS_FEATURE. Python calls its method().
audit::AuditReport audit_source(const Platform& platform, const std::string& source, Strings flags) {
  flags.emplace_back("-l:libc.so.6");
  const WheelBuilder builder(platform.target);
  builder.install("libc.so.6", builder.compile("libc.so.6", "void getauxval(void) {} void other(void) {}"));
  const std::string library =
      builder.compile("a.so", "#define UNSUPPORTED __asm__ volatile(\"" + platform.instruction + "\")" + R"(
      #define LOCAL __attribute__((noinline)) static
      #define HAS_FEATURE (getauxval(16) & 1 << 22)
      unsigned long getauxval(unsigned long);
      int other(void);
      LOCAL void kernel(void) { UNSUPPORTED; }
      LOCAL void kernel_sve(void) { UNSUPPORTED; other(); }
      LOCAL void method(void);
      struct { const char* name; void (*function)(void); int flags; } methods[] = {{"method", method, 4}};
      )" + source,
                      flags);
  return audit::audit_wheel(builder.make_audit_request(builder.make_wheel({{"demo/a.so", library}})));
}

std::string get_source_findings(const Platform& platform, const std::string& source,
                                const Strings& flags = {}) {
  return audit::render_report({.findings = audit_source(platform, source, flags).findings});
}

}  // namespace

TEST_CASE("code that depends on a check of the CPU's features is guarded") {
  const std::string source = GENERATE(
      "void method(void) { if (HAS_FEATURE) kernel(); other(); }",
      "void method(void) { while (other()) if (HAS_FEATURE) UNSUPPORTED; }",
      "__attribute__((noinline)) void fast(void) { UNSUPPORTED; } int has(void) { return HAS_FEATURE != 0; }"
      "void method(void) { if (has()) fast(); other(); }",
      "static int flag; void init(void) { if (HAS_FEATURE) flag = 1; }"
      "void method(void) { if (flag) kernel(); }",
      "int flag; void init(void) { flag = HAS_FEATURE; } LOCAL int has(void) { return flag; }"
      "void method(void) { if (!has()) return; kernel(); }",
      "LOCAL void slow(void) { other(); } static void (*volatile selected)(void);"
      "void init(void) { selected = HAS_FEATURE ? kernel : slow; } void method(void) { selected(); }");
  const Platform& platform = platforms[GENERATE(0, 1, 2, 3)];
  const std::string optimization = GENERATE("-O0", "-O2");
  CAPTURE(source, platform.target.cpu.name, optimization);
  CHECK_THAT(get_source_findings(platform, source, {optimization}), is_clean());
}

TEST_CASE("code that runs whatever the CPU's features are is not guarded") {
  const std::string source = GENERATE(
      "void method(void) { if (getauxval(6) > 4096) kernel_sve(); }",
      "const char* f(void) { return \"/proc/cpuinfo\"; } void method(void) { if (other()) kernel_sve(); }",
      "int has(void) { return HAS_FEATURE; } void method(void) { kernel_sve(); }",
      "void method(void) { if (HAS_FEATURE) other(); kernel(); }",
      "void method(void) { if (HAS_FEATURE) { kernel(); other(); } else { other(); kernel(); } }",
      "static volatile int flag; void method(void) { flag = HAS_FEATURE; if (other()) kernel(); }",
      "void method(void) { if (HAS_FEATURE) UNSUPPORTED; other(); UNSUPPORTED; }",
      "void method(void) { if (HAS_FEATURE) kernel(); } void unchecked(void) { kernel(); }");
  const Platform& platform = platforms[GENERATE(0, 1, 2, 3)];
  CAPTURE(source, platform.target.cpu.name);
  CHECK_THAT(get_source_findings(platform, source), says("Illegal instruction"));
}

TEST_CASE("a selected function in the file's first page is guarded") {
  const std::string source =
      "LOCAL void slow(void) {} void (*selected)(void);"
      "void method(void) { selected = HAS_FEATURE ? kernel : slow; }";
  CHECK_THAT(get_source_findings(platforms[0], source, {"-Wl,--no-rosegment,--no-relax"}), is_clean());
}

TEST_CASE("a check of a feature that the CPU has is not a guard") {
  Platform platform = platforms[0];
  platform.target.cpu.cpuinfo = "Features\t: fp asimd evtstrm crc32 cpuid\n";
  CHECK_THAT(get_source_findings(platform, "void method(void) { if (getauxval(16) & 2) kernel(); }"),
             says("kernel+0x0"));
  CHECK_THAT(get_source_findings(platform, "void method(void) { if (HAS_FEATURE) kernel(); }"), is_clean());
}

TEST_CASE("in a stripped file, getauxval for another key does not excuse a nameless function") {
  CHECK_THAT(get_source_findings(platforms[0], "void method(void) { getauxval(6); kernel(); }", {"-s"}),
             says("needs SVE"));
}

TEST_CASE("a stripped file gets a manylinux tag only if its guards are verified") {
  CHECK(audit_source(platforms[0], "void method(void) { if (HAS_FEATURE) kernel(); }", {"-s"}).manylinux ==
        "manylinux_2_17_aarch64");
  CHECK(audit_source(platforms[0],
                     "int has(void) { return HAS_FEATURE; } void method(void) { if (other()) kernel(); }",
                     {"-s"})
            .manylinux.empty());
}

}  // namespace t4p::wheel::test
