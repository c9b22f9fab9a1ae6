#include "test_server.hpp"

namespace t4p::fetch {
namespace {

struct Archives : TestServer {
  void fetch(const std::string& name) const {
    const fs::path file = top / name;
    fetch_url({.origin = "file://" + file.string(), .sha256 = sha256_file(file)}, out, fetcher);
  }
};

TEST_CASE_METHOD(Archives, "an archive's single top directory is stripped") {
  const std::string pack =
      GENERATE("tar czf pack p-1", "tar cJf pack --format=pax ./p-1", "python3 -m zipfile -c pack p-1");
  run_shell("mkdir -p p-1/p-1; echo text > p-1/p-1/café.txt; install -m 700 /dev/null p-1/run\n" + pack);
  fetch("pack");
  CHECK(list_directory(out) == std::vector{out / "p-1", out / "run"});
  CHECK(read_file(out / "p-1/café.txt") == "text\n");
  CHECK(get_mode(out / "run") == 0755);
}

TEST_CASE_METHOD(Archives, "links and times are kept, owners and special modes are not") {
  run_shell(
      "mkdir d; echo a > d/a; chmod 4600 d/a; ln d/a hard; ln -s d/a soft; mkfifo pipe; touch -d @1000 d/a\n"
      "tar cf pack --owner=1234 d hard soft pipe");
  fetch("pack");
  CHECK(list_directory(out) == std::vector{out / "d", out / "hard", out / "soft"});
  CHECK(fs::read_symlink(out / "soft") == "d/a");
  CHECK(run_shell("stat -c '%a %u %Y %h' out/hard") == "644 " + std::to_string(getuid()) + " 1000 2");
}

TEST_CASE_METHOD(Archives, "a plain file is copied under its name") {
  const std::string content = GENERATE("", "print('hello')\n");
  write_file(top / "files/one.py", content);
  fetch_url({.origin = get_url("files/one.py?raw=1"), .sha256 = sha256(content)}, out, fetcher);
  CHECK(read_file(out / "one.py") == content);
  CHECK(get_mode(out / "one.py") == 0644);
}

TEST_CASE_METHOD(Archives, "a program with a zip archive at its end is not extracted") {
  run_shell("echo a > a; python3 -m zipfile -c a.zip a; cat /bin/true a.zip > tool");
  fetch("tool");
  CHECK(sha256_file(out / "tool") == sha256_file(top / "tool"));
  CHECK(get_mode(out / "tool") == 0755);
}

TEST_CASE_METHOD(Archives, "an archive cannot write outside its directory") {
  const auto [pack, cause] = GENERATE(table<std::string, std::string>({
      {"tar cPf pack --transform 's,a,../../beside/a,' a", "leads outside the source directory"},
      {"tar cPf pack --transform \"s,a,$PWD/beside/a,\" a", "leads outside the source directory"},
      {"ln -s $PWD/beside link; tar cf pack --transform 's,^a$,link/a,' link a", "symlink"},
      {"ln a b; tar cPf pack --transform 's,^a$,../../a,RS' a b", "leads outside the source directory"},
      {"ln a b; ln -s $PWD link; tar cf pack --transform 's,^a$,link/a,RS' link a b", "symlink"},
  }));
  run_shell("mkdir beside; echo a > a\n" + pack);
  CHECK_THAT(catch_error([&] { fetch("pack"); }).what(), says("cannot unpack") && says(cause));
  CHECK(fs::is_empty(top / "beside"));
  CHECK(fs::is_empty(out));
}

TEST_CASE_METHOD(Archives, "a truncated archive is an error") {
  run_shell("head -c 100000 /dev/urandom > a; tar czf pack a; truncate -s 90000 pack");
  CHECK_THAT(catch_error([&] { fetch("pack"); }).what(), says("cannot unpack") && says("runcated"));
}

}  // namespace
}  // namespace t4p::fetch
