#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

constexpr auto plain = "int f(void) { return 1; }";
constexpr auto calls_f = "int f(void); int g(void) { return f(); }";

std::string compile_versioned(const WheelBuilder& builder, const std::string& soname,
                              const std::string& version) {
  write_file(builder.work_directory / "versions", version + " { global: f; };");
  return builder.compile(soname, plain,
                         {"-Wl,--version-script=" + (builder.work_directory / "versions").string()});
}

}  // namespace

TEST_CASE("tags have to be ones that pip accepts on the target") {
  const auto get_findings = [](const Target& target, const std::string& tags) {
    const WheelBuilder builder(target);
    const std::string content = tags.ends_with("any") ? "" : builder.compile("a.so", plain);
    return builder.get_findings(builder.make_wheel({{"demo/a.so", content}}, tags));
  };
  for (const char* tags : {"cp311-cp311-linux_armv7l", "cp38-abi3-manylinux2014_armv7l", "py2.py3-none-any",
                           "py310-none-linux_armv6l.linux_armv7l", "cp311-none-manylinux_2_31_armv7l"}) {
    CHECK_THAT(get_findings(cortex_a7(), tags), is_clean());
  }
  for (const char* tags : {"cp39-cp39-linux_armv7l", "cp312-abi3-linux_armv7l", "cp311-cp311-linux_armv6l",
                           "cp311-cp311-musllinux_1_2_armv7l", "py2-none-any", "cp311-cp311-any"}) {
    CHECK_THAT(get_findings(cortex_a7(), tags), says("not a supported wheel on this platform"));
  }
  CHECK_THAT(get_findings(arm1176(), "cp311-cp311-linux_armv6l"), is_clean());
  CHECK_THAT(get_findings(arm1176(), "cp311-cp311-linux_armv7l"), says("it is not for armv6l"));
  CHECK_THAT(get_findings(arm1176(), "cp311-cp311-manylinux_2_17_armv6l"), says("it is not for armv6l"));
}

TEST_CASE("a manylinux tag is checked against the root's glibc") {
  const WheelBuilder builder;
  builder.install(
      "libc.so.6",
      builder.compile("libc.so.6", R"(char banner[] = "GNU C Library stable release version 2.31.\n";)"));
  const StringMap files{{"demo/a.so", builder.compile("a.so", plain)}};
  CHECK_THAT(builder.get_findings(builder.make_wheel(files, "cp311-cp311-manylinux_2_31_aarch64")),
             is_clean());
  CHECK_THAT(builder.get_findings(builder.make_wheel(files, "cp311-cp311-manylinux_2_34_aarch64")),
             says("glibc 2.34 or later, and the target has 2.31"));
}

TEST_CASE("RECORD has to match the files") {
  const WheelBuilder builder;
  const fs::path file = builder.make_wheel({});
  auto entries = builder.make_entries({{"demo/changed.py", "a"}, {"demo/gone.py", "b"}});
  entries.at(2).content = "c";
  entries.at(3).name = "demo/new.py";
  write_raw_zip(file, entries);
  CHECK_THAT(builder.get_findings(file),
             says("demo/changed.py [record]\n  cause: its content does not match") &&
                 says("demo/gone.py [record]\n  cause: RECORD lists it") &&
                 says("demo/new.py [record]\n  cause: it is not listed"));
}

TEST_CASE("an extension needs the suffix of the target's Python") {
  const WheelBuilder builder(arm1176());
  const std::string library = builder.compile("a.so", plain);
  const auto get_findings = [&](const std::string& suffix) {
    return builder.get_findings(builder.make_wheel({{"demo/_C" + suffix, library}}));
  };
  CHECK_THAT(get_findings(".cpython-311-arm-linux-gnueabihf.so"), is_clean());
  CHECK_THAT(get_findings(".abi3.so"), is_clean());
  CHECK_THAT(get_findings(".cpython-311-arm-linux-gnueabi.so"), says("No module named 'demo._C'"));
  CHECK_THAT(get_findings(".cpython-39-arm-linux-gnueabihf.so"),
             says("looks for _C.cpython-311-arm-linux-gnueabihf.so"));
}

