#include <fcntl.h>

#include "local_source.hpp"

namespace t4p::fetch {
namespace {

struct PlainTree : LocalSource {
  PlainTree() {
    run_in_source(
        "umask 077; mkdir empty; create_files a run store/old lib/store/kept lib/.git; chmod u+x run\n"
        "ln -s absent link; mkfifo pipe");
  }
};

TEST_CASE_METHOD(PlainTree, "a copy has normalized modes and its links, and no excluded path") {
  copy_source();
  CHECK(run_shell("cd out; find . -mindepth 1 -printf '%P:%y%m\\n' | LC_ALL=C sort | xargs") ==
        "a:f644 empty:d755 lib/store/kept:f644 lib/store:d755 lib:d755 link:l777 run:f755");
  CHECK(fs::read_symlink(out / "link") == "absent");
}

TEST_CASE_METHOD(PlainTree, "the hash covers exactly what is copied") {
  const auto [change, expected] = GENERATE(table<std::string, bool>({
      {"echo b > a", true},
      {"mv a b", true},
      {"chmod +x a", true},
      {"ln -sfn other link", true},
      {"rmdir empty", true},
      {"touch -d @0 a; chmod g+w a", false},
      {"create_files store/new dist/pi3-py313/result", false},
  }));
  CAPTURE(change);
  CHECK(changes_hash(change) == expected);
}

TEST_CASE_METHOD(PlainTree, "a single file is a valid source") {
  source.origin = top / "src/a";
  CHECK(list_copied_files() == "a");
}

TEST_CASE_METHOD(LocalSource, "a missing source is bad input") {
  source.origin = top / "absent";
  const Error error = catch_error([&] { compute_hash(); });
  CHECK(error.code == ExitCode::bad_input);
  CHECK_THAT(error.what(), says("absent: No such file"));
}

TEST_CASE_METHOD(LocalSource, "the copy of a checkout has the files that git does not ignore") {
  const std::string variation =
      GENERATE("", "git update-index --split-index", "git config core.ignoreCase true",
               "git config --global core.excludesFile $top/other; echo '*.txt' > $top/other",
               "git worktree add -q ../linked; cp -a $(ls -A | grep -vx .git) ../linked");
  CAPTURE(variation);
  run_in_source(R"(git init -q; mkdir -p ../config/git; echo '*.global' > ../config/git/ignore
    printf '%s\n' '*.local' '!b.global' > .git/info/exclude
    printf '%s\r\n' '# note' '**/vendor/' '*.data' '!keep/*.data' /top 'doc/**' '!doc/index' 'a/**/z' 'space  ' \
      '\#hash' 'build/' '!build/negated' '[xy]?.o' 'link/' > .gitignore
    create_files {.,sub,keep,keep/deep}/{top,f.data,F.DATA,vendor/f,a.global,b.global,c.local,x1.o,z1.o,n.txt} \
      doc/{index,other} a/{z,b/c/z,b/y} space '#hash' build/{negated,forced,other}
    printf '%s\n' '!vendor' '!*.local' '/n.txt' > sub/.gitignore; ln -s a link
    git add -f build/forced .gitignore; git commit -qm first
    )" + variation);
  if (fs::exists(top / "linked")) source.origin = top / "linked";
  for (const std::string directory : {"", "/sub"}) {
    source.origin += directory;
    CHECK(list_copied_files() ==
          run_git_script("git -C " + source.origin +
                         " ls-files -co --exclude-standard | LC_ALL=C sort | paste -sd' '"));
  }
}

TEST_CASE_METHOD(LocalSource, "a submodule has its own ignore rules") {
  run_git_script("create lib; echo '*.tmp' > .gitignore; touch kept.o; save lib");
  run_in_source(
      "git init -q; echo '*.o' > .gitignore; git -c protocol.file.allow=always submodule -q add ../git/lib\n"
      "commit; create_files lib/{new.o,new.tmp} top.{o,tmp}");
  CHECK(list_copied_files() ==
        ".gitignore .gitmodules lib/.gitignore lib/kept.o lib/new.o lib/state top.tmp");
}

TEST_CASE_METHOD(LocalSource, "no ignore rules apply to a tree that is no part of a checkout") {
  const std::string surroundings = GENERATE("", "git init -q ..; echo src > ../.gitignore", "git init -q ..");
  run_in_source("create_files PKG-INFO a.c; echo '*.c' > .gitignore; " + surroundings);
  CHECK(list_copied_files() == ".gitignore PKG-INFO a.c");
}

TEST_CASE_METHOD(LocalSource, "a checkout whose repository is missing is an error") {
  run_in_source("echo 'gitdir: ../absent' > .git");
  CHECK_THAT(catch_error([&] { compute_hash(); }).what(),
             says("cannot open the git checkout " + source.origin));
}

TEST_CASE_METHOD(LocalSource, "include selects ignored files and directories") {
  run_in_source(
      "git init -q; echo '*' > .gitignore; create_files .env gen/deep/a build/{x/a.bin,x/a.o,y/b.o}");
  source.include = {"./gen/", "build/*.bin"};
  CHECK(list_copied_files() == "build/x/a.bin gen/deep/a");
  CHECK_FALSE(fs::exists(out / "build/y"));
}

TEST_CASE_METHOD(LocalSource, "directories with only t4p's files are omitted") {
  run_in_source(
      R"(create_files a recipes/patches/fix.patch dist/{pi4-py313/a,own/a.whl,own/a.whl.manifest.json,own/b}
    mkdir profiles; echo 'extends: pi3-py313' > profiles/mine.yaml
    echo '{name: demo, source: {path: ..}, patches: [{file: patches/fix.patch}]}' > recipes/demo.yaml)");
  copy_source();
  CHECK(list_directory(out) == std::vector{out / "a"});
}

TEST_CASE_METHOD(LocalSource, "the file that receives t4p's standard error is omitted") {
  const pid_t child = run_in_child([&] {
    dup2(open_file(top / "src/log", O_WRONLY | O_CREAT).get(), STDERR_FILENO);
    copy_source();
    return 0;
  });
  REQUIRE(wait_for_exit(child) == 0);
  CHECK(fs::is_empty(out));
}

TEST_CASE_METHOD(LocalSource, "an earlier setuptools build is omitted outside a checkout too") {
  for (const char* name : {"setup.py", "build/lib/removed.py", "build/script.sh"})
    write_file(top / "src" / name, "");
  copy_source();
  CHECK(list_directory(out / "build") == std::vector{out / "build/script.sh"});
}

TEST_CASE_METHOD(LocalSource, "the project's files in directories that t4p uses are copied") {
  run_in_source(R"(git init -q; create_files dist/pi3-py313/tracked; commit
    create_files dist/{bundle.js,pi3-py313/result} recipes/__init__.py profiles/text.yaml
    echo '{name: cake, source: book}' > recipes/cake.yaml; echo '{name: demo, source: {path: ..}}' > recipes/demo.yaml)");
  CHECK(list_copied_files() ==
        "dist/bundle.js dist/pi3-py313/tracked profiles/text.yaml recipes/__init__.py recipes/cake.yaml");
}

TEST_CASE_METHOD(LocalSource, "a link within the source stays a link, and becomes relative") {
  run_in_source(
      "create_files d/file; ln -s file d/one; ln -s one d/two; ln -s $PWD/d/file d/absolute\n"
      "ln -s ../src/d around; ln -s .. d/up; ln -s loop loop; ln -s $PWD/d/later dangling");
  copy_source();
  CHECK(run_shell("cd out; readlink d/{one,two,absolute,up} around loop dangling | xargs") ==
        "file one file .. d loop d/later");
}

TEST_CASE_METHOD(LocalSource, "a link that leaves the source is replaced by its target") {
  run_in_source(
      "git init -q ..; echo .env > ../.gitignore; create_files a ../common/{table,.env} ../LICENSE\n"
      "ln -s ../common data; ln -s ../LICENSE; ln -s ../src/a ../common/back; ln -s . ../common/self");
  CHECK(list_copied_files() == "LICENSE a data/back data/self data/table");
  CHECK(run_shell("cd out; cat LICENSE; readlink data/{back,self}") == "../LICENSE\n../a\n.");
  CHECK(changes_hash("echo new > ../common/table"));
}

TEST_CASE_METHOD(LocalSource, "a link that cannot be followed is named") {
  const auto [target, problem] = GENERATE(table<std::string, std::string>({
      {"../absent", "its target cannot be resolved"},
      {"..", "forms a cycle"},
      {".git/config", "leads into a .git directory"},
      {".env", "leads to a path that git ignores"},
  }));
  run_in_source("git init -q; echo .env | tee .env > .gitignore; ln -s " + target + " link");
  const Error error = catch_error([&] { compute_hash(); });
  CHECK(error.code == ExitCode::bad_input);
  CHECK_THAT(error.what(), says("'link' -> '" + target + "'") && says(problem));
}

TEST_CASE_METHOD(LocalSource, "an included link is followed to an ignored target") {
  run_in_source("git init -q; echo build > .gitignore; create_files build/gen/a; ln -s build/gen link");
  source.include = {"link"};
  CHECK(list_copied_files() == ".gitignore link/a");
}

TEST_CASE_METHOD(LocalSource, "the copy keeps the order of modification times") {
  run_in_source("touch -d @5.2 a; touch -d @5.1 b c; touch -d tomorrow d");
  copy_source();
  CHECK(run_shell(
            "cd out; touch now; [[ now -nt d && d -nt a && a -nt b && ! b -nt c && ! c -nt b ]]; echo $?") ==
        "0");
}

TEST_CASE_METHOD(LocalSource, "the order of modification times is hashed only if the build compares them") {
  const auto [files, step, expected] = GENERATE(table<std::string, std::string, bool>({
      {"create_files m.pyx m.c", "", true},
      {"create_files build/lib/a", "", true},
      {"echo 'os.path.getmtime(a)' > setup.py", "", true},
      {"create_files Makefile; echo 'run([\"make\"])' > setup.py", "", true},
      {"echo 'test a -nt b' > generate.sh", "./generate.sh", true},
      {"", "make all", true},
      {"create_files m.pyx other.c Makefile docs/Makefile setup.py", "cat a", false},
  }));
  CAPTURE(files, step);
  recipe.steps = {{.run = {step}}};
  run_in_source("touch -d @10 a; touch -d @20 b; " + files);
  CHECK_FALSE(changes_hash("touch -d @15 a"));
  CHECK(changes_hash("touch -d @25 a") == expected);
}

TEST_CASE_METHOD(LocalSource, "the clock ticks during a clone do not change the hash") {
  run_in_source("git init -q; create_files a m.c m.pyx; commit; touch -d @1 a m.c; touch -d @1.004 m.pyx");
  CHECK_FALSE(changes_hash("touch -d @7 a; touch -d @7.004 m.c m.pyx"));
  CHECK(changes_hash("touch -d @8 m.pyx"));
}

}  // namespace
}  // namespace t4p::fetch
