#include <dlfcn.h>

#include "t4p/util/hash.hpp"
#include "t4p/util/process.hpp"
#include "wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

constexpr auto provides_inner = "int inner(void) { return 40; }";
constexpr auto uses_inner = "int inner(void); int outer(void) { return inner() + 1; }";
constexpr auto uses_outer = "int outer(void); int answer(void) { return outer() + 1; }";

Target get_host_target() {
#ifdef __aarch64__
  return cortex_a72();
#else
  return x86_64();
#endif
}

// Installs the wheels and calls a function through the real loader.
int call_answer(const WheelBuilder& builder, const std::vector<fs::path>& wheels,
                const std::string& library) {
  for (const auto& wheel : wheels) {
    for (const auto& [name, content] : read_zip_members(wheel))
      write_file(builder.work_directory / "site" / name, content);
  }
  void* handle = dlopen((builder.work_directory / "site" / library).c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  const int answer = reinterpret_cast<int (*)()>(dlsym(handle, "answer"))();
  dlclose(handle);
  return answer;
}

fs::path make_dependent_wheel(const WheelBuilder& builder, const Strings& flags = {}) {
  Strings all{"-l:libinner.so.1"};
  append(all, flags);
  return builder.make_wheel({{"demo/a.so", builder.compile("a.so", uses_inner, all)}});
}

}  // namespace

TEST_CASE("data directly after a library's headers keeps its address") {
  const WheelBuilder builder(get_host_target());
  write_file(builder.work_directory / "layout", "SECTIONS { first : { *(first) } } INSERT BEFORE .dynsym;");
  const std::string source = R"(static const volatile int table[64] __attribute__((section("first"))) = {40};
                                int inner(void) { return table[0]; })";
  builder.install("libinner.so.1",
                  builder.compile("libinner.so.1", source,
                                  {"-Wl,--build-id=none", "-T", builder.work_directory / "layout"}));
  const std::string dependent = "int inner(void); int answer(void) { return inner() + 2; }";
  const auto bundled = bundle_wheel(builder.make_bundle_request(
      builder.make_wheel({{"demo/a.so", builder.compile("a.so", dependent, {"-l:libinner.so.1"})}})));
  fs::create_directory(builder.work_directory / "finished");
  CHECK(call_answer(builder,
                    {finalize_wheel(bundled.wheel, builder.target.arch, "", builder.work_directory,
                                    builder.work_directory / "finished")},
                    "demo/a.so") == 42);
}

TEST_CASE("libraries are bundled transitively, under unique names, with their licenses") {
  const WheelBuilder builder(get_host_target());
  write_file(builder.work_directory / "versions", "INNER_1 { global: inner; };");
  const std::string inner =
      builder.compile("libinner.so.1", provides_inner,
                      {"-Wl,--version-script=" + (builder.work_directory / "versions").string()});
  builder.install("/opt/conf/libinner.so.1", inner);
  builder.install("/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n");
  builder.install("/etc/ld.so.conf.d/opt.conf", "# A comment\n/opt/conf\n");
  builder.install("/build/lib/libouter.so.2",
                  builder.compile("libouter.so.2", uses_inner, {"-l:libinner.so.1"}));
  const fs::path license = builder.install("/copyright", "Do as you like.");
  const fs::path wheel = builder.make_wheel(
      {{"demo/deep/a.so",
        builder.compile("a.so", uses_outer, {"-l:libouter.so.2", "-Wl,-rpath,/build/lib"})}});
  BundleRequest request = builder.make_bundle_request(wheel);
  request.provenance = [&](const fs::path& path) {
    return path == "/opt/conf/libinner.so.1" ? Provenance{"libinner1", "1.0", {license}} : Provenance{};
  };

  const BundleResult result = bundle_wheel(request);
  REQUIRE(result.bundled.size() == 2);
  CHECK(result.bundled[1].file == "demo.libs/libinner-" + sha256(inner).substr(0, 8) + ".so.1");
  CHECK(result.bundled[1].origin.package == "libinner1");
  const StringMap files = read_zip_members(result.wheel);
  CHECK(files.at("demo-1.0.dist-info/licenses/bundled/libinner1/copyright") == "Do as you like.");
  CHECK_THAT(builder.run_readelf(files.at("demo/deep/a.so"), "-d"),
             says("[$ORIGIN/../../demo.libs]") && !says("/build"));

  fs::remove_all(builder.root / "opt");
  fs::remove_all(builder.root / "build");
  CHECK_THAT(builder.get_findings(wheel), says("cannot open shared object file"));
  const fs::path finished = finalize_wheel(result.wheel, builder.target.arch, "", builder.work_directory,
                                           builder.work_directory / "out");
  CHECK_THAT(builder.get_findings(finished), is_clean());
  CHECK(call_answer(builder, {finished}, "demo/deep/a.so") == 42);
}

