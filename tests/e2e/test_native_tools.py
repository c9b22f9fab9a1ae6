"""Native tools must compile as the target's compiler does, and show nothing of the host."""

import pytest

C_SOURCE = """
    #include <assert.h>
    #include <complex.h>
    #include <math.h>
    #include <stdlib.h>
    #include <time.h>
    struct sample { time_t when; char tag; long double value; };
    double complex spin(const struct sample* s, int n) {
      assert(n > 0);
      double complex sum = 0;
      for (int i = 0; i < n; ++i) sum += cexp(I * s[i].value) / (s[i].when % 7 + s[i].tag);
      return sum;
    }
    void scale(float* restrict a, const float* restrict b, int n) { while (n--) a[n] = a[n] * b[n] + 1; }
    """

CXX_SOURCE = """
    #include <atomic>
    #include <map>
    #include <stdexcept>
    #include <string>
    std::atomic<long long> total;
    int count(std::map<std::string, int>& seen, const std::string& word) {
      if (word.empty()) throw std::invalid_argument("empty");
      total += word.size();
      return ++seen[word];
    }
    """

# Prints whose cc1 ran, then leaves both objects without their version strings.
COMPILE = """
    gcc -O3 -g -gno-record-gcc-switches -v -c a.c 2>&1 | grep -o 'ggc-min-heapsize=[0-9]*' | uniq
    g++ -O2 -fPIC -c b.cpp
    for object in a.o b.o; do objcopy --remove-section=.comment $object; done
    """


@pytest.mark.parametrize("board", ["pi3", "pi4"])
def test_objects_equal_those_of_the_emulated_compiler(request, board):
    project = request.getfixturevalue(board)
    project.write("src/a.c", C_SOURCE)
    project.write("src/b.cpp", CXX_SOURCE)
    project.script(COMPILE, artifacts=["*.o"])
    objects = {}
    for accel in ("on", "off"):
        result = project.build("demo", "--accel", accel)
        assert (result.log("demo/script") == ["ggc-min-heapsize=524288"]) == (accel == "on")
        objects[accel] = [(project.dist / name).read_bytes() for name in ("a.o", "b.o")]
    assert all(len(content) > 1000 for content in objects["on"])
    assert objects["on"] == objects["off"]


SYSTEM_QUERIES = r"""
    uname -m
    python3 -c 'import os; print(os.uname().machine)'
    t4p-host-python -c 'import os; print(os.uname().machine)'
    echo "$MACHTYPE $HOSTTYPE"
    make -s -f - <<<'all: ; @echo $(MAKE_HOST) $(notdir $(MAKE))'
    make --version | grep Built
    dpkg --print-architecture
    dpkg --print-foreign-architectures
    dpkg --audit
    dpkg-query --show libc6 python3-dev
    apt-config dump APT::Architecture
    pkg-config --variable=pc_path pkg-config
    gcc -dumpmachine
    gcc --version | sed -n 1p
    gcc -print-file-name=crt1.o
    gcc -print-prog-name=cc1
    g++ -E -v -x c++ /dev/null 2>&1 | sed -n '/^#include </,/^End/p'
    echo 'cmake_host_system_information(RESULT m QUERY OS_PLATFORM)
          message(${m})' >ask.cmake
    cmake -P ask.cmake
    grep -m1 Features /proc/cpuinfo | grep -ow -e neon -e vfpv4 -e asimd
    ls -d /lib64 /usr/lib/*-linux-* 2>/dev/null || true
    """


def test_the_build_sees_the_same_board_with_native_tools_as_without(pi3):
    packages = {"build": ["cmake", "pkg-config"]}
    with_native_tools = pi3.output(SYSTEM_QUERIES, packages=packages)
    assert with_native_tools == pi3.output(SYSTEM_QUERIES, "--accel", "off", packages=packages)
    assert with_native_tools[:3] == ["armv7l"] * 3
    assert any("neon" in line for line in with_native_tools)
    assert not any("x86" in line or "amd64" in line for line in with_native_tools)


def test_tools_are_native_in_a_build_and_the_targets_in_its_layers(pi3):
    # A 64-bit linker has no 3 GiB limit.
    elf_class = "od -An -j4 -N1 -tu1 /usr/bin/{} | tr -d ' '".format
    script = f"{elf_class('sed')}; {elf_class('ld')}; {elf_class('dpkg')}"
    assert pi3.output(script, test=[{"run": f"test $({elf_class('sed')}) = 1"}]) == ["2"] * 3
    assert pi3.output(script, "--accel", "off") == ["1"] * 3


