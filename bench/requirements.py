#!/usr/bin/python3
"""Builds the same requirements several ways, with the roots and downloads at hand and no compiler cache.

  t4p      `t4p build -r`, with the audit and the tests
  host     `pip wheel -r` in a native chroot
  workers  t4p with three workers in network namespaces; its CPU time is what stays on the first machine
  qemu     `pip wheel -r` in an emulated chroot
  cross    the host's Python with the target's sysconfig data and Debian's cross compiler, one package at a
           time; t4p then audits and tests each wheel

Run it as compare.py, with the URL that make_index.py prints.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from typing import Callable

from chroot import TRIPLETS, Chroot
from measure import BENCH, BINARY, Cost, enter_mount_namespace, measure_cost, run, store_with_downloads, t4p

sys.path.append(str(BENCH.parent / "tests"))
from machines import Sshd  # noqa: E402

PROFILE, ARCHITECTURE = "pi3-py313", "armhf"
# Chosen before any tuning, from those of the corpus that need neither NumPy nor a recipe.
USUAL = """argon2-cffi bitarray brotli ciso8601 coverage cytoolz frozenlist greenlet kiwisolver lz4
           markupsafe multidict netifaces psutil regex setproctitle simplejson ujson wrapt
           zope-interface""".split()
BUILD_PACKAGES = [
    "g++",
    "libargon2-dev",
    "libdouble-conversion-dev",
    "libffi-dev",
    "liblz4-dev",
    "make",
    "ninja-build",
    "patchelf",
    "pkgconf",
    "python3-dev",
    "python3-pip",
]
# In a virtual environment, pip gets the build requirements for the host and then builds for the target.
CROSS_BUILD = """
rm -rf /tmp/build; mkdir /tmp/build; cd /tmp/build
tar --extract --strip-components=1 --file="$SOURCE"
python3 -m venv --system-site-packages --without-pip /tmp/build/.venv; . .venv/bin/activate
python -c 'import os, tomllib
project = tomllib.load(open("pyproject.toml", "rb")) if os.path.exists("pyproject.toml") else {}
print(*project.get("build-system", {}).get("requires", ["setuptools"]), sep="\\n")' >.requirements
python -m pip install --requirement=.requirements
settings=()
if grep -qs mesonpy pyproject.toml; then
  meson env2mfile --cross --debarch "$ARCHITECTURE" -o .cross
  settings=(--config-settings=setup-args=--cross-file="$PWD/.cross")
