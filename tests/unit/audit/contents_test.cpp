#include <elf.h>

#include "t4p/util/process.hpp"
#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

constexpr auto trivial_source = "int f(void) { return 1; }";

std::string compile_importer(const WheelBuilder& builder, const std::string& symbol) {
  return builder.compile("a.so", "void " + symbol + "(void); void f(void) { " + symbol + "(); }");
}

std::string make_static_library(const Target& target) {
  const WheelBuilder builder(target);
  builder.compile("a.o", trivial_source, {"-c"});
  capture_output({"llvm-ar", "rc", builder.work_directory / "liba.a", builder.work_directory / "a.o"});
  return read_file(builder.work_directory / "liba.a");
}

}  // namespace

TEST_CASE_METHOD(WheelBuilder, "an `any` wheel must not contain compiled code") {
  for (const auto& code : {compile("a.so", trivial_source), make_static_library(target)}) {
    CHECK_THAT(get_findings(make_wheel({{"demo/code", code}}, "py3-none-any")),
               says("demo/code: any [tags]") && says("tag the wheel linux_aarch64"));
  }
}

TEST_CASE_METHOD(WheelBuilder, "a platform wheel must contain compiled code") {
  CHECK_THAT(get_findings(make_wheel({{"demo/a.py", ""}})),
             says("a platform tag but no compiled code for aarch64"));
  CHECK_THAT(get_findings(make_wheel({{"demo/liba.a", make_static_library(target)}})), is_clean());
}

TEST_CASE_METHOD(WheelBuilder, "an empty wheel is a finding unless it has requirements") {
  CHECK_THAT(get_findings(make_wheel({}, "py3-none-any")), says("[contents]") && says("the wheel is empty"));
  const StringMap metapackage{
      {"demo-1.0.dist-info/METADATA", "Name: demo\nVersion: 1.0\nRequires-Dist: six\n"}};
  CHECK_THAT(get_findings(make_wheel(metapackage, "py3-none-any")), is_clean());
}

TEST_CASE_METHOD(WheelBuilder, "a wheel for several Python versions must keep to the stable ABI") {
  const auto audit_module = [&](const std::string& file, const std::string& symbol, const std::string& tags) {
    return get_findings(make_wheel({{file, compile_importer(*this, symbol)}}, tags + "-linux_aarch64"));
  };
  CHECK_THAT(audit_module("a.abi3.so", "PyList_New", "cp38-abi3"), is_clean());
  CHECK_THAT(audit_module("a.abi3.so", "PyObject_CallNoArgs", "cp310-abi3"), is_clean());
  CHECK_THAT(audit_module("a.so", "PyFrame_New", "cp311-cp311"), is_clean());
  CHECK_THAT(audit_module("a.abi3.so", "PyObject_CallNoArgs", "cp38-abi3"),
             says("it uses PyObject_CallNoArgs, outside the stable ABI of Python 3.8"));
  CHECK_THAT(audit_module("a.so", "PyFrame_New", "py3-none"), says("it uses PyFrame_New"));
  CHECK_THAT(audit_module("a.cpython-311-aarch64-linux-gnu.so", "PyList_New", "cp38-abi3"),
             says("only one Python version looks for its suffix"));
}

TEST_CASE_METHOD(WheelBuilder, "static libraries and object files have to be for the target") {
  for (const auto& code :
       {make_static_library(x86_64()), WheelBuilder(x86_64()).compile("a.o", trivial_source, {"-c"})}) {
    CHECK_THAT(
        get_findings(make_wheel({{"demo/a.so", compile("a.so", trivial_source)}, {"demo/code", code}})),
        says("demo/code [machine]") && says("built for 64-bit x86-64"));
  }
}

TEST_CASE_METHOD(WheelBuilder, "firmware for a machine that does not run Linux is data") {
  std::string firmware = compile("a.so", trivial_source);
  firmware[offsetof(Elf64_Ehdr, e_machine)] = EM_XTENSA;
  CHECK_THAT(get_findings(make_wheel({{"demo/firmware.elf", firmware}}, "py3-none-any")), is_clean());
}

TEST_CASE_METHOD(WheelBuilder, "an acceptance applies only to its check and its files") {
  const std::string foreign = WheelBuilder(x86_64()).compile("a.so", trivial_source);
  auto request = make_audit_request(make_wheel(
      {{"demo/a.so", compile("a.so", trivial_source)}, {"demo/x86/a", foreign}, {"demo/b", foreign}}));
  request.acceptances = {{"machine", {"demo/x86/*"}, "for remote hosts"}, {"symbols", {"*"}}};
  const audit::AuditReport report = audit::audit_wheel(request);
  REQUIRE(report.findings.size() == 1);
  CHECK_THAT(report.findings[0].remedy, says(R"(accepted_findings: [{check: machine, files: ["demo/b"]}])"));
  CHECK_THAT(audit::render_report(report),
             says("accepted: demo/x86/a [machine]") && says("(reason: for remote hosts)"));
}

TEST_CASE_METHOD(WheelBuilder, "a tag that pip rejects cannot be accepted") {
  auto request = make_audit_request(make_wheel({{"demo/a.py", ""}}, "py2-none-any"));
  request.acceptances = {{"tags", {"*"}}};
  CHECK_THAT(get_findings(request), says("not a supported wheel") && !says("accepted_findings"));
}

TEST_CASE_METHOD(WheelBuilder, "a wheel with an accepted instruction gets no manylinux tag") {
  auto request = make_audit_request(
      make_wheel({{"demo/a.so", assemble(".arch armv8.2-a+sve; exported f; ptrue p0.b; ret")}}));
  request.acceptances = {{"instructions", {"demo/a.so"}}};
  const audit::AuditReport report = audit::audit_wheel(request);
  CHECK(report.findings.empty());
  CHECK(report.manylinux.empty());
}

TEST_CASE_METHOD(WheelBuilder, "a file without section headers is a finding") {
  compile("a.so", trivial_source);
  capture_output({"llvm-strip", "--strip-sections", work_directory / "a.so"});
  CHECK_THAT(get_library_findings(read_file(work_directory / "a.so")), says("it has no section headers"));
}

}  // namespace t4p::wheel::test
