"""A small soft-float substitute for Raspbian, made from Debian's armel packages."""

import json

import raspbian
from support import ANSWERS

# Raspbian's defaults, but for the float ABI, which has to stay that of armel's libraries.
DRIVER = """#!/bin/sh
exec {} -march=armv6+fp -mfpu=vfp -mfloat-abi=softfp -marm -fno-PIE -no-pie "$@"
"""


def set_raspbian_defaults(tree, _name):
    for driver in tree.glob("usr/bin/arm-linux-gnueabi-g[c+][c+]-12"):
        real = driver.rename(driver.with_name("real-" + driver.name + ".bin"))
        driver.write_text(DRIVER.format("/" / real.relative_to(tree)))
        driver.chmod(0o755)
    for program in [*tree.glob("usr/bin/real-*"), *tree.glob("usr/lib/gcc/*/12/cc1*")]:
        raspbian.set_raspbian_version(program)


def test_native_tools_take_the_defaults_of_a_raspbian_like_compiler(pizero, server):
    pizero.write("src/square.cpp", """
        #include <iostream>
        int main(int count, char**) { std::cout << count * 1.5 * 1.5 << '\\n'; }
        """)
    script = """
        g++ -O2 -c square.cpp && g++ square.o -o square && ./square
        readelf -h -A square | grep -o -e EXEC -e DYN -e 'CPU_arch: .*' -e 'FP_arch: .*'
        gcc --version | grep -o -e Debian -e Raspbian
        """
    # This leaves Debian's packages in the store, and another board's square.o in the compiler cache.
    assert pizero.output(script) == ["2.25", "DYN", "CPU_arch: v6KZ", "FP_arch: VFPv2", "Debian"]
    debs = raspbian.list_stored_packages(pizero, pizero.build())
    raspbian.repackage(debs, server.directory / "pool", set_raspbian_defaults)

    pizero.profile = "pizerow-py311"
    pizero.extend_profile(f"""
        system: {{debian: {{architecture: armel}}}}
        vars: {json.dumps(raspbian.serve(server, "armel"))}
        """)
    pizero.extension("volatile double half = 21; return half * 2;")
    pizero.recipe(steps=[{"name": "script", "run": script}, {"uses": "python-wheel"}], test=ANSWERS)
    result = pizero.build()
    assert "native tools compile exactly" in result.steps["system/toolchain"]["note"]
    assert result.log("demo/script") == ["2.25", "EXEC", "CPU_arch: v6", "FP_arch: VFPv2", "Raspbian"]
    assert (pizero.dist / "demo-1.0-cp311-cp311-linux_armv6l.whl").exists()