fi
export _PYTHON_SYSCONFIGDATA_NAME=_sysconfigdata__$TRIPLET _PYTHON_HOST_PLATFORM=linux-armv7l
export CC=$TRIPLET-gcc CXX=$TRIPLET-g++
export PKG_CONFIG=$TRIPLET-pkgconf PKG_CONFIG_LIBDIR=/usr/lib/$TRIPLET/pkgconfig
python -m pip wheel --no-build-isolation --no-deps --wheel-dir="/wheels/$NAME" "${settings[@]}" .
"""


class Benchmark:
    def __init__(self, work: Path, index_url: str, packages: list[str]) -> None:
        self.work, self.packages = work, packages
        self.requirements = work / "requirements.txt"
        self.requirements.write_text("".join(f"{name}\n" for name in packages))
        self.options = ["--profile", PROFILE, "--index-url", index_url]
        self.pip_environment = {"PIP_INDEX_URL": index_url, "PIP_NO_CACHE_DIR": "1"}

    def get_root(self, architecture: str) -> Chroot:
        """A new overlay of a root that stays in the work directory."""
        root = Chroot(self.work / f"root-{architecture}", architecture)
        if not (root.directory / "usr/bin/pip").exists():
            root.bootstrap(self.work / f"debs-{architecture}")
            root.install(BUILD_PACKAGES)
        return root.copy(self.work / f"overlay-{time.time_ns()}")

    def build_with_t4p(self, seed: Path, worker_count: int = 0) -> Cost:
        store = store_with_downloads(self.work / f"store-{time.time_ns()}", seed)
        (self.work / "src").mkdir(exist_ok=True)
        (self.work / "root.yaml").write_text(
            "{name: root, source: {path: src}, artifacts: [], steps: [run: id]}"
        )
        t4p(store, "build", self.work / "root.yaml", "--profile", PROFILE, "--out", store / "dist")
        workers = [self.start_worker(store, f"worker{index}") for index in range(worker_count)]
        options = [*self.options, "--out", str(store / "dist")]
        if workers:
            # One configuration for all of them.
            (workers[0].directory / "ssh_config").write_text(
                "".join((worker.directory / "ssh_config").read_text() for worker in workers)
            )
            os.environ["PATH"] = f"{workers[0].path}:{os.environ['PATH']}"
            options += ["--workers", ",".join(f"{worker.name}/2" for worker in workers)]
        cost = measure_cost(
            lambda: (self.work / "report.json").write_text(
                json.dumps(t4p(store, "build", "-r", self.requirements, *options, directory=self.work))
            )
        )
        for worker in workers:
            worker.stop()
        return cost

    def start_worker(self, store: Path, name: str) -> Sshd:
        """It cannot reach a mirror, so single compiles take their native tools from `store`."""
        directory = store / name
        directory.mkdir()
        worker = Sshd(directory, store, name)
        worker.serve_with(f'[[ $* != *--step* ]] || T4P_HOME={directory}/store; exec {BINARY} "$@"', store)
        return worker

    def build_with_pip(self, architecture: str) -> Cost:
        root = self.get_root(architecture)
        return measure_cost(
            lambda: root.run("pip", "wheel", "--wheel-dir=/wheels", *self.packages, env=self.pip_environment)
        )

    def build_with_cross_compiler(self, seed: Path, files: Path, libraries: list[str]) -> Cost:
        root, triplet = self.get_root("amd64"), TRIPLETS[ARCHITECTURE]
        root.add_architecture(ARCHITECTURE)
        root.install(
            [
                f"g++-{triplet}",
                "dpkg-dev",
                "python3-cffi",
                "python3-numpy",
                "python3-venv",
                *(
                    f"{name}:{ARCHITECTURE}"
                    for name in ["libpython3-dev", "libffi-dev", "pkgconf", *libraries]
                ),
            ]
        )
        run("cp", "--recursive", files, root.directory / "files")
        cost, built = Cost(), []
        for name in self.packages:
            source = next(files.glob(f"{name.replace('-', '_')}-*.tar.gz"))
            env = {
                "NAME": name,
                "SOURCE": f"/files/{source.name}",
                "TRIPLET": triplet,
                "ARCHITECTURE": ARCHITECTURE,
            }
            try:
                cost += measure_cost(
                    lambda: root.run("bash", "-ec", CROSS_BUILD, env=env | self.pip_environment)
                )
                built.append(name)
            except subprocess.CalledProcessError:
                print(f"{name}: the cross build fails")
        passed = [name for name in built if self.passes_checks(seed, root.directory / "wheels" / name)]
        print(f"Of {len(self.packages)} packages, {len(built)} build, and {len(passed)} pass t4p's checks")
        return cost

    def passes_checks(self, seed: Path, directory: Path) -> bool:
        """The wheel's requirements are those that t4p has built."""
        wheel = next(directory.glob("*.whl"))
        others = list((seed / "dist" / PROFILE).glob("*.whl"))
        for command, wheels in ("audit", [wheel]), ("test", [*select_requirements(wheel, others), wheel]):
            try:
                t4p(seed, command, *wheels, "--profile", PROFILE)
            except subprocess.CalledProcessError:
                print(f"{directory.name}: the {command} fails")
                return False
        return True


def normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def select_requirements(wheel: Path, candidates: list[Path]) -> list[Path]:
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(
            next(name for name in archive.namelist() if name.endswith("-info/METADATA"))
        ).decode()
    names = set(map(normalize_name, re.findall(r"(?m)^Requires-Dist: ([\w.-]+)(?!.*extra)", metadata)))
    direct = [file for file in candidates if normalize_name(file.name.partition("-")[0]) in names]
    others = [file for file in candidates if file not in direct]
    return sorted({*direct, *(file for parent in direct for file in select_requirements(parent, others))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a directory for the roots and stores, with no ',' or ':'")
    parser.add_argument("index_url")
    parser.add_argument("packages", nargs="*", default=USUAL)
    parser.add_argument(
        "--ways",
        nargs="+",
        choices=["t4p", "workers", "host", "qemu", "cross"],
        default=["t4p", "host", "qemu"],
    )
    parser.add_argument(
        "--seed", type=Path, help="a store that has built these packages; by default a new one"
    )
    parser.add_argument("--files", type=Path, help="for the cross build: the index's directory `files`")
    parser.add_argument(
        "--libraries", nargs="+", default=[], help="for the cross build: further Debian packages"
    )
    arguments = parser.parse_args()
    enter_mount_namespace()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(arguments.work.resolve(), arguments.index_url, arguments.packages)
    seed = (arguments.seed or arguments.work / "seed").resolve()
    if {"t4p", "workers", "cross"} & set(arguments.ways):
        t4p(
            seed,
            "build",
            "-r",
            benchmark.requirements,
            *benchmark.options,
            "--out",
            seed / "dist",
            directory=benchmark.work,
        )
    ways: dict[str, Callable[[], Cost]] = {
        "t4p": lambda: benchmark.build_with_t4p(seed),
        "workers": lambda: benchmark.build_with_t4p(seed, worker_count=3),
        "host": lambda: benchmark.build_with_pip("amd64"),
        "qemu": lambda: benchmark.build_with_pip(ARCHITECTURE),
        "cross": lambda: benchmark.build_with_cross_compiler(seed, arguments.files, arguments.libraries),
    }
    for way in arguments.ways:
        cost = ways[way]()
        print(f"| {way} | {cost.seconds:.0f} s | {cost.cpu_seconds:.0f} CPU-s |", flush=True)


if __name__ == "__main__":
    main()