TEST_CASE("machine, float ABI and damage") {
  const WheelBuilder builder(arm1176());
  const std::string valid = builder.compile("a.so", plain);
  CHECK_THAT(builder.get_library_findings(valid), is_clean());
  CHECK_THAT(builder.get_library_findings(WheelBuilder(x86_64()).compile("a.so", plain)),
             says("built for 64-bit x86-64, and the target is armv6l"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", plain, {"-mfloat-abi=soft"})),
             says("it is soft-float, and arm-linux-gnueabihf is hard-float"));
  CHECK_THAT(builder.get_library_findings(valid.substr(0, valid.size() / 2)), says("corrupt ELF file"));
}

TEST_CASE("segments have to fit the target's pages") {
  WheelBuilder builder(a64fx());
  const std::string small = builder.compile("a.so", plain, {"-Wl,-z,max-page-size=4096"});
  CHECK_THAT(builder.get_library_findings(small), says("not page-aligned") && says("max-page-size=65536"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", plain, {"-Wl,-z,max-page-size=65536"})),
             is_clean());
  builder.target.page_size = 4096;
  CHECK_THAT(builder.get_library_findings(small), is_clean());
}

TEST_CASE("an executable stack is a finding, explicit or implied") {
  const WheelBuilder builder(x86_64());
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", plain, {"-Wl,-z,execstack"})),
             says("cannot enable executable stack"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", plain, {"-Wl,-z,nognustack"})),
             says("cannot enable executable stack"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", plain)), is_clean());
}

TEST_CASE("two copies of libgomp are a finding") {
  const WheelBuilder builder;
  builder.install("libgomp.so.1", builder.compile("libgomp.so.1", plain));
  const std::string private_copy = builder.compile("libgomp-a1b2.so.1", plain);
  const std::string dependent = builder.compile("a.so", calls_f, {"-l:libgomp.so.1"});
  audit::AuditRequest request = builder.make_audit_request(builder.make_wheel({{"demo/a.so", dependent}}));
  request.runtime_dependencies = {builder.make_wheel({{"other/a.so", dependent}}, "", "other")};
  CHECK_THAT(WheelBuilder::get_findings(request), is_clean());
  request.runtime_dependencies = {
      builder.make_wheel({{"other.libs/libgomp-a1b2.so.1", private_copy}}, "", "other")};
  CHECK_THAT(WheelBuilder::get_findings(request),
             says("libgomp-a1b2.so.1, libgomp.so.1") && says("static TLS block"));
}

TEST_CASE("a needed library has to be on the target, and so have those that it needs") {
  const WheelBuilder builder;
  const std::string below = builder.compile("libbelow.so.5", "");
  const std::string blas = builder.compile("libopenblas.so.0", plain, {"-l:libbelow.so.5"});
  const std::string dependent = builder.compile("a.so", calls_f, {"-l:libopenblas.so.0"});
  CHECK_THAT(builder.get_library_findings(dependent), says("demo/a.so: libopenblas.so.0 [libraries]") &&
                                                          says("cannot open shared object file") &&
                                                          !says("[symbols]"));
  builder.install("libopenblas.so.0", blas);
  CHECK_THAT(builder.get_library_findings(dependent), says("libopenblas.so.0, and that needs libbelow.so.5"));
  builder.install("libbelow.so.5", below);
  CHECK_THAT(builder.get_library_findings(dependent), is_clean());
}

TEST_CASE("symbol versions have to be on the target") {
  const WheelBuilder builder;
  builder.install("libc.so.6", compile_versioned(builder, "libc.so.6", "GLIBC_2.17"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", calls_f, {"-l:libc.so.6"})), is_clean());
  compile_versioned(builder, "libc.so.6", "GLIBC_2.38");
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", calls_f, {"-l:libc.so.6"})),
             says("demo/a.so: f [symbol-versions]") && says("version `GLIBC_2.38' not found"));
}

TEST_CASE("64-bit atomics on an old ARM need libatomic") {
  const WheelBuilder builder(arm1176());
  const std::string source = R"(long long add(long long*, long long, int) __asm__("__atomic_fetch_add_8");
                                long long f(long long* p) { return add(p, 1, 5); })";
  builder.install(
      "libatomic.so.1",
      builder.compile("libatomic.so.1", R"(void f(void) __asm__("__atomic_fetch_add_8"); void f(void) {})"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", source)),
             says("defines __atomic_fetch_add_8") && says("-latomic"));
  CHECK_THAT(builder.get_library_findings(builder.compile("a.so", source, {"-l:libatomic.so.1"})),
             is_clean());
}

TEST_CASE("Python's symbols come from the root's interpreter, and a weak one may be absent") {
  const WheelBuilder builder;
  const fs::path wheel = builder.make_wheel({{"demo/a.so", builder.compile("a.so", R"(
      void PyNew(void); __attribute__((weak)) void optional(void); void f(void) { PyNew(); optional(); })")}});
  CHECK(audit::render_report(audit::audit_wheel(builder.make_audit_request(wheel))) ==
        "unchecked: demo/a.so: 1 of its symbols should come from Python, which is not in the root\n");
  builder.install("/usr/bin/python3.11", builder.compile("python", "void PyOld(void) {}"));
  CHECK_THAT(builder.get_findings(wheel), says("defines PyNew: \"undefined symbol\""));
  builder.install("/usr/bin/python3.11", builder.compile("python", "void PyNew(void) {}"));
  CHECK_THAT(audit::render_report(audit::audit_wheel(builder.make_audit_request(wheel))), is_clean());
}

TEST_CASE("the root is requested last, and without it the report says what was not run") {
  const WheelBuilder builder;
  builder.compile("libz.so.1", plain);
  audit::AuditRequest request = builder.make_audit_request(builder.make_wheel(
      {{"demo/a.so", builder.compile("a.so", calls_f, {"-l:libz.so.1"})}}, "cp39-cp39-linux_aarch64"));
  Strings requested_sonames;
  request.get_root = [&](const audit::AuditReport& partial_report, const Strings& sonames) {
    CHECK(partial_report.findings.size() == 1);
    CHECK(contains(partial_report.checks_run, "instructions"));
    requested_sonames = sonames;
    return std::nullopt;
  };
  CHECK_THAT(
      audit::render_report(audit::audit_wheel(request)),
      says("[tags]") && says("not run, for lack of the target's root: libraries, symbol-versions, symbols"));
  CHECK(requested_sonames == Strings{"libz.so.1"});
}

TEST_CASE("a manylinux tag is offered only where its policy is met") {
  const auto offer = [](const Target& target, const std::string& soname, const std::string& version,
                        const std::string& more = "") {
    const WheelBuilder builder(target);
    builder.install(soname, compile_versioned(builder, soname, version));
    const audit::AuditReport report = audit::audit_wheel(builder.make_audit_request(
        builder.make_wheel({{"demo/a.so", builder.compile("a.so", calls_f + more, {"-l:" + soname})}})));
    CHECK(report.findings.empty());
    return report.manylinux;
  };
  CHECK(offer(cortex_a72(), "libc.so.6", "GLIBC_2.17") == "manylinux_2_17_aarch64");
  CHECK(offer(cortex_a7(), "libstdc++.so.6", "GLIBCXX_3.4.29") == "manylinux_2_34_armv7l");
  CHECK(offer(cortex_a72(), "libc.so.6", "GLIBC_ABI_DT_RELR") == "manylinux_2_36_aarch64");
  CHECK(offer(cortex_a72(), "libmvec.so.1", "GLIBC_2.38") == "manylinux_2_38_aarch64");
  CHECK(offer(x86_64("x86-64-v3"), "libstdc++.so.6", "CXXABI_FLOAT128") == "manylinux_2_24_x86_64");
  CHECK(offer(cortex_a72(), "libc.so.6", "GLIBC_PRIVATE").empty());
  CHECK(offer(cortex_a72(), "libgomp.so.1", "GOMP_1.0").empty());
  CHECK(offer(arm1176(), "libc.so.6", "GLIBC_2.4").empty());
  CHECK(offer(x86_64("x86-64-v3"), "libc.so.6", "GLIBC_2.2.5") == "manylinux_2_17_x86_64");
  CHECK(offer(x86_64("x86-64-v3"), "libc.so.6", "GLIBC_2.2.5", R"(void h(void) { __asm__("vzeroupper"); })")
            .empty());
}

TEST_CASE("the package of a never-bundled library is among the guesses") {
  const StringMap packages{{"libgomp.so.1", "libgomp1"},
                           {"libOpenGL.so.0", "libopengl0"},
                           {"libX11.so.6", "libx11-6"},
                           {"libasound.so.2", "libasound2t64"},
                           {"libGLESv2.so.2", "libgles2"},
                           {"libgio-2.0.so.0", "libglib2.0-0t64"},
                           {"libpython3.11.so.1.0", "libpython3.11"}};
  for (const auto& [soname, package] : packages) CHECK(contains(audit::guess_package_names(soname), package));
}

}  // namespace t4p::wheel::test
