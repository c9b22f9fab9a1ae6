// The git metadata in the copy of a checkout, compared with what git reports in the original.

#include "local_source.hpp"

namespace t4p::fetch {
namespace {

struct VersionedCheckout : LocalSource {
  VersionedCheckout() {
    run_in_source(R"(git init -qb main; echo SECRET > deleted; commit; rm deleted; create_files a python/b
      echo '[tool.setuptools_scm]' | tee python/pyproject.toml > pyproject.toml; commit; git tag -am release v1.0)");
  }

  std::string describe_head(const fs::path& directory) const {
    return run_git_script("cd " + directory.string() +
                          R"(; git describe --always --dirty; git describe --always --dirty --tags --long
      git rev-parse HEAD; git rev-list --count HEAD; git log -1 --format=%cI; git rev-parse --is-shallow-repository
      git diff --quiet HEAD || echo modified)");
  }
};

TEST_CASE_METHOD(VersionedCheckout, "git describes the copy as it describes the checkout") {
  const auto [change, directory] = GENERATE(table<std::string, std::string>({
      {"create_files untracked; touch a", "src"},
      {"commit; git tag v1.1; commit; git gc -q", "src"},
      {"git tag -d v1.0", "src"},
      {"git tag -am nested v2 v1.0 2>/dev/null; git tag -d v1.0; git tag -f tree HEAD^{tree}", "src"},
      {"git checkout -qb side; commit side; git checkout -q main; commit; git merge -q --no-edit side",
       "src"},
      {"echo changed > a", "src"},
      {"rm a", "src"},
      {"create_files new; git add new", "src"},
      {"commit", "src/python"},
      {"echo changed > a", "src/python"},
      {"create_files other/c; commit; git sparse-checkout set --cone --sparse-index python", "src"},
      {"git worktree add -q ../linked; cd ../linked; commit", "linked"},
      {"commit; git clone -q --depth=2 file://$PWD ../shallow", "shallow"},
      {"create lib; save lib; cd $top/src; git -c protocol.file.allow=always submodule -q add ../git/lib; "
       "commit; touch lib/new",
       "src"},
  }));
  CAPTURE(change, directory);
  run_in_source(change);
  source.origin = top / directory;
  copy_source();
  CHECK(describe_head(out) == describe_head(source.origin));
}

TEST_CASE_METHOD(VersionedCheckout, "a submodule that runs git gets its own description") {
  run_in_source(
      "create lib; echo 'git describe' > CMakeLists.txt; save lib; git tag v7; cd $top/src\n"
      "git -c protocol.file.allow=always submodule -q add ../git/lib; commit");
  copy_source();
  CHECK(describe_head(out / "lib") == describe_head(top / "src/lib"));
}

TEST_CASE_METHOD(VersionedCheckout, "a checkout below the source gets its description if a step runs in it") {
  run_shell("mkdir workspace; mv src workspace");
  source.origin = top / "workspace";
  recipe.steps = {{.directory = "src/python"}};
  copy_source();
  CHECK(describe_head(out / "src") == describe_head(top / "workspace/src"));
}

TEST_CASE_METHOD(VersionedCheckout, "the copy's HEAD has the tracked files, as setuptools-scm lists them") {
  run_in_source("create_files untracked");
  copy_source();
  CHECK(run_git_script("git -C out archive HEAD | tar t | xargs") ==
        "a pyproject.toml python/ python/b python/pyproject.toml");
}

TEST_CASE_METHOD(VersionedCheckout, "a patch does not make the copy dirty") {
  copy_source();
  CHECK(run_git_script("echo patched > out/a; git -C out describe --dirty") == "v1.0");
}

TEST_CASE_METHOD(VersionedCheckout, "the copy has no configuration, hook, old content or other branch") {
  run_in_source(
      R"(git remote add origin https://user:SECRET@example.invalid/a; echo SECRET > .git/hooks/pre-push
    git checkout -qb other; commit SECRET; git tag -am SECRET v9; git checkout -q main
    echo SECRET > a; git stash -q; echo SECRET > a; commit; echo public > a)");
  copy_source();
  CHECK_THAT(run_git_script(
                 "cd out; git cat-file --batch-all-objects --batch | tr -d '\\0'; grep -ra SECRET . || true"),
             says("public") && !says("SECRET"));
}

TEST_CASE_METHOD(VersionedCheckout, "the hash covers what can change the version") {
  const auto [change, expected] = GENERATE(table<std::string, bool>({
      {"commit", true},
      {"git tag v1.1", true},
      {"git rm -q --cached a", true},
      {"touch a; git gc -q; git checkout -qb other; commit; git tag v2; git checkout -q --detach main",
       false},
      {"cd ..; mv src old; git clone -q old src", false},
  }));
  CAPTURE(change);
  CHECK(changes_hash(change) == expected);
}

TEST_CASE_METHOD(LocalSource, "only a build that runs git gets a repository and the git package") {
  const auto [files, step, expected] = GENERATE(table<std::string, std::string, bool>({
      {"echo 'requires = [\"hatch-vcs\"]' > pyproject.toml", "", true},
      {"echo 'import versioneer' > setup.py", "", true},
      {"mkdir tools; echo 'from tools import ver' > setup.py; echo \"run(['git', 'describe'])\" > "
       "tools/ver.py",
       "", true},
      {"echo 'COMMAND ${GIT_EXECUTABLE} describe' > CMakeLists.txt", "", true},
      {"mkdir -p a/b; echo 'use_scm_version=True' > a/b/setup.py", "", true},
      {"echo 'V := $(shell git describe)' > Makefile", "make", true},
      {"", "git describe --tags", true},
      {"echo '# git describe' > setup.py; echo 'git describe' | tee Makefile > release.sh", "", false},
  }));
  CAPTURE(files, step);
  run_in_source("git init -q\n" + files + "\ncommit");
  recipe.sources = {source};
  recipe.steps = {{.run = {step}, .directory = "./a/b/"}};
  copy_source();
  CHECK(fs::exists(out / ".git") == expected);
  CHECK(needs_git(recipe, exclusions) == expected);
  CHECK(changes_hash("commit") == expected);
}

TEST_CASE_METHOD(VersionedCheckout, "a vendored project does not get the version of the checkout around it") {
  run_in_source(
      GENERATE("touch python/PKG-INFO", "echo 'fallback_version = \"2\"' >> python/pyproject.toml"));
  source.origin = top / "src/python";
  copy_source();
  CHECK_FALSE(fs::exists(out / ".git"));
}

}  // namespace
}  // namespace t4p::fetch
