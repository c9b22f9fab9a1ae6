#!/usr/bin/python3
"""Times the commands that compile little or nothing, and takes t4p's own peak memory."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

from measure import BENCH, BINARY, measure_cost, t4p

sys.path.append(str(BENCH.parent / "tests"))
from pip_index import make_source, publish_source  # noqa: E402

PROFILE = ["--profile", "pi3-py313"]
NATIVE_PROFILE = str(BENCH / "profiles/native.yaml")
GIB = 1 << 30
MODULE = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", "%d"};
PyMODINIT_FUNC PyInit_demo(void) { return PyModule_Create(&module); }
"""


def get_own_megabytes(pid: int) -> float:
    """The proportional set size of t4p, its resolver and its pass. wait4 would count the compilers too."""
    kilobytes = 0
    with suppress(OSError, IndexError):  # One of them has exited.
        for each in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            kilobytes += int(Path(f"/proc/{each}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
    return kilobytes / 1024


def start(directory: Path, arguments: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen([BINARY, *arguments], cwd=directory, stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL)


def report_time(label: str, directory: Path, *arguments: str) -> None:
    times = []
    for _ in range(21):
        began = time.monotonic()
        if start(directory, list(arguments)).wait() != 0:
            raise SystemExit(f"t4p {' '.join(arguments)} failed in {directory}")
        times.append(time.monotonic() - began)
    print(f"| {label} | {statistics.median(times) * 1000:.0f} ms |", flush=True)


def report_memory(label: str, directory: Path, *arguments: str) -> None:
    began, process, peak = time.monotonic(), start(directory, list(arguments)), 0.0
    while process.poll() is None:
        peak = max(peak, get_own_megabytes(process.pid))
        time.sleep(0.05)
    seconds = time.monotonic() - began
    print(f"| {label} | {peak:.0f} MB, {seconds:.1f} s, exit {process.returncode} |", flush=True)


def parse_timestamp(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def write_recipe(directory: Path, name: str, scripts: list[str]) -> Path:
    steps = "".join(f"  - run: '{script} # {time.time()}'\n" for script in scripts)
    (directory / "src").mkdir(parents=True, exist_ok=True)
    file = directory / f"{name}.yaml"
    file.write_text(f"name: {name}\nsource: {{path: src}}\nartifacts: []\nsteps:\n{steps}")
    return file


def write_dependent_recipes(directory: Path, count: int) -> Path:
    """Recipe n needs n-3, n-4 and n-5, and the last one needs all. No chain exceeds the limit of 200."""
    (directory / "src").mkdir(parents=True, exist_ok=True)
    (directory / "recipes").mkdir(exist_ok=True)
    for index in range(count):
        needs = range(index) if index == count - 1 else range(max(0, index - 5), max(0, index - 2))
        (directory / f"recipes/r{index}.yaml").write_text(
            f"name: r{index}\nsource: {{path: ../src}}\nneeds: [{', '.join(f'r{n}' for n in needs)}]\n")
    return directory


def write_requirements(directory: Path, count: int) -> str:
    """Package n is an sdist that requires n/2 and n/3, with a back end that costs no time."""
    directory.mkdir(exist_ok=True)
    for index in range(count):
        requires = {f"p{index // 2}", f"p{index // 3}"} if index else set()
        source = make_source(f"p{index}", requires=sorted(requires))
        publish_source(SimpleNamespace(directory=directory), f"p{index}", "1.0", source)
    lines = ["--no-index", f"--find-links {directory}/files", *(f"p{index}" for index in range(count))]
    file = directory / f"{time.time_ns()}.txt"  # A new name has no pinned resolution.
    file.write_text("\n".join(lines))
    return str(file)


def report_edit_time(directory: Path, store: Path) -> None:
    (directory / "src").mkdir(parents=True, exist_ok=True)
    (directory / "src/setup.py").write_text(
        "from setuptools import *\n"
        "setup(name='demo', version='1', ext_modules=[Extension('demo', ['demo.c'])])")
    (directory / "demo.yaml").write_text("{name: demo, source: {path: src}, steps: [uses: python-wheel]}")
    times = []
    for _ in range(8):
        (directory / "src/demo.c").write_text(MODULE % time.time_ns())
        options = [*PROFILE, "--out", str(directory / "dist")]
        times.append(measure_cost(lambda: t4p(store, "build", directory / "demo.yaml", *options)).seconds)
    print(f"| From a C file's edit to a tested wheel | {statistics.median(times[1:]):.2f} s |", flush=True)


def write_large_wheel(directory: Path) -> str:
    name = "large-1-py3-none-any.whl"
    with zipfile.ZipFile(directory / name, "w") as wheel:
        with wheel.open("large/data", "w") as data:
            for _ in range(GIB >> 20):
                data.write(os.urandom(1 << 20))
        wheel.writestr("large-1.dist-info/METADATA", "Name: large\nVersion: 1\n")
        wheel.writestr("large-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr("large-1.dist-info/RECORD", "")
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a directory for the store and the inputs")
    work = parser.parse_args().work.resolve()
    store = Path(os.environ.setdefault("T4P_HOME", str(work / "store")))
    many = work / "many"
    (many / "recipes").mkdir(parents=True, exist_ok=True)
    pillow = (BENCH.parent / "recipes/pillow.yaml").read_text()
    for number in range(500):
        (many / f"recipes/r{number}.yaml").write_text(pillow.replace("name: pillow", f"name: r{number}"))

    for label, directory in ("", work), (", with 500 more recipes", many):
        report_time(f"`plan torch`{label}", directory, "plan", "torch", *PROFILE)
        report_time(f"`check`{label}", directory, "check")
        report_time(f"`list`{label}", directory, "list")
        report_time(f"Completing a recipe's name{label}", directory, "--complete", "build", "t")
    report_time("`plan` of 500 recipes that need each other", write_dependent_recipes(work / "graph", 500),
                "plan", "r499", *PROFILE)
    empty = write_recipe(work, "empty", ["echo"] * 20)
    report = t4p(store, "build", empty, *PROFILE)
    steps = [step for step in report["steps"] if "/step-" in step["id"]]
    entry = statistics.median(
        parse_timestamp(Path(step["log"]).read_text().split()[0]) - parse_timestamp(report["started"]) -
        step["start"] for step in steps)
    whole = statistics.median(step["seconds"] for step in steps)
    print(f"| From a step's start to its first output | {entry * 1000:.0f} ms |")
    print(f"| An empty step, with its checkpoint | {whole * 1000:.0f} ms |")
    report_time("`build`, nothing changed", work, "build", str(empty), *PROFILE)
    report_edit_time(work / "edit", store)
    report_time("`status`", work, "status")
    report_time("`logs`", work, "logs")
    print_a_gibibyte = "for _ in range(8192): print(1024 * (127 * str(1) + chr(10)))"
    flood = write_recipe(work, "flood", [f't4p-host-python -c "{print_a_gibibyte}"'])
    report_memory("A step that prints 1 GiB", work, "build", str(flood), *PROFILE)
    report_memory("`audit` of a 1 GiB wheel", work, "audit", write_large_wheel(work), *PROFILE)
    requirements = write_requirements(work / "index", 500)
    for label in "A wheelhouse of 500 sdists", "The same, unchanged":
        report_memory(label, work, "build", "-r", requirements, "--profile", NATIVE_PROFILE)


if __name__ == "__main__":
    main()
