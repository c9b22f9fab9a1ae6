// The launcher's cache, with a shell script as the compiler.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cache/cached_compile.hpp"
#include "cache/storage.hpp"
#include "cache/system_calls.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/strings.hpp"
#include "testing.hpp"

using namespace t4p;

namespace {

class ShellCompiler {
 public:
  // Makes the tracer fall back to ptrace.
  bool has_other_seccomp_listener = false;

  fs::path get_path(const std::string& name) const { return directory_.path() / name; }

  // Returns the statistics event: "h", "m", or "" after a failure.
  std::string compile(const std::string& script) const {
    fs::remove(get_path("statistics"));
    const pid_t child = fork();
    if (child == 0) {
      if (chdir(directory_.path().c_str()) != 0 || dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0)
        _exit(1);
      if (has_other_seccomp_listener) install_listener();
      cache::run_cached_compile({"/bin/sh", {"sh", "-c", script}},
                                {.directory = get_path("cache"), .records_directory = directory_.path()},
                                [] {});
      _exit(0);
    }
    waitpid(child, nullptr, 0);
    return try_read_file(get_path("statistics")).value_or("");
  }

 private:
  static void install_listener() {
    sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const sock_fprog program{1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
  }

  TempDirectory directory_;
};

}  // namespace

TEST_CASE("a result is replayed only while the files that descendants read are unchanged") {
  ShellCompiler compiler;
  compiler.has_other_seccomp_listener = GENERATE(false, true);
  for (const auto& [content, event] : {std::pair{"a", "m"}, {"a", "h"}, {"b", "m"}, {"a", "h"}}) {
    write_file(compiler.get_path("input"), content);
    CHECK(compiler.compile("cat input | cat >output") == event);
    CHECK(read_file(compiler.get_path("output")) == content);
  }
}

TEST_CASE("the entries of a listed directory are an input") {
  const ShellCompiler compiler;
  write_file(compiler.get_path("headers/a"), "");
  CHECK(compiler.compile("echo headers/* >output") == "m");
  CHECK(compiler.compile("echo headers/* >output") == "h");
  write_file(compiler.get_path("headers/b"), "");
  CHECK(compiler.compile("echo headers/* >output") == "m");
}

TEST_CASE("the previous content of an output is an input if the compile read it") {
  const ShellCompiler compiler;
  for (const auto& [content, event] : {std::pair{"1", "m"}, {"2", "m"}, {"1", "h"}}) {
    write_file(compiler.get_path("module"), content + std::string("\n"));
    CHECK(compiler.compile("read -r old <module; echo $((old + 1)) >module") == event);
    CHECK(std::stoi(read_file(compiler.get_path("module"))) == std::stoi(content) + 1);
  }
}

TEST_CASE("a compile whose effects cannot be proven is not replayed") {
  const ShellCompiler compiler;
  const std::string script =
      GENERATE("echo line >>log", "cat >output", "cd /; cat etc/passwd >/dev/null", "ln -sf a link");
  CHECK(compiler.compile(script) == "m");
  CHECK(compiler.compile(script) == "m");
}

TEST_CASE("a failed compile is not replayed") {
  const ShellCompiler compiler;
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK(compiler.compile("echo partial >output; exit 1").empty());
}

TEST_CASE("a truncated cache entry is a miss, and is replaced") {
  const ShellCompiler compiler;
  compiler.compile("echo text >output");
  for (const auto& entry : fs::recursive_directory_iterator(compiler.get_path("cache"))) {
    if (entry.is_regular_file()) fs::resize_file(entry.path(), entry.file_size() - 1);
  }
  CHECK(compiler.compile("echo text >output") == "m");
  CHECK(compiler.compile("echo text >output") == "h");
}

TEST_CASE("local storage evicts the least recently used entry") {
  const TempDirectory directory;
  cache::LocalStorage storage(directory.path(), uint64_t{16} * 250);
  const std::string entry(100, 'x');
  for (const std::string key : {"a1", "a2"}) {
    storage.put_entry(key, entry);
    fs::last_write_time(directory.path() / "v1/a" / key,
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  storage.get_entry("a1");
  storage.put_entry("a3", entry);
  CHECK(Strings{storage.get_entry("a1"), storage.get_entry("a2"), storage.get_entry("a3")} ==
        Strings{entry, "", entry});
}
