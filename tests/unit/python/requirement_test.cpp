#include "t4p/python/requirement.hpp"

#include "wheel/wheel_builder.hpp"

namespace t4p::wheel::test {

TEST_CASE("a requirement is split into name, specifier and marker") {
  const python::Requirement full =
      python::parse_requirement("Typing_.Extensions[a, b] (>= 4.8, <5) ; os_name == 'posix'");
  CHECK(full.name == "typing-extensions");
  CHECK(full.specifier == ">=4.8,<5");
  CHECK(full.marker == "os_name == 'posix'");
  CHECK(python::parse_requirement("demo @ https://example.org/demo.whl").specifier.empty());
  CHECK_THROWS_WITH(python::parse_requirement(">=1"), says("invalid requirement"));
  CHECK_THROWS_WITH(python::parse_requirement("demo 1.0"), says("invalid requirement"));
}

TEST_CASE("markers are evaluated for the target, with no extras") {
  const auto applies = [](const std::string& marker) {
    return python::parse_requirement("a;" + marker).applies_to(arm1176());
  };
  CHECK(python::parse_requirement("a").applies_to(arm1176()));
  CHECK(applies("python_version > '3.9'"));
  CHECK(applies("'3.12' > python_version and python_full_version == '3.11.*'"));
  CHECK(applies("platform_machine in 'armv6l armv7l' and sys.platform != \"win32\""));
  CHECK(applies("os_name == 'posix' or extra == 'a' and extra == 'b'"));
  CHECK_FALSE(applies("(os_name == 'posix' or extra == 'a') and extra == 'b'"));
  CHECK_FALSE(applies("platform_system == 'Linux' and platform_machine == 'x86_64'"));
  CHECK_FALSE(applies("'arm' not in platform_machine"));
  for (const char* broken :
       {"colour == 'red'", "os_name == 'posix", "(os_name == 'posix'", "os_name", "'a' == 'a' x"}) {
    CHECK_THROWS_WITH(applies(broken), says("invalid environment marker"));
  }
}

TEST_CASE("specifiers match versions according to PEP 440") {
  const auto satisfies = [](const std::string& version, const std::string& specifier) {
    return python::parse_requirement("a" + specifier).is_satisfied_by(version);
  };
  const Strings ascending{"1.0.dev1",       "1.0a1.dev1", "1.0a1", "1.0b2", "1.0rc1", "1.0",
                          "1.0.post1.dev1", "1.0-1",      "1.9",   "1.10",  "1!0.1"};
  for (size_t index = 1; index < ascending.size(); ++index) {
    CHECK(satisfies(ascending[index], ">=" + ascending[index - 1]));
    CHECK_FALSE(satisfies(ascending[index - 1], ">=" + ascending[index]));
  }
  CHECK(satisfies("anything", ""));
  CHECK(satisfies("2.6.0+cpu", "==2.6"));
  CHECK_FALSE(satisfies("2.6.0", "==2.6.0+cpu"));
  CHECK(satisfies("1.26.4", ">=1.21,<2,!=1.25.*"));
  CHECK_FALSE(satisfies("1.25.2", ">=1.21,<2,!=1.25.*"));
  CHECK_FALSE(satisfies("2.0.0rc1", "<2"));
  CHECK_FALSE(satisfies("2.0.post1", ">2"));
  CHECK(satisfies("1.4.9", "~=1.4.2"));
  CHECK_FALSE(satisfies("1.5.0", "~=1.4.2"));
  CHECK(satisfies("V1.0.ALPHA-1", "==1.0a1"));
  CHECK_FALSE(satisfies("1.0", "===1.0.0"));
  CHECK_FALSE(satisfies("1:2.3", ">=1"));
  CHECK_THROWS_WITH(satisfies("1", "=>1"), says("'=>1' is not a version specifier"));
}

}  // namespace t4p::wheel::test
