#include "test_server.hpp"

namespace t4p::fetch {
namespace {

constexpr size_t history_bytes = 300'000;

// git/app has the commits "huge", "old", "tagged" and "tip", and the branch "side". Each writes its name to
// the file "state". Only the first is large.
struct Repositories : TestServer {
  Repositories() {
    run_git_script("create app; head -c " + std::to_string(history_bytes) +
                   " /dev/urandom > huge; save huge\n"
                   "rm huge; save old; save tagged; git tag light; git tag -am release v1.0\n"
                   "git checkout -qb side; save side; git checkout -q main\n"
                   "install -Dm755 /dev/null bin/run; ln -s state link; save tip");
  }

  // git/outer has git/middle at deps/middle, which has app's "old" at inner.
  void create_nested_submodules(const std::string& inner_url) const {
    run_git_script("create middle; pin inner " + inner_url +
                   " app main~2; save middle\n"
                   "create outer; pin deps/middle ../middle middle main; save outer");
  }

  std::string resolve_commit(const std::string& name) const {
    return run_git_script("git -C git/app rev-parse " + name);
  }
  std::string fetch(const config::Source& source) const { return fetch_git(source, out, fetcher).commit; }
  std::string read_state(const std::string& directory = ".") const {
    return trim(read_file(out / directory / "state"));
  }
  Error get_fetch_error(const config::Source& source) const {
    return catch_error([&] { fetch(source); });
  }
};

TEST_CASE_METHOD(Repositories, "each kind of revision is fetched without its history") {
  const std::string origin = GENERATE(true, false) ? get_url("git/app") : (top / "git/app").string();
  const std::map<std::string, config::Source> sources{
      {"main", {.origin = origin}},
      {"side", {.origin = origin, .branch = "side"}},
      {"light", {.origin = origin, .tag = "light"}},
      {"v1.0^{}", {.origin = origin, .tag = "v1.0"}},
      {"main~1", {.origin = origin, .tag = "v1.0", .commit = resolve_commit("main~1")}},
      {"main~2", {.origin = origin, .commit = resolve_commit("main~2")}},
  };
  for (const auto& [name, source] : sources) {
    CAPTURE(name);
    fs::remove_all(out);
    CHECK(fetch(source) == resolve_commit(name));
    CHECK(read_state() == run_git_script("git -C git/app show " + name + ":state"));
  }
  CHECK(count_bytes_served() < history_bytes / 4);
}

TEST_CASE_METHOD(Repositories, "the result has the files, their modes and links, and no repository") {
  fetch({.origin = get_url("moved/git/app")});
  CHECK(list_directory(out) == std::vector{out / "bin", out / "link", out / "state"});
  CHECK(get_mode(out / "bin/run") == 0755);
  CHECK(fs::read_symlink(out / "link") == "state");
}

TEST_CASE_METHOD(Repositories, "all fetched files have the same modification time") {
  fetch({.origin = top / "git/app"});
  CHECK(fs::last_write_time(out / "bin/run") == fs::last_write_time(out / "state"));
}

TEST_CASE_METHOD(Repositories, "a build that runs git gets the description of the fetched commit") {
  run_git_script(
      "cd git/app; echo 'import versioneer' > setup.py; save versioned; git tag v2.0; save later; save last");
  const std::string origin =
      GENERATE(true, false) ? get_url_with_login("user:secret", "git/app") : (top / "git/app").string();
  const std::map<std::string, config::Source> sources{
      {"main", {.origin = origin}},
      {"v2.0", {.origin = origin, .tag = "v2.0"}},
      {"main~1", {.origin = origin, .commit = resolve_commit("main~1")}}};
  for (const auto& [name, source] : sources) {
    CAPTURE(name);
    fs::remove_all(out);
    CHECK_FALSE(fetch_git(source, out, fetcher).metadata_hash.empty());
    CHECK(
        run_git_script(
            "cd out; git describe --dirty; git describe --dirty --tags --long; git rev-list --count HEAD") ==
        run_git_script("cd git/app; set " + name +
                       "; git describe $1; git describe --tags --long $1; git rev-list --count $1"));
    CHECK(run_git_script("cd out; git status --porcelain; grep -rl secret .git || true").empty());
    CHECK(run_git_script("cd out; git cat-file -e " + resolve_commit("main~6:huge") + " || echo absent") ==
          "absent");
  }
}

TEST_CASE_METHOD(Repositories, "a new tag changes the metadata hash of the same commit") {
  const auto fetch_hash = [&](const char* directory) {
    return fetch_git({.origin = top / "git/app"}, top / directory, fetcher, {BuildHints::GitUse::always})
        .metadata_hash;
  };
  const std::string before = fetch_hash("first");
  run_git_script("git -C git/app tag v2.0");
  CHECK(fetch_hash("second") != before);
}

TEST_CASE_METHOD(Repositories, "an invalid branch name beside a pinned commit leaves HEAD detached") {
  fetch_git({.origin = top / "git/app", .branch = "a..b", .commit = resolve_commit("main")}, out, fetcher,
            {BuildHints::GitUse::always});
  CHECK(trim(read_file(out / ".git/HEAD")) == resolve_commit("main"));
}

TEST_CASE_METHOD(Repositories, "git is needed unless a git source is known not to run it") {
  config::Recipe recipe{.version = "1.0",
                        .sources = {{.kind = config::Source::Kind::git, .origin = top / "git/app"}},
                        .artifacts = {"dist/*.whl"}};
  CHECK_FALSE(needs_git(recipe, {}));
  run_git_script("cd git/app; echo 'import versioneer' > setup.py; save versioned");
  CHECK(needs_git(recipe, {}));
  recipe.sources[0].origin = get_url("git/app");
  CHECK(needs_git(recipe, {}));
  recipe.env["PYTORCH_BUILD_VERSION"] = "1.0";
  CHECK_FALSE(needs_git(recipe, {}));
  CHECK(list_requests().empty());
}

TEST_CASE_METHOD(Repositories, "the history is fetched if the server does not allow fetching by commit id") {
  run_git_script("git -C git/app config uploadpack.allowAnySHA1InWant false");
  fetch({.origin = get_url("git/app"), .commit = resolve_commit("main~2")});
  CHECK(read_state() == "old");
  CHECK(count_bytes_served() > history_bytes);
  CHECK_THAT(log, says("whole history"));
}

TEST_CASE_METHOD(Repositories, "a wrong revision or URL is named, and not retried") {
  const std::string origin = get_url("git/app");
  const Error tag = get_fetch_error({.origin = origin, .tag = "v1.1", .location = {"r.yaml", 3, 5}});
  CHECK_THAT(tag.render(), says("r.yaml:3:5") && says("no tag 'v1.1'") && says("did you mean 'v1.0'"));
  CHECK_THAT(get_fetch_error({.origin = origin, .branch = "sied"}).render(), says("did you mean 'side'"));
  CHECK_THAT(get_fetch_error({.origin = origin, .tag = "v1.0", .commit = resolve_commit("main")}).what(),
             says("names the commit " + resolve_commit("main~1") + ", not " + resolve_commit("main")));
  CHECK_THAT(get_fetch_error({.origin = origin, .commit = std::string(40, '1')}).what(),
             says("no commit 1111"));
  CHECK_THAT(get_fetch_error({.origin = get_url("git/absent")}).what(), says("404"));
  CHECK_THAT(log, !says("trying again"));
}

TEST_CASE_METHOD(Repositories, "submodules are fetched recursively and shallowly, by relative URLs too") {
  create_nested_submodules("../app");
  fetch({.origin = GENERATE(true, false) ? get_url("git/outer/") : "file://" + (top / "git/outer").string()});
  CHECK(read_state("deps/middle") == "middle");
  CHECK(read_state("deps/middle/inner") == "old");
  CHECK(run_shell("find out -name .git -o -name 't4p-*'").empty());
  CHECK(count_bytes_served() < history_bytes / 4);
}

TEST_CASE_METHOD(Repositories, "an unreachable submodule can be skipped or redirected") {
  create_nested_submodules("../gone");
  config::Source source{.origin = get_url("git/outer")};
  const std::string path = "deps/middle/inner";
  SECTION("the error has a hint for each") {
    const Error error = get_fetch_error(source);
    CHECK(error.code == ExitCode::step_failed);
    CHECK_THAT(error.render(),
               says("git/gone") && says("{" + path + ": skip}") && says("{" + path + ": URL}"));
  }
  SECTION("skipped") {
    source.submodules = {{.path = path, .skip = true}};
    fetch(source);
    CHECK(fs::is_empty(out / path));
  }
  SECTION("redirected") {
    source.submodules = {{.path = path, .url = top / "git/app"}};
    fetch(source);
    CHECK(read_state(path) == "old");
  }
  SECTION("all skipped") {
    source.fetch_submodules = false;
    fetch(source);
    CHECK(fs::is_empty(out / "deps/middle"));
  }
  SECTION("mistyped") {
    source.submodules = {{.path = "deps/middle/iner", .skip = true}};
    CHECK_THAT(get_fetch_error(source).render(),
               says("no submodule at") && says("did you mean '" + path + "'"));
  }
}

TEST_CASE_METHOD(Repositories, "a remote repository cannot name a local one") {
  create_nested_submodules(shell_quote((top / "git/app").string()));
  CHECK_THAT(get_fetch_error({.origin = get_url("git/outer")}).what(), says("may only name http"));
}

TEST_CASE_METHOD(Repositories, "a tree cannot write outside its directory") {
  run_git_script(
      R"sh(cd git/app; tree=$(printf '040000 tree %s\t..\n' "$(git rev-parse main^{tree})" | git mktree)
    git branch unsafe "$(git commit-tree -m unsafe "$tree")")sh");
  CHECK_THAT(get_fetch_error({.origin = top / "git/app", .branch = "unsafe"}).what(),
             says("unsafe path '..'"));
  CHECK_FALSE(fs::exists(top / "state"));
}

TEST_CASE_METHOD(Repositories, "git retries transient errors, a bounded number of times") {
  fetch({.origin = get_url(GENERATE("busy-2/git/app", "drop-2/git/app"))});
  CHECK(read_state() == "tip");
  CHECK_THAT(get_fetch_error({.origin = get_url("busy-9/git/app")}).what(),
             says("503") && says("4 attempts"));
}

TEST_CASE_METHOD(Repositories, "a stalled git fetch ends on a stop signal or a timeout") {
  const config::Source source{.origin = get_url("stall/git/app")};
  CHECK(interrupt_during([&] { fetch(source); }) == 128 + SIGTERM);
  fetcher.max_attempts = 1;
  fetcher.stall_timeout = std::chrono::seconds(1);
  CHECK_THAT(get_fetch_error(source).what(), says("timed out"));
}

TEST_CASE_METHOD(Repositories, "offline, only local repositories are available") {
  fetcher.offline = true;
  const Error error = get_fetch_error({.origin = get_url("git/app")});
  CHECK(error.code == ExitCode::missing_host_requirement);
  CHECK_THAT(error.what(), says("offline"));
  CHECK(fetch({.origin = top / "git/app"}) == resolve_commit("main"));
}

TEST_CASE_METHOD(Repositories, "a repository's password is sent but never shown") {
  CHECK_THAT(get_fetch_error({.origin = get_url_with_login("user:mistaken", "git/app")}).what(),
             says("authentication") && !says("mistaken"));
  fetch({.origin = get_url_with_login("user:secret", "git/app")});
  CHECK(read_state() == "tip");
  CHECK_THAT(log, !says("secret") && !says("trying again"));
}

TEST_CASE_METHOD(Repositories, "git takes the environment's proxy and certificates") {
  const std::string origin = get_tls_url("git/app");
  CHECK_THAT(get_fetch_error({.origin = origin}).hint, says("SSL_CERT_FILE"));
  setenv("SSL_CERT_FILE", (top / "ca.pem").c_str(), 1);
  setenv("https_proxy", get_url("").c_str(), 1);
  fetch({.origin = origin});
  CHECK(read_state() == "tip");
  CHECK_THAT(list_requests().at(0), says("0 localhost:"));
}

TEST_CASE_METHOD(Repositories, "git takes a proxy for plain HTTP too") {
  setenv("http_proxy", get_url("").c_str(), 1);
  fetch({.origin = get_url("git/app")});
  CHECK_THAT(list_requests().at(0), says(" http://127.0.0.1:"));
}

}  // namespace
}  // namespace t4p::fetch
