"""Real faults, and what t4p says or does about them."""

import zipfile

import pytest
from support import ANSWERS

WIDE_ATOMIC = "static long long n = 41; return __atomic_add_fetch(&n, 1, __ATOMIC_SEQ_CST);"


@pytest.mark.parametrize("script, cause", [
    ("echo 'int f(void) { return 1; }' | gcc -march=armv6 -mfpu=vfp -c -x c -", "defaults to Thumb"),
    ("echo 'vsdot.s8 q0, q1, q2' | gcc -c -x assembler -", "instructions that this CPU or assembler lacks"),
    ("echo '#include <jpeglib.h>' | gcc -c -x c -", "a header is missing"),
    ("echo '#include \"absent.h\"' | gcc -c -x c -", "a header is missing"),
    ("python3 -c 'import absent'", "a Python module is not installed"),
    ("python3 -m pip install absent", "pip refuses to change the system's Python"),
    ("echo 'int main(void) { __builtin_trap(); }' | gcc -x c - && ./a.out", "that the profile's CPU lacks"),
    ("cp /usr/bin/uname odd && printf '\\377' | dd of=odd bs=1 seek=18 conv=notrunc && ./odd",
     "neither the board's"),
    ("echo 'int main(void) { return *(volatile int*)0; }' | gcc -x c - && ./a.out", "program crashed"),
    ("python3 -c 'import socket; socket.getaddrinfo(\"mirror.invalid\", 80)'", "steps have none by default"),
    ("gcc -mavx2 -c -x c /dev/null", "a compiler flag that exists only on x86"),
    ("echo '#include <immintrin.h>' | gcc -c -x c -", "headers or instructions that exist only on x86"),
    ("echo 'int f(void) { return g(); }' | gcc -c -x c -", "GCC 14 and later reject this C code"),
    ("echo '#include <Python.h>' | gcc -c -x c -", "Python.h is in /usr/include/python3.13"),
    ("printf 'from another machine\\0' >old.o; gcc old.o", "from a build on another machine"),
])
def test_a_known_failure_is_explained(pi3, script, cause):
    pi3.script(script)
    error = pi3.build(code=1).err
    assert cause in error.partition("\ncause: ")[2] and "\nhint: " in error


def test_a_full_disk_is_exit_code_3_although_the_step_freed_its_files(native):
    native.script("head -c 9 /dev/zero >/dev/full")
    assert "demo/script failed: the store's disk is full" in native.build(code=3).err


def test_a_missing_submodule_is_explained(native):
    native.write("src/CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.20)
        project(demo NONE)
        add_subdirectory(vendor)
        """)
    native.script("mkdir vendor; cmake .", packages={"build": ["cmake", "pkg-config"]})
    assert "cause: a submodule is missing" in native.build(code=1).err


def test_a_killed_compiler_makes_the_build_go_on_with_fewer_jobs(native):
    # The kernel's out-of-memory killer sends cc1plus the same signal.
    native.write("src/starve", """
        #!/bin/sh
        [ "$T4P_JOBS" -le "$FITTING" ] || kill -9 $$
        exec "$@"
        """).chmod(0o755)
    script = "echo jobs $T4P_JOBS; g++ -wrapper ./starve -S -x c++ /dev/null"
    lines = native.output(script, "--jobs", "8", env={"FITTING": 2})
    assert [line for line in lines if line.startswith("jobs")] == ["jobs 8", "jobs 4", "jobs 2"]
    native.script(script, env={"FITTING": 0})
    assert "killed a compiler for lack of memory" in native.build(code=1).err


def test_wide_atomics_link_where_they_need_libatomic(pizero):
    pizero.extension(WIDE_ATOMIC, extension='extra_compile_args=["-march=armv5te", "-mfloat-abi=soft"]')
    pizero.recipe(test=ANSWERS)
    with zipfile.ZipFile(pizero.directory / pizero.build().json["artifacts"][0]["path"]) as wheel:
        assert b"libatomic.so.1\0" in wheel.read("demo.cpython-311-arm-linux-gnueabi.so")
