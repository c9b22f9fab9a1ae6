#include <sys/stat.h>

#include "t4p/util/process.hpp"
#include "t4p/wheel/modules.hpp"
#include "wheel_builder.hpp"

namespace t4p::wheel::test {

TEST_CASE("metadata gives the normalized name, the version and the requirements") {
  const WheelBuilder builder;
  const Metadata metadata = read_metadata(builder.make_wheel({
      {"demo-1.0.dist-info/METADATA",
       "Name: My_Demo\r\nVersion: 1.0\r\nRequires-Dist: numpy\r\n >=1.2\r\nrequires-dist: "
       "six\r\n\r\nRequires-Dist: prose"},
  }));
  CHECK(metadata.name == "my-demo");
  CHECK(metadata.version == "1.0");
  CHECK(metadata.requires_dist == Strings{"numpy >=1.2", "six"});
}

TEST_CASE("modules are the top-level packages and every library with an init function") {
  const WheelBuilder builder;
  const auto defining = [&](const std::string& name) {
    return builder.compile("a.so", "void " + name + "(void) {}");
  };
  const std::string suffix = ".cpython-311-aarch64-linux-gnu.so";
  const fs::path wheel = builder.make_wheel({
      {"demo/__init__.py", ""},
      {"demo/inner/__init__.py", ""},
      {"demo/inner/_fast" + suffix, defining("PyInit__fast")},
      {"demo/compiled/__init__.abi3.so", defining("PyInit_compiled")},
      {"demo/_misnamed" + suffix, defining("PyInit_other")},
      {"demo/_mangled.so", defining("_Z15PyInit__mangledv")},
      {"demo/libboost_module.so", defining("PyInit_libboost_module")},
      {"demo/libshared.so", defining("PyInit__fast")},
      {"demo/foreign.so", WheelBuilder(x86_64()).compile("a.so", "void PyInit_foreign(void) {}")},
      {"demo/script.so", "INPUT(libc.so.6)"},
      {"demo.libs/libz-1234.so", defining("inflate")},
      {"for_ctypes" + suffix, defining("seven")},
      {"_speed" + suffix, defining("PyInit__speed")},
      {"space/part/__init__.py", ""},
      {"demo-1.0.data/purelib/moved.py", ""},
      {"demo-1.0.data/scripts/tool.py", ""},
  });
  const Modules modules = list_modules(wheel, ModuleScope::all, builder.target.arch, builder.work_directory);
  CHECK(modules.top_level == Strings{"_speed", "demo", "moved", "space.part"});
  CHECK(modules.nested_extensions == Strings{"demo._mangled", "demo._misnamed", "demo.compiled",
                                             "demo.inner._fast", "demo.libboost_module"});
}

TEST_CASE("an invalid wheel is rejected as bad input, and nothing is written") {
  const WheelBuilder builder;
  const fs::path file = builder.make_wheel({{"demo/a.py", "print(1)"}});
  const auto get_error = [&]() -> std::string {
    const auto before = list_directory(builder.work_directory);
    try {
      bundle_wheel(builder.make_bundle_request(file));
    } catch (const Error& error) {
      CHECK(error.code == ExitCode::bad_input);
      CHECK(list_directory(builder.work_directory) == before);
      return error.what();
    }
    return "accepted";
  };
  const auto with = [&](const RawEntry& extra) {
    auto entries = builder.make_entries({{"demo/a.py", "print(1)"}});
    entries.push_back(extra);
    write_raw_zip(file, entries);
    return get_error();
  };

  SECTION("for its entries") {
    CHECK_THAT(with({"../outside"}), says("the path ../outside is outside the archive root"));
    CHECK_THAT(with({"demo/../../outside"}), says("outside the archive root"));
    CHECK_THAT(with({builder.work_directory / "outside"}), says("outside the archive root"));
    CHECK_THAT(with({"demo/./a.py"}), says("is not normalized"));
    CHECK_THAT(with({"demo/new\nline"}), says("control character"));
    CHECK_THAT(with({"demo/a.py"}), says("contains demo/a.py twice"));
    CHECK_THAT(with({"demo/a.py/b"}), says("both a file and a directory"));
    CHECK_THAT(with({"demo/link", "a.py", S_IFLNK | 0777}), says("demo/link is a link"));
    CHECK_THAT(with({"other-1.0.dist-info/METADATA"}), says("2 .dist-info directories"));
  }
  SECTION("for its size") {
    CHECK_THAT(with({"zeros", std::string(257 << 20, '\0')}), says("zip bomb: it unpacks to over 256 MiB"));
  }
  SECTION("for a missing part") {
    auto entries = builder.make_entries({});
    entries.pop_back();
    write_raw_zip(file, entries);
    CHECK_THAT(get_error(), says("it has no demo-1.0.dist-info/RECORD"));
  }
  SECTION("when it is truncated") {
    const std::string whole = read_file(file);
    for (size_t length = 0; length < whole.size(); length += 37) {
      write_file(file, whole.substr(0, length));
      CHECK_THAT(get_error(), says("is not a valid wheel"));
    }
  }
  SECTION("when a file's bytes are corrupt") {
    std::string stored = read_file(bundle_wheel(builder.make_bundle_request(file)).wheel);
    write_file(file, stored.replace(stored.find("print(1)"), 5, "PRINT"));
    CHECK_THAT(get_error(), says("corrupt zip archive") && says("CRC"));
  }
  SECTION("for its name") {
    CHECK_THROWS_WITH(read_metadata(builder.work_directory / "demo.zip"), says("demo.zip does not exist"));
    write_file(builder.work_directory / "demo.zip", "");
    CHECK_THROWS_WITH(read_metadata(builder.work_directory / "demo.zip"),
                      says("its name is not of the form"));
    CHECK_THROWS_WITH(read_metadata(builder.work_directory / "absent-1-py3-none-any.whl"),
                      says("there is no file"));
  }
}

TEST_CASE("a written wheel is sorted, keeps modes, and has the same bytes in any order and time zone") {
  const WheelBuilder builder;
  const fs::path file = builder.make_wheel({});
  auto entries = builder.make_entries({{"demo/tool", "#!/bin/sh\n"}, {"zoo.py", std::string(5000, '#')}});
  entries.at(2).mode = S_IFREG | 0755;
  write_raw_zip(file, entries);
  const std::string first = read_file(finalize_wheel(file, builder.target.arch, "", builder.work_directory,
                                                     builder.work_directory / "first"));

  std::reverse(entries.begin(), entries.end());
  write_raw_zip(file, entries);
  setenv("TZ", "EAST-13", 1);
  tzset();
  const fs::path second = finalize_wheel(file, builder.target.arch, "", builder.work_directory,
                                         builder.work_directory / "second");
  unsetenv("TZ");
  tzset();

  CHECK(read_file(second) == first);
  const auto written = read_raw_zip(second);
  CHECK(written.at(0).name == "demo/tool");
  CHECK(written.at(0).mode == (S_IFREG | 0755));
  CHECK(written.at(1).mode == (S_IFREG | 0644));
  CHECK(written.back().name == "demo-1.0.dist-info/WHEEL");
  CHECK(first.size() < 5000);
  CHECK(fs::file_size(bundle_wheel(builder.make_bundle_request(file)).wheel) > 5000);
}

TEST_CASE("Python reads what is written: accents, commas and quotes, with their RECORD") {
  const WheelBuilder builder;
  const fs::path file = builder.make_wheel({}, "py3-none-any");
  const std::string name = "demo/caf\u00e9, \"noir\".txt";
  capture_output(
      {"python3", "-c",
       "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'a') as z: z.writestr(sys.argv[2], 'abc')",
       file, name});
  const fs::path finished =
      finalize_wheel(file, builder.target.arch, "", builder.work_directory, builder.work_directory / "out");
  CHECK(capture_output({"python3", "-c", R"(
import csv, sys, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
rows = {row[0]: row[1:] for row in csv.reader(wheel.read('demo-1.0.dist-info/RECORD').decode().splitlines())}
print(wheel.testzip(), wheel.read(sys.argv[2]), *rows[sys.argv[2]]))",
                        finished, name}) ==
        "None b'abc' sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0 3\n");
  CHECK_THAT(builder.get_findings(finished), is_clean());
}

}  // namespace t4p::wheel::test