TEST_CASE("a library already in the wheel gets a run path, also where only its soname matches") {
  const WheelBuilder builder(get_host_target());
  const std::string inner = builder.compile("libinner.so.1", provides_inner);
  builder.install("libinner.so.1", inner);
  const std::string outer = builder.compile("libouter.so", uses_inner, {"-l:libinner.so.1"});
  const fs::path wheel =
      builder.make_wheel({{"demo/lib/libinner.so", inner},
                          {"demo/lib/libouter.so", outer},
                          {"demo/a.so", builder.compile("a.so", uses_outer, {"-louter"})}});
  CHECK_THAT(builder.get_findings(wheel), says("the loader does not find at demo/lib/libouter.so"));
  const BundleResult result = bundle_wheel(builder.make_bundle_request(wheel));
  CHECK(result.bundled.empty());
  CHECK(call_answer(builder, {result.wheel}, "demo/a.so") == 42);
}

TEST_CASE("a runtime dependency's libraries are used and never copied, also those that it bundled") {
  const WheelBuilder builder(get_host_target());
  builder.install("libinner.so.1", builder.compile("libinner.so.1", provides_inner));
  const std::string outer = builder.compile("libouter.so", uses_inner, {"-l:libinner.so.1"});
  builder.install("libouter.so", outer);
  const fs::path base = bundle_wheel(builder.make_bundle_request(
                                         builder.make_wheel({{"base/lib/libouter.so", outer}}, "", "base")))
                            .wheel;
  BundleRequest request = builder.make_bundle_request(builder.make_wheel(
      {{"demo/a.so", builder.compile("a.so", uses_outer, {"-louter", "-l:libinner.so.1"})}}));
  request.runtime_dependencies = {base};

  const BundleResult result = bundle_wheel(request);
  CHECK(result.bundled.empty());
  CHECK_THAT(builder.run_readelf(read_zip_members(result.wheel).at("demo/a.so"), "-d"),
             says("[$ORIGIN/../base/lib:$ORIGIN/../base.libs]"));
  CHECK(call_answer(builder, {base, result.wheel}, "demo/a.so") == 42);
  audit::AuditRequest check = builder.make_audit_request(result.wheel);
  CHECK_THAT(WheelBuilder::get_findings(check), says("it needs libinner-"));
  check.runtime_dependencies = {base};
  CHECK_THAT(WheelBuilder::get_findings(check), is_clean());
}

TEST_CASE("an alternative is followed inside the root, and a file with two names is bundled once") {
  const WheelBuilder builder;
  builder.compile("libblas.so.3", provides_inner);
  const fs::path libraries =
      builder.install("fast/libfast-0.3.so", builder.compile("libfast.so.0", provides_inner))
          .parent_path()
          .parent_path();
  builder.install("/etc/alternatives/README", "");
  fs::create_symlink("/usr/lib/aarch64-linux-gnu/fast/libfast-0.3.so",
                     builder.root / "etc/alternatives/blas");
  fs::create_symlink("/etc/alternatives/blas", libraries / "libblas.so.3");
  fs::create_symlink("fast/libfast-0.3.so", libraries / "libfast.so.0");
  const BundleResult result = bundle_wheel(builder.make_bundle_request(builder.make_wheel(
      {{"demo/a.so", builder.compile("a.so", uses_inner, {"-l:libblas.so.3", "-l:libfast.so.0"})}})));
  REQUIRE(result.bundled.size() == 1);
  CHECK_THAT(result.bundled[0].file, says("demo.libs/libfast-0-"));
  CHECK_THAT(builder.get_findings(result.wheel), is_clean());
}

TEST_CASE("what is not bundled") {
  const WheelBuilder builder;
  const std::string inner = builder.compile("libinner.so.1", provides_inner);
  BundleRequest request = builder.make_bundle_request(make_dependent_wheel(builder));

  SECTION("a library on the never-bundle list is named instead") {
    builder.install("libinner.so.1", inner);
    request.never_bundle = {"libinner.so*"};
    const BundleResult result = bundle_wheel(request);
    CHECK(result.system_libraries == Strings{"/usr/lib/aarch64-linux-gnu/libinner.so.1"});
    CHECK(read_zip_members(result.wheel).at("demo/a.so") == read_zip_members(request.wheel).at("demo/a.so"));
  }
  SECTION("such a library outside the loader's directories keeps a run path") {
    builder.install("/opt/vendor/libinner.so.1", inner);
    request.never_bundle = {"libinner.so*"};
    request.library_path = {"/opt/vendor"};
    CHECK_THAT(builder.get_findings(bundle_wheel(request).wheel), is_clean());
  }
  SECTION("a library of another machine is skipped, and the audit reports it as missing") {
    builder.install("libinner.so.1", WheelBuilder(x86_64()).compile("libinner.so.1", provides_inner));
    CHECK_THAT(builder.get_findings(bundle_wheel(request).wheel),
               says("libinner.so.1, which is neither in the wheel nor on the target"));
  }
  SECTION("libpython is dropped") {
    builder.install("libpython3.11.so.1.0", builder.compile("libpython3.11.so.1.0", ""));
    make_dependent_wheel(builder, {"-l:libpython3.11.so.1.0"});
    CHECK_THAT(builder.run_readelf(read_zip_members(bundle_wheel(request).wheel).at("demo/a.so"), "-d"),
               says("libinner") && !says("libpython"));
  }
}

