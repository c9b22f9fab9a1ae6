"""Compilers beyond the root's default GCC run natively too. All tests share one set of packages."""

import pytest
from crates import SAMPLE_MAIN, SAMPLE_SCRIPT, publish_crate, publish_sample_crates, write_cargo_project

pytestmark = pytest.mark.xdist_group("compilers")

PACKAGES = {"build": ["cargo", "clang", "gfortran"]}
COMPILER_NAMES = ("cc1", "clang", "f951", "rustc", "cargo")


@pytest.fixture
def pi3(pi3, server):
    pi3.use_profile(crates_index=f"{server.url}/index")
    return pi3


def list_emulated_compilers(result):
    return [program["name"] for program in result.steps["demo/script"]["programs"]
            if program["emulated"] and program["name"].startswith(COMPILER_NAMES)]


def test_fortran_is_compiled_natively_and_cached_with_its_modules(pi3):
    def build(value):
        pi3.write("src/values.f90", f"module values\ninteger, parameter :: answer = {value}\nend module")
        pi3.script("gfortran -c values.f90; gfortran -c main.f90; gfortran main.o; ./a.out; "
                   "readelf -A main.o | grep -o 'VFPv.*'", packages=PACKAGES)
        return pi3.build()

    pi3.write("src/main.f90", "use values\nprint '(i0)', answer\nend")
    result = build(42)
    assert result.log("demo/script") == ["42", "VFPv4"] and list_emulated_compilers(result) == []
    assert "gfortran-14 runs natively as gfortran-14-arm" in result.steps["demo/native-compilers"]["note"]
    assert build(43).log("demo/script")[0] == "43"
    pi3.write("src/unrelated", "")
    assert build(43).steps["demo/script"]["note"] == "2 compile(s), 2 from the cache"


def test_clang_gets_the_profiles_flags_also_through_a_response_file(pi3):
    pi3.write("src/main.cpp",
              '#include <iostream>\nint main() { std::cout << NAME << sizeof(long) << "\\n"; }')
    pi3.write("src/flags", """-c -march=native '-DNAME="long has "'""")
    pi3.script("clang++ @flags main.cpp; clang++ main.o; ./a.out; readelf -A main.o | grep -o 'VFPv.*'",
               packages=PACKAGES)
    result = pi3.build()
    assert result.log("demo/script") == ["long has 4", "VFPv4"] and list_emulated_compilers(result) == []
    assert result.steps["demo/script"]["note"] == "1 compile(s), 0 from the cache"


def test_rust_is_built_from_locked_crates_and_then_offline_from_the_cache(pi3, server):
    write_cargo_project(pi3, publish_sample_crates(server), SAMPLE_MAIN)
    pi3.write("src/src/suffix", "!")
    pi3.script(SAMPLE_SCRIPT, packages=PACKAGES)
    assert "--offline" in pi3.build("demo", "--offline", code=3).err
    result = pi3.build()
    assert result.log("demo/script") == ["42 arm!"] and list_emulated_compilers(result) == []
    assert result.steps["demo/crates"]["note"] == "2 crate(s) from Cargo.lock"

    pi3.write("src/src/suffix", "?")
    result = pi3.build("demo", "--offline")
    assert result.log("demo/script") == ["42 arm?"]
    assert result.steps["demo/script"]["note"] == "5 compile(s), 4 from the cache"


def test_a_crate_that_is_missing_changed_or_unpinned_is_named_before_any_compile(pi3, server):
    def get_error(checksums):
        write_cargo_project(pi3, checksums, "fn main() {}")
        result = pi3.build(code=1)
        assert result.steps["demo/crates"]["status"] == "failed"
        return result.err

    pi3.script(SAMPLE_SCRIPT, packages=PACKAGES)
    publish_crate(server, "present", {"src/lib.rs": ""})
    assert "no matching package named `absent`" in get_error({"absent": "0" * 64})
    assert "checksum for `present v1.0.0`" in get_error({"present": "0" * 64})
    (pi3.directory / "src/Cargo.lock").unlink()
    assert "has no Cargo.lock" in pi3.build(code=1).err


def test_each_workspace_gets_the_crates_that_its_configuration_names(pi3, server):
    checksums = {"numbers": publish_crate(server, "numbers", {"src/lib.rs": "pub const N: i32 = 1;"})}
    main = 'fn main() { println!("{}", numbers::N); }'
    write_cargo_project(pi3, {}, "fn main() {}", "[workspace]")
    for name in ("comment", "mirror", "vendored", "outdated"):
        write_cargo_project(pi3, checksums, main, "[workspace]", f"src/{name}")
    pi3.write("src/comment/.cargo/config.toml", '# [source.crates-io]\n# replace-with = "absent"')
    pi3.write("src/mirror/.cargo/config.toml",
              f'source.crates-io.replace-with = "ours"\nsource.ours.registry = "sparse+{server.url}/index/"')
    pi3.write("src/vendored/.cargo/config.toml",
              'source.crates-io.replace-with = "copy"\nsource.copy.directory = "vendor"')
    checksum_file = '{"files": {}, "package": "%s"}' % checksums["numbers"]
    for name, text in {"Cargo.toml": '[package]\nname = "numbers"\nversion = "1.0.0"',
                       "src/lib.rs": "pub const N: i32 = 2;",
                       ".cargo-checksum.json": checksum_file}.items():
        pi3.write(f"src/vendored/vendor/numbers/{name}", text)
    pi3.write("src/outdated/Cargo.lock", "version = 3")
    pi3.script("for name in comment mirror vendored; do (cd $name; cargo run --quiet 2>&1 | tail -1); done",
               packages=PACKAGES, env={"RUSTFLAGS": "-C target-cpu=native"})
    result = pi3.build()
    assert result.log("demo/script") == ["1", "1", "2"]
    assert "omitted: /build/src/outdated/Cargo.lock is out of date" in result.steps["demo/crates"]["note"]


def test_a_rust_that_is_too_old_is_named_before_any_compile(pi3):
    write_cargo_project(pi3, {}, "fn main() {}", 'rust-version = "1.999"')
    pi3.script(SAMPLE_SCRIPT, packages=PACKAGES)
    error = pi3.build(code=1).err
    assert "requires rustc 1.999" in error and "name an official release" in error


def test_a_native_host_caches_and_counts_a_cxx20_cmake_project(native):
    native.write("src/CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.28)
        project(demo CXX)
        set(CMAKE_CXX_STANDARD 20)
        add_executable(demo main.cpp)
        """)
    native.write("src/main.cpp", "int main() {}")
    notes = []
    for comment in ("first", "second"):
        native.script(f"T4P_COMPILER_CACHE= cmake -G Ninja -B build; ninja -C build -v  # {comment}",
                      packages={"build": ["cmake", "ninja-build"]})
        result = native.build()
        notes.append(result.steps["demo/script"]["note"])
    assert "-fmodules-ts" in "".join(result.log("demo/script"))
    assert notes == ["1 compile(s), 0 from the cache", "1 compile(s), 1 from the cache"]
