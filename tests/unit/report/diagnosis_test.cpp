#include "t4p/report/diagnosis.hpp"

#include "testing.hpp"

using namespace t4p;
using report::Diagnosis;

namespace {

Diagnosis diagnose_lines(const Strings& lines, const report::FailureContext& context = {"armv6l", "run"}) {
  const TempDirectory directory;
  write_file(directory.path() / "log", "time " + join(lines, "\ntime "));
  return report::diagnose(directory.path() / "log", 0, context);
}

}  // namespace

// tests/e2e provokes the other entries for real. These need a GPU, another apt or CMake, or hours.
TEST_CASE("known failures are explained") {
  const StringMap causes{
      {"ld: final link failed: memory exhausted", "address space"},
      {"a.o: undefined reference to `__atomic_fetch_add_8'", "libatomic"},
      {"  Compatibility with CMake < 3.5 has been removed from CMake.", "CMake 4"},
      {"Did you run 'git submodule update --init --recursive'?", "submodule is missing"},
      {"  Temporary failure resolving 'mirror.invalid'", "network cannot be reached"},
      {"because: SHA1 is not considered secure since 2026-02-01", "self-signed with SHA-1"},
      {"ValueError: numpy.dtype size changed, may indicate binary incompatibility", "NumPy 1"},
      {"RuntimeError: operator torchvision::nms does not exist", "not a pair"},
      {"ModuleNotFoundError: No module named 'torch._C'", "suffix"},
      {"RuntimeError: PyTorch was compiled without NumPy support", "dropped a feature"},
      {"ImportError: libc.so.6: version `GLIBC_2.38' not found", "newer release"},
      {"ImportError: libgomp.so.1: cannot allocate memory in static TLS block", "two copies"},
      {"ImportError: a.so: cannot enable executable stack as shared object requires", "executable stack"},
      {"RuntimeError: HIP error: invalid device function", "no code for this GPU"},
      {"ls: reading directory '.': Value too large for defined data type", "large-file support"},
      {"ERROR: a-1-cp39-cp39-linux_armv6l.whl is not a supported wheel on this platform.", "tags"}};
  for (const auto& [line, cause] : causes) {
    const auto diagnosis = diagnose_lines({"before", line, "after"});
    CHECK_THAT(diagnosis.cause, says(cause));
    CHECK_FALSE(diagnosis.hint.empty());
  }
  CHECK(diagnose_lines({"something new"}).cause.empty());
}

TEST_CASE("the excerpt is the first error, or else the end") {
  Strings lines;
  for (int number = 0; number < 100; ++number) lines.push_back(std::to_string(number));
  CHECK(diagnose_lines(lines).excerpt == Strings(lines.end() - 20, lines.end()));
  lines[30] = "a.c:1:1: error: first";
  lines[80] = "b.c:1:1: error: second";
  CHECK(diagnose_lines(lines).excerpt == Strings(lines.begin() + 27, lines.begin() + 47));
}

TEST_CASE("the excerpt and the cause leave out warnings") {
  const Diagnosis diagnosis =
      diagnose_lines({"gcc -c a.c", "a.c: In function 'f':", "a.c:1:2: warning: old [-Wint-conversion]",
                      "    1 | f();", "      | ^", "setup.py:3: DeprecationWarning: old", "!!", "",
                      "    Please do not.", "!!", "  setup()", "a.c:9:1: error: the real one"});
  CHECK(diagnosis.excerpt == Strings{"gcc -c a.c", "a.c:9:1: error: the real one"});
  CHECK(diagnosis.cause.empty());
}

TEST_CASE("a hint fits the architecture") {
  CHECK_THAT(diagnose_lines({"Illegal instruction"}).hint, says("ARMv6"));
  CHECK_THAT(diagnose_lines({"Illegal instruction"}, {"aarch64", "test"}).hint,
             !says("ARMv6") && says("-march"));
}

TEST_CASE("a hint fits the kind of step") {
  const Strings log{"ERROR: No matching distribution found for absent"};
  CHECK_THAT(diagnose_lines(log, {"armv7l", "pip"}).cause, says("pip's index has no wheel"));
  CHECK_THAT(diagnose_lines(log, {"armv7l", "test"}).cause, says("met neither by a wheel"));
}
