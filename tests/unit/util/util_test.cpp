#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/process.hpp"
#include "t4p/util/redaction.hpp"
#include "testing.hpp"

using namespace t4p;

TEST_CASE("a quoted word reaches a shell as it is") {
  for (const std::string word : {"", "plain", "a b", "it's", "$(id) `id` \"*\"\n;"}) {
    CHECK(capture_output({"sh", "-c", "printf %s " + shell_quote(word)}) == word);
  }
}

TEST_CASE("credentials are hidden in every URL") {
  CHECK(redact("get https://me:p@ss@a.invalid/x@y and http://b.invalid/@z") ==
        "get https://***@a.invalid/x@y and http://b.invalid/@z");
}

TEST_CASE("a near miss is suggested, and a far one gets the choices") {
  CHECK(suggest("pakages", {"name", "packages"}) == "did you mean 'packages'?");
  CHECK(suggest("zzzzzzz", {"name", "packages"}) == "the choices are: name, packages");
}

TEST_CASE("hashes are SHA-256, and fields keep their bounds") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(Sha256().field("ab").field("c").hex() != Sha256().field("a").field("bc").hex());
}

TEST_CASE("no link leads out of a root") {
  const TempDirectory root;
  write_file(root.path() / "etc/passwd", "inside");
  fs::create_symlink("/etc/passwd", root.path() / "absolute");
  fs::create_symlink("../../../../etc/hosts", root.path() / "climbing");
  CHECK(resolve_in_root(root.path(), "absolute") == root.path() / "etc/passwd");
  CHECK_FALSE(resolve_in_root(root.path(), "climbing"));
}

TEST_CASE("a command's end is reported") {
  const auto quiet = [](std::string_view) {};
  CHECK(run({.argv = {"sh", "-c", "exit 7"}}, quiet) == 7);
  CHECK(run({.argv = {"sh", "-c", "kill -9 $$"}}, quiet) == 137);
  CHECK_THROWS_WITH(capture_output({"sh", "-c", "echo sorry >&2; false"}), "sh failed: sorry");
  CHECK_THROWS_WITH(capture_output({"t4p-no-such-program"}), says("cannot run t4p-no-such-program"));
}

TEST_CASE("sizes and durations need a number and a unit") {
  CHECK(parse_size("1.5G") == 3ULL << 29);
  CHECK(parse_size("2KiB") == 2048);
  CHECK(parse_duration("1.5h") == std::chrono::minutes(90));
  for (const char* text : {"", "5", "G", "-1G", "1e3G", "nanG", "infG", "1 G", "99999999999T"})
    CHECK_FALSE(parse_size(text));
  CHECK_FALSE(parse_duration("99999d"));
  CHECK(format_size(3ULL << 29) == "1.5 GiB");
}

TEST_CASE("only a missing path counts as an absent file") {
  const TempDirectory directory;
  write_file(directory.path() / "file", "");
  fs::create_symlink("loop", directory.path() / "loop");
  CHECK_FALSE(try_read_file(directory.path() / "missing"));
  CHECK_FALSE(try_read_file(directory.path() / "file/below"));
  CHECK_THROWS_WITH(try_read_file(directory.path()), says("Is a directory"));
  CHECK_THROWS_WITH(list_directory(directory.path() / "loop"), says("symbolic links"));
}
