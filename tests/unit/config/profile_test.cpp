#include "workspace.hpp"

namespace t4p::config {
namespace {

TEST_CASE_METHOD(Workspace, "every shipped profile loads, with the properties of its CPU and suite") {
  const auto listings = list_profiles();
  CHECK(listings.size() >= 11);
  for (const auto& listing : listings) {
    CAPTURE(listing.name);
    const Profile loaded = load_named(listing.name, {}, {}).profile;
    std::string python = loaded.target.python;
    std::erase(python, '.');
    CHECK(listing.name.ends_with("-py" + python) == matches_any({"*-py[0-9]*"}, listing.name));
    CHECK(fs::exists(loaded.debian.key.file));
    CHECK(matches_any(loaded.never_bundle, "libc.so.6"));
    CHECK_FALSE(matches_any(loaded.never_bundle, "libcrypto.so.3"));
  }
}

TEST_CASE_METHOD(Workspace, "a CPU's properties depend on the arch") {
  const Target target_32_bit = load_named("pi3-py313", {}, {}).profile.target;
  CHECK((target_32_bit.arch.bits == 32 && target_32_bit.arch.qemu == "arm" &&
         target_32_bit.cpu.qemu_model == "cortex-a7"));
  CHECK_THAT(target_32_bit.cpu.cpuinfo, says("\nCPU part\t: 0xd03\n"));
  const Target target_64_bit = load_profile("extends: pi5-py313\ntarget: {cpu: cortex-a53}").target;
  CHECK((target_64_bit.cpu.qemu_model == "cortex-a53" && target_64_bit.page_size == 16384));
}

TEST_CASE_METHOD(Workspace, "an archive with its own key does not replace Debian's") {
  settings = {{"mirror", "http://127.0.0.1/m"}};
  CHECK(load_named("pi3-py313", {}, settings).profile.debian.mirror == "http://127.0.0.1/m");
  settings["key_fingerprint"] = "abcd " + std::string(36, '0');
  const Profile zero = load_named("pizerow-py39", {}, settings).profile;
  CHECK(zero.system.mirror == "http://127.0.0.1/m");
  CHECK(zero.system.key.fingerprints == Strings{"ABCD" + std::string(36, '0')});
  CHECK((zero.debian.mirror.empty() && zero.debian.components == Strings{"main"}));
  CHECK(zero.debian.key.file.filename() == "debian-bullseye.gpg");
  CHECK(get_debian_archive(zero, "trixie").key.file.filename() == "debian-trixie.gpg");
}

TEST_CASE_METHOD(Workspace, "extends merges maps, replaces lists and keys, and drops maturity") {
  write_file(root / "boards/key.gpg", "");
  write_file(root / "boards/parent.yaml", R"(extends: pizerow-py311
maturity: tested
target: {cflags: [-a, -b]}
system: {debian: {key: {file: key.gpg, fingerprints: [)" +
                                              std::string(40, '1') + "]}}}");
  const Profile child = load_profile(R"(extends: boards/parent.yaml
target: {cflags: [-c]}
overrides: [{when: {bits: 32}, memory: 6G, env: {A: "${{ profile }} ${{ python }}"}}])");
  CHECK((child.name == "p" && child.maturity == "planned" && child.target.cpu.name == "arm1176"));
  CHECK(child.target.cflags == Strings{"-c"});
  CHECK(child.system.key.file == root / "boards/key.gpg");
  CHECK_FALSE(child.system.key.download);
  CHECK(child.memory == uint64_t{6} << 30);
  CHECK(child.env == StringMap{{"A", "p 3.11"}});
}

TEST_CASE_METHOD(Workspace, "errors in a profile are reported at their position") {
  const std::string start = "extends: pi3-py313\n";
  expect_errors(
      {
          {start + "target: {cpu: a64fx}", "2:15", "does not suit the arch armv7l", "cortex-a7"},
          {start + "target: {arch: armv7}", "2:16", "not a known arch", "'armv7l'"},
          {start + "target: {page_size: 8K}", "2:21", "not a page size"},
          {start + "system: {debian: {architecture: arm64}}", "2:33", "does not suit the arch", "aarch64"},
          {start + "system: {debian: {suite: trixy}}", "2:26", "not a known suite", "'trixie'"},
          {start + "system: {debian: {key: {file: k}}}", "2:24", "'fingerprints' is missing", "under 'key'"},
          {"extends: board\ntarget: {arch: armv7l}", "2:9", "'cpu' is missing", "under 'target'"},
          {"extends: pi3-py331", "1:10", "no profile named", "did you mean 'pi3-py31"},
          {"extends: ./p.yaml", "1:10", "files extend each other", "remove"},
      },
      [&](const std::string& text) { load_profile(text); });
}

}  // namespace
}  // namespace t4p::config
