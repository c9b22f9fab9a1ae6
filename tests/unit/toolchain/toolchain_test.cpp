#include "t4p/toolchain/toolchain.hpp"

#include "t4p/rootfs/dpkg.hpp"
#include "testing.hpp"

using namespace t4p;

namespace {

toolchain::Toolchain create_toolchain(const std::string& flags, const std::string& macros) {
  const TempDirectory directory;
  const StringMap files{{"flags", flags},
                        {"macros", macros},
                        {"includes-c", "/c\n"},
                        {"includes-c++", "/c++\n/c\n"},
                        {"library-directory", "/l"},
                        {"cc1", "/p/cc1"},
                        {"make-host", "arm"},
                        {"packages", "gcc 12"}};
  for (const auto& [name, text] : files) write_file(directory.path() / name, text);
  return toolchain::read_toolchain(directory.path());
}

}  // namespace

TEST_CASE("native tools take the defaults of the target's compiler, not those of its triplet") {
  const auto debian =
      create_toolchain("-mfloat-abi=hard\n-mthumb\n-mlibarch=armv7-a+fp\n-march=armv7-a+fp\n",
                       "#define __arm__ 1\n#define __thumb__ 1\n#define __PIE__ 2\n#define _TIME_BITS 64\n");
  const auto raspbian =
      create_toolchain("-mfloat-abi=hard\n-mfpu=vfp\n-march=armv6+fp\n", "#define __arm__ 1\n");
  CHECK(join(debian.gcc.flags, " ") == "-mfloat-abi=hard -mthumb -march=armv7-a+fp");
  CHECK(join(raspbian.gcc.flags, " ") ==
        "-mfloat-abi=hard -mfpu=vfp -march=armv6+fp -marm -fno-PIE -no-pie -U_TIME_BITS -U_FILE_OFFSET_BITS");
  CHECK(debian.identity != raspbian.identity);
  CHECK(debian.gcc.cxx_includes == Strings{"/c++"});
}

TEST_CASE("a native tool matches its program by upstream version") {
  CHECK(rootfs::get_upstream_version("4:12.2.0-14+rpi1") == "12.2.0");
  CHECK(rootfs::get_upstream_version("1.21.22+rpi1") == "1.21.22");
  CHECK(rootfs::get_upstream_version("3.0.11+dfsg-2+b1") == "3.0.11+dfsg");
}