TEST_CASE("a pure wheel passes through, with any extra requirements among its headers") {
  const WheelBuilder builder;
  BundleRequest request =
      builder.make_bundle_request(builder.make_wheel({{"demo.py", "x = 1"}}, "py3-none-any"));
  request.extra_requirements = {"numpy<2"};
  const fs::path result = bundle_wheel(request).wheel;
  CHECK(result.filename() == "demo-1.0-py3-none-any.whl");
  CHECK(read_metadata(result).requires_dist == Strings{"numpy<2"});
  CHECK_THAT(read_zip_members(result).at("demo-1.0.dist-info/METADATA"), says("numpy<2\n\nAbout it."));
  CHECK_THAT(builder.get_findings(result), is_clean());
}

TEST_CASE("patching and stripping keep a library valid on 64K pages") {
  WheelBuilder builder(GENERATE(arm1176(), a64fx(), x86_64()));
  builder.target.page_size = 65536;
  append(builder.target.cflags, {"-g", "-Wl,-z,max-page-size=65536"});
  builder.install("libinner.so.1", builder.compile("libinner.so.1", provides_inner));
  const fs::path bundled = bundle_wheel(builder.make_bundle_request(make_dependent_wheel(builder))).wheel;
  const fs::path finished = finalize_wheel(bundled, builder.target.arch, "", builder.work_directory,
                                           builder.work_directory / "out");
  CHECK_THAT(builder.run_readelf(read_zip_members(bundled).at("demo/a.so"), "-S"),
             says(".symtab") && says(".debug_info"));
  CHECK_THAT(builder.run_readelf(read_zip_members(finished).at("demo/a.so"), "-S"),
             !says(".symtab") && !says(".debug_info"));
  fs::remove_all(builder.root / "usr");
  CHECK_THAT(builder.get_findings(finished), is_clean());
}

TEST_CASE("an executable stack is cleared unless the code has trampolines") {
  const auto get_bundled_findings = [](const Target& target, const std::string& source) {
    const WheelBuilder builder(target);
    const fs::path wheel =
        builder.make_wheel({{"demo/a.so", builder.compile("a.so", source, {"-Wl,-z,execstack"})}});
    return builder.get_findings(bundle_wheel(builder.make_bundle_request(wheel)).wheel);
  };
  CHECK_THAT(get_bundled_findings(arm1176(), provides_inner), is_clean());
  CHECK_THAT(get_bundled_findings(x86_64(), provides_inner), is_clean());
  CHECK_THAT(get_bundled_findings(arm1176(), "void f(char* p) { __builtin___clear_cache(p, p + 8); }"),
             says("executable stack"));
  CHECK_THAT(get_bundled_findings(x86_64(), "void f(unsigned* p) { *p = 0x90e3ff49; }"),
             says("executable stack"));
}

TEST_CASE("an extra platform goes into the file name and WHEEL") {
  const WheelBuilder builder;
  const fs::path finished = finalize_wheel(
      builder.make_wheel({{"demo/a.so", builder.compile("a.so", provides_inner)}}), builder.target.arch,
      "manylinux_2_17_aarch64", builder.work_directory, builder.work_directory / "out");
  CHECK(finished.filename() == "demo-1.0-cp311-cp311-linux_aarch64.manylinux_2_17_aarch64.whl");
  CHECK_THAT(read_zip_members(finished).at("demo-1.0.dist-info/WHEEL"),
             says("linux_aarch64\nTag: cp311-cp311-manylinux_2_17_aarch64\n"));
  CHECK_THAT(builder.get_findings(finished), is_clean());
}

