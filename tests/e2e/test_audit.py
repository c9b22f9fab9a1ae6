"""The audit and the default test accept working wheels and reject broken ones."""

import json
import struct
import zipfile

from support import ANSWERS, MODULE

DOT_PRODUCT = """
    #include <arm_neon.h>
    #include <sys/auxv.h>
    static volatile unsigned char input = 3;
    __attribute__((noinline, target("+dotprod"))) static long dot(void) {
      return vaddvq_u32(vdotq_u32(vdupq_n_u32(0), vdupq_n_u8(input), vdupq_n_u8(input)));
    }
    """

# Writes a wheel of the directory `wheel`, without the time that setuptools takes under emulation.
PACK = """
    mkdir -p dist wheel/demo-1.dist-info && cd wheel
    printf 'Metadata-Version: 2.1\\nName: demo\\nVersion: 1\\n' >demo-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\\nTag: py3-none-any\\n' >demo-1.dist-info/WHEEL
    touch demo-1.dist-info/RECORD
    t4p-host-python -m zipfile -c ../dist/demo-1-py3-none-any.whl *
    """
COMPILE_MODULE = "cc -shared -fPIC -O2 -I/usr/include/python3.13"


def write_module(project, name, body="return 42;", declarations=""):
    project.write(f"src/{name}.c", MODULE % {"name": name, "body": body, "declarations": declarations})


def make_x86_64_library():
    """An ELF header and one segment."""
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 1, 64, 0, 0)
    return header + struct.pack("<IIQQQQQQ", 1, 4, 0, 0, 0, 120, 120, 4096)


def test_stripped_modules_are_audited_with_symbols_and_only_feature_checks_guard(pi4):
    write_module(pi4, "unguarded", "return getauxval(AT_PAGESZ) ? dot() : 0;", DOT_PRODUCT)
    write_module(pi4, "demo", "return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? dot() : 42;", DOT_PRODUCT)
    script = f"""
    mkdir wheel
    {COMPILE_MODULE} -s demo.c -o wheel/demo.so
    {COMPILE_MODULE} -c unguarded.c
    cc -shared -s unguarded.o -o wheel/driver.so
    cc -shared -Wl,-O1,--strip-all unguarded.o -o wheel/linker.so
    cc -shared unguarded.o -o wheel/strip.so && strip wheel/strip.so
    cc -shared unguarded.o -o full.so && objcopy --strip-unneeded full.so wheel/objcopy.so
    """ + PACK
    pi4.script(script, artifacts=["dist/*.whl"], test=ANSWERS)
    findings = [line for line in pi4.build(code=4).log("demo/audit") if line.endswith("[instructions]")]
    assert [line.partition("+")[0] for line in findings] == [
        f"{name}.so: dot" for name in ("driver", "linker", "objcopy", "strip")]


def test_a_wheel_with_foreign_data_a_driver_library_and_a_ctypes_library_is_delivered(pi3):
    write_module(pi3, "_device", "return udev_new() != NULL;", "void* udev_new(void);")
    pi3.write("src/seven.c", "int seven(void) { return 7; }")
    pi3.write("src/wheel/demo/__init__.py", "")
    (pi3.directory / "src/wheel/demo/helper.so").write_bytes(make_x86_64_library())
    script = f"""
    {COMPILE_MODULE} -s _device.c -l:libudev.so.1 -o wheel/demo/_device.so
    {COMPILE_MODULE} seven.c -o wheel/seven.cpython-313-arm-linux-gnueabihf.so
    """ + PACK
    pi3.script(script, artifacts=["dist/*.whl"])
    assert 'accepted_findings: [{check: machine, files: ["demo/helper.so"]}]' in pi3.build(code=4).err

    acceptance = {"check": "machine", "files": ["demo/helper*"], "reason": "copied to remote hosts"}
    pi3.script(script, artifacts=["dist/*.whl"], accepted_findings=[acceptance])
    assert pi3.build().steps["demo/test"]["note"] == "1 test(s) passed"
    wheel = pi3.dist / "demo-1-cp313-cp313-linux_armv7l.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert not any("libudev" in name for name in archive.namelist())
        assert archive.read("demo/helper.so") == make_x86_64_library()
        assert b".symtab" not in archive.read("demo/_device.so")

    manifest = json.loads(wheel.with_suffix(".whl.manifest.json").read_text())
    steps = {step["id"]: step for step in manifest["steps"]}
    [accepted] = steps["demo/audit"]["accepted_findings"]
    assert (accepted["file"], accepted["reason"]) == ("demo/helper.so", acceptance["reason"])
    [report] = pi3.run_with_profile("audit", wheel, "--json").json["wheels"]
    assert report["accepted_findings"] == [accepted] and report["findings"] == []

    # The recipe format has its own list of the checks.
    entries = [{"check": check, "files": ["*"]} for check in report["checks_run"] if check != "record"]
    pi3.run("check", pi3.recipe(accepted_findings=entries))
    misspelled = pi3.recipe(accepted_findings=[{"check": "machines", "files": ["*"]}])
    assert "did you mean 'machine'?" in pi3.run("check", misspelled, code=2).err


def test_the_default_test_imports_nested_extension_modules(pi3):
    write_module(pi3, "other")
    pi3.write("src/wheel/demo/__init__.py", "")
    pi3.script(f"\n    {COMPILE_MODULE} other.c -o wheel/demo/_nested.so" + PACK, artifacts=["dist/*.whl"])
    error = pi3.build(code=4).err
    assert "cannot import the extension module demo._nested" in error and "PyInit__nested" in error
