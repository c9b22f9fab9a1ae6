"""A build back end runs on the host's Python, and cannot tell."""

import json
import zipfile

import pytest

SETUP = """
    import os, pathlib, setuptools
    with open("runs", "a") as runs:
        print("native" if os.readlink("/proc/self/exe").startswith("/.t4p/host") else "emulated", file=runs)
    exec(pathlib.Path("query.py").read_text())
    pathlib.Path("demo.py").write_text(f"value = {value!r}")
    setuptools.setup(name="demo", version="1.0", py_modules=["demo"])
    """
TARGET_QUERIES = """
    import _imp, bz2, decimal, importlib.machinery, json, platform, site, ssl, struct, subprocess, sys
    import sysconfig
    value = json.dumps({
        "word": [sys.maxsize, sys.byteorder, platform.architecture()[0], struct.calcsize("P"),
                 struct.calcsize(b"bqlN"), struct.calcsize("<q"), struct.Struct("@L").size,
                 struct.pack("l", -2).hex()],
        "platform": [platform.machine(), platform.libc_ver(), platform.python_version(),
                     sysconfig.get_platform()],
        "configuration": [sysconfig.get_config_vars(), sysconfig.get_paths(), sys.implementation._multiarch],
        "paths": [sys.executable, sys.prefix, sys.base_exec_prefix, sys.path, os.__file__,
                  site.getsitepackages()],
        "suffixes": [importlib.machinery.EXTENSION_SUFFIXES, _imp.extension_suffixes()],
        "order": list({f"file{index}.c" for index in range(20)}),
        "library": [bz2.compress(b"x").hex(), ssl.OPENSSL_VERSION.split()[0]],
        "child": subprocess.check_output([sys.executable, "-c", "import sys; print(sys.maxsize)"]).hex()})
    """


def build_with_query(project, query, **keys):
    """Returns the query's `value`, the interpreters whose writes remained, and the log."""
    project.write("src/setup.py", SETUP)
    project.write("src/query.py", query)
    project.recipe(steps=[{"uses": "python-wheel"}, {"name": "runs", "run": "cat runs"}], **keys)
    result = project.build()
    with zipfile.ZipFile(next(project.dist.glob("demo-*.whl"))) as wheel:
        value = eval(wheel.read("demo.py").decode().removeprefix("value = "))
    return value, result.log("demo/runs"), "\n".join(result.log("demo/python-wheel"))


@pytest.mark.parametrize("board", ["pi3", "pi4"])
def test_setup_py_sees_what_it_sees_under_emulation(request, board):
    project = request.getfixturevalue(board)
    value, runs, _ = build_with_query(project, TARGET_QUERIES)
    expected, emulated_runs, _ = build_with_query(project, TARGET_QUERIES, env={"T4P_NATIVE_PYTHON": ""})
    assert (runs, emulated_runs) == (["native"], ["emulated"])
    assert json.loads(value) == json.loads(expected)


def test_a_module_that_the_target_has_no_file_for_is_taken_as_built_in(pi3):
    pi3.recipe(steps=[{"name": "remove", "run": "rm /usr/lib/python3*/lib-dynload/_bz2.*"},
                      {"name": "import", "run": "$T4P_NATIVE_PYTHON python3 /build/src/use.py"}],
               artifacts=[])
    pi3.write("src/use.py", "import bz2; print(bz2.compress(b'')[:3])")
    assert pi3.build().log("demo/import") == ["b'BZh'"]


@pytest.mark.parametrize("query, reason", [
    ("import ctypes; value = ctypes.sizeof(ctypes.c_long)", "it imports _ctypes"),
    ("value = tuple.__itemsize__", "uses __itemsize__"),
    ("""
     import concurrent.futures, pkgutil
     with concurrent.futures.ProcessPoolExecutor(1) as pool:
         value = pool.submit(pkgutil.resolve_name, "ctypes:c_long._type_").result().count("l") * 4
     """, "it imports _ctypes")], ids=["ctypes", "word-size", "child-process"])
def test_a_build_that_needs_target_code_starts_again_from_clean_sources(pi3, query, reason):
    value, runs, log = build_with_query(pi3, query)
    assert (value, runs) == (4, ["emulated"])
    assert "starting again with the emulated Python, because" in log and reason in log