TEST_CASE("an `any` wheel with compiled code is retagged for the target") {
  const WheelBuilder builder;
  const auto retag = [&](const std::string& source) {
    return bundle_wheel(builder.make_bundle_request(builder.make_wheel(
                            {{"demo/a.so", builder.compile("a.so", source)}}, "py3-none-any")))
        .wheel;
  };
  const fs::path for_ctypes = retag(provides_inner);
  CHECK(for_ctypes.filename() == "demo-1.0-py3-none-linux_aarch64.whl");
  CHECK(read_zip_members(for_ctypes).at("demo-1.0.dist-info/WHEEL") ==
        "Wheel-Version: 1.0\nTag: py3-none-linux_aarch64\n");
  CHECK(retag("void PyList_New(void); void f(void) { PyList_New(); }").filename() ==
        "demo-1.0-cp311-cp311-linux_aarch64.whl");
}

TEST_CASE("data appended to a file is still at its end after patching and stripping") {
  const WheelBuilder builder(get_host_target());
  builder.install("libinner.so.1", builder.compile("libinner.so.1", provides_inner));
  const std::string library = builder.compile(
      "a.so", "int inner(void); int answer(void) { return inner() + 2; }", {"-l:libinner.so.1"});
  const fs::path bundled =
      bundle_wheel(builder.make_bundle_request(builder.make_wheel({{"demo/a.so", library + "PAYLOAD"}})))
          .wheel;
  const fs::path wheel = finalize_wheel(bundled, builder.target.arch, "", builder.work_directory,
                                        builder.work_directory / "out");
  CHECK(read_zip_members(wheel).at("demo/a.so").ends_with("PAYLOAD"));
  CHECK(call_answer(builder, {wheel}, "demo/a.so") == 42);
}

TEST_CASE("foreign files, corrupt files and programs that can read themselves are not stripped") {
  const WheelBuilder builder;
  builder.compile("libc.so.6", "void fopen64(void) {} void quiet(void) {}");
  const auto compile_program = [&](const std::string& function) {
    write_file(builder.work_directory / "main.c",
               "void " + function + "(void); void _start(void) { " + function + "(); }");
    capture_output({"clang", "--target=" + builder.target.multiarch, "-fuse-ld=lld", "-nostdlib", "-o",
                    builder.work_directory / "main", builder.work_directory / "main.c",
                    builder.work_directory / "libc.so.6"});
    return read_file(builder.work_directory / "main");
  };
  const StringMap files{{"foreign.so", WheelBuilder(x86_64()).compile("a.so", provides_inner)},
                        {"corrupt.so", builder.compile("a.so", provides_inner).substr(0, 100)},
                        {"reader", compile_program("fopen64")},
                        {"plain", compile_program("quiet") + '\0'}};
  const StringMap result =
      read_zip_members(finalize_wheel(builder.make_wheel(files), builder.target.arch, "",
                                      builder.work_directory, builder.work_directory / "out"));
  for (const auto& [name, content] : files) CHECK((result.at(name) == content) == (name != "plain"));
}

TEST_CASE("a program under .data/scripts has a run path for each installation scheme") {
  const WheelBuilder builder;
  builder.install("libinner.so.1", builder.compile("libinner.so.1", provides_inner));
  const std::string member = "demo-1.0.data/scripts/tool";
  const fs::path wheel =
      builder.make_wheel({{member, builder.compile("tool", uses_inner, {"-l:libinner.so.1"})}});
  CHECK_THAT(builder.run_readelf(
                 read_zip_members(bundle_wheel(builder.make_bundle_request(wheel)).wheel).at(member), "-d"),
             says("[$ORIGIN/../lib/python3.11/site-packages/demo.libs:") &&
                 says("../lib/python3.11/dist-packages/demo.libs:") &&
                 says("../lib/python3/dist-packages/demo.libs:") && says(":$ORIGIN/../demo.libs]"));
}

TEST_CASE("a library that dlopen or ctypes loads by its soname is listed as a system library") {
  const WheelBuilder builder;
  for (const std::string soname : {"libopened.so.1", "libwrapped.so.2", "libmentioned.so.3"})
    builder.install(soname, builder.compile(soname, ""));
  const std::string source =
      R"(void* dlopen(const char*, int); void f(void) { dlopen("libopened.so.1", 1); dlopen("libabsent.so.1", 1); })";
  const BundleResult result = bundle_wheel(builder.make_bundle_request(
      builder.make_wheel({{"demo/a.so", builder.compile("a.so", source)},
                          {"demo/b.py", "ctypes.CDLL('libwrapped.so.2')  # Not libmentioned.so.3\n"}})));
  CHECK(result.system_libraries ==
        Strings{"/usr/lib/aarch64-linux-gnu/libopened.so.1", "/usr/lib/aarch64-linux-gnu/libwrapped.so.2"});
}

}  // namespace t4p::wheel::test
