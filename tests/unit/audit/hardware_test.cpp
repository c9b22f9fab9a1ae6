#include <fmt/core.h>

#include "t4p/util/process.hpp"
#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {
namespace {

std::string encode_little_endian(uint64_t value, size_t size = 8) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes.push_back(static_cast<char>(value));
  return bytes;
}

// One byte of code for each GPU.
std::string make_offload_bundle(const Strings& gpus) {
  constexpr size_t code_offset = 1024;
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__" + encode_little_endian(gpus.size());
  for (const auto& gpu : gpus) {
    const std::string name = "hipv4-amdgcn-amd-amdhsa--" + gpu;
    bundle += encode_little_endian(code_offset) + encode_little_endian(1) +
              encode_little_endian(name.size()) + name;
  }
  bundle.resize(code_offset);
  return bundle + "!";
}

class GpuWheelBuilder : public WheelBuilder {
 public:
  GpuWheelBuilder() : WheelBuilder(x86_64()) { target.gpus = {"gfx906", "gfx90a:xnack-"}; }

  std::string compress_bundle(const std::string& bundle, size_t version) const {
    write_file(work_directory / "bundle", bundle);
    const std::string data = capture_output({"zstd", "--stdout", work_directory / "bundle"});
    const size_t width = version == 2 ? 4 : 8;
    return "CCOB" + encode_little_endian(version, 2) + encode_little_endian(1, 2) +
           encode_little_endian(16 + 2 * width + data.size(), width) +
           encode_little_endian(bundle.size(), width) + encode_little_endian(0) + data;
  }

  audit::AuditReport audit_bundles(const Strings& bundles) const {
    write_file(work_directory / "section", join(bundles, std::string(100, '\0')));
    const std::string source =
        fmt::format(".section .hip_fatbin, \"a\"\n.incbin \"{}/section\"\n", work_directory.string());
    return audit::audit_wheel(make_audit_request(make_wheel({{"demo/a.so", assemble(source)}})));
  }
};

}  // namespace

TEST_CASE_METHOD(GpuWheelBuilder, "every HIP object needs code for every GPU of the profile") {
  const std::string whole = make_offload_bundle({"gfx906", "gfx90a", "gfx1030"});
  const audit::AuditReport report =
      audit_bundles({whole, compress_bundle(whole, 2), compress_bundle(whole, 3)});
  CHECK_THAT(audit::render_report(report),
             Catch::Matchers::Equals("it contains GPU code for gfx1030, gfx906, gfx90a\n"));
  CHECK_THAT(
      audit::render_report(audit_bundles({whole, compress_bundle(make_offload_bundle({"gfx90a"}), 2)})),
      says("1 of its 2 HIP object(s) have no code for gfx906"));
  CHECK_THAT(audit::render_report(audit_bundles({make_offload_bundle({"gfx906", "gfx90a:xnack+"})})),
             says("no code for gfx90a:xnack-"));
}

TEST_CASE_METHOD(GpuWheelBuilder, "GPU code that is truncated or unknown is reported as unchecked") {
  const std::string whole = make_offload_bundle({"gfx906"});
  for (const auto& bundle :
       {whole.substr(0, 40), whole.substr(0, 200), compress_bundle(whole, 9), compress_bundle("?", 2)}) {
    CHECK_THAT(audit::render_report(audit_bundles({bundle})),
               says("GPU code in a form that t4p cannot read"));
  }
}

TEST_CASE_METHOD(GpuWheelBuilder, "a generic GPU target counts for the GPUs that it covers") {
  CHECK_THAT(audit::render_report(audit_bundles({make_offload_bundle({"gfx9-generic"})})),
             says("no code for gfx90a") && !says("no code for gfx906"));
}

TEST_CASE("a library from the system's own archive may request an executable stack") {
  const WheelBuilder builder(arm1176());
  const std::string library = builder.compile("a.so", "int one(void) { return 1; }", {"-Wl,-z,execstack"});
  auto request = builder.make_audit_request(builder.make_wheel({{"demo.libs/a.so", library}}));
  CHECK_THAT(WheelBuilder::get_findings(request), says("requests an executable stack"));
  request.trusted_files = {"demo.libs/a.so"};
  CHECK_THAT(WheelBuilder::get_findings(request), is_clean());
}

TEST_CASE("a required feature has to be in the wheel's own code") {
  WheelBuilder builder(a64fx());
  builder.target.required_features = {"sve"};
  const std::string loop = "void add(float* restrict a, float* b, int n) { while (n--) *a++ += *b++; }";
  const std::string with_sve = builder.compile("a.so", loop, {"-O2", "-mcpu=a64fx"});
  const std::string without = builder.compile("b.so", loop, {"-O2"});
  CHECK_THAT(builder.get_library_findings(with_sve), is_clean());
  CHECK_THAT(builder.get_findings(builder.make_wheel({{"demo/pure.py", ""}}, "py3-none-any")), is_clean());

  auto request =
      builder.make_audit_request(builder.make_wheel({{"demo/b.so", without}, {"demo.libs/a.so", with_sve}}));
  CHECK_THAT(WheelBuilder::get_findings(request),
             says("the profile requires sve, and the wheel's own code never uses it"));
  request.waived_features = {"sve"};
  CHECK_THAT(WheelBuilder::get_findings(request), is_clean());
}

}  // namespace t4p::wheel::test