def test_apt_can_replace_a_program_that_has_a_native_tool(pi3):
    assert pi3.output("""
        mkdir -p package/DEBIAN package/usr/bin
        printf '#!/bin/sh\\necho upgraded\\n' >package/usr/bin/sed
        chmod +x package/usr/bin/sed
        printf 'Package: sed\\nVersion: 99\\nArchitecture: armhf\\nMaintainer: t\\nDescription: t\\n' \\
          >package/DEBIAN/control
        dpkg-deb --build package >/dev/null
        apt-get install --yes ./package.deb >/dev/null 2>&1
        sed
        """) == ["upgraded"]


def test_link_time_optimization_works_through_archives(pi3):
    assert pi3.output("""
        echo 'int part(void) { return 7; }' >part.c
        echo 'int part(void); int main(void) { return part(); }' >main.c
        gcc -O2 -flto -c part.c main.c
        ar rcs libpart.a part.o
        gcc -O2 -flto main.o libpart.a
        ./a.out || echo $?
        """) == ["7"]


@pytest.mark.parametrize("accel", ["on", "off"])
def test_the_profiles_flags_reach_every_compile_and_yield_to_the_callers(pi3, accel):
    assert pi3.output("""
        has() { env -i PATH=/usr/bin "${@:2}" -dM -E -x c /dev/null | grep -w "$1" | cut -d' ' -f3; }
        has __ARM_NEON cc
        has __ARM_FEATURE_FMA arm-linux-gnueabihf-g++
        has __ARM_ARCH gcc -march=armv8-a
        has __ARM_NEON gcc -march=native
        """, "--accel", accel) == ["1", "1", "8", "1"]


def test_the_compiler_cache_hits_but_never_across_boards(pi3):
    pi3.write("src/a.c", f"// {pi3.directory.name}\nfloat f(float a) {{ return a * a + a; }}")

    def compile_source(comment):
        pi3.script(f"gcc -O2 -c a.c; readelf -A a.o | grep -o 'VFPv.*'  # {comment}")
        result = pi3.build()
        return result.steps["demo/script"]["note"], result.log("demo/script")

    assert compile_source("first") == ("1 compile(s), 0 from the cache", ["VFPv4"])
    assert compile_source("second") == ("1 compile(s), 1 from the cache", ["VFPv4"])
    pi3.extend_profile("target: {cflags: []}")
    assert compile_source("first") == ("1 compile(s), 0 from the cache", ["VFPv3-D16"])


def test_the_compiler_cache_notices_a_header_that_shadows_another(pi3):
    pi3.write("src/a.c", "#include <limits.h>\n#ifdef HIDDEN\nint hidden;\n#endif\n")
    script = "gcc -Iinclude -MD -c a.c; nm a.o 2>/dev/null | grep -c hidden || true"
    pi3.write("src/include/other", "")
    assert pi3.output(script) == ["0"]
    pi3.write("src/include/limits.h", "#define HIDDEN\n")
    assert pi3.output(script) == ["1"]


def test_native_tools_that_differ_are_not_used_and_the_reason_is_given(pi3):
    # The native cc1 has an additional parameter, which this flag writes into every object.
    pi3.extend_profile("target: {cflags: [-frecord-gcc-switches]}")
    pi3.script("gcc -v -c -x c /dev/null 2>&1 | grep -c 524288 || true")
    result = pi3.build()
    assert "not as native tools, because their results differ" in result.steps["system/toolchain"]["note"]
    assert result.log("demo/script") == ["0"]


def test_the_assembler_keeps_a_thread_local_addend_that_equals_the_variables_offset(pi3):
    pi3.write("src/a.s", """
        .thumb
        .L1: .space 52
        .word variable(tlsldm) + (. - .L1 - 4), variable(tlsgd) + (. - .L1 - 4)
        .L2: .space 52
        .word variable(gottpoff) + (. - .L2 - 4)
        .L3: add r0, pc; bx lr
        .word variable(tlsgd) + (. - .L3 - 4)
        .section .tbss, "awT", %nobits
        .space 48
        variable: .space 4
        """)
    script = """gcc -c a.s; objcopy -O binary -j .text a.o text
                for offset in 52 56 112 120; do od -An -tu4 -j$offset -N4 text | tr -d ' '; done"""
    assert pi3.output(script) == ["48", "52", "48", "0"]
