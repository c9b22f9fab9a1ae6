#!/usr/bin/python3
"""Measures what follows a first build of torch, which it makes unless the store has it."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import yaml
from chroot import KEYRING, QEMU_CPUS, SUITE, Recipe, get_host_mirror
from measure import BENCH, run, store_with_downloads, t4p, measure_cost

sys.path.append(str(BENCH.parent / "tests"))
from machines import Redis, Sshd  # noqa: E402

PATCH = """--- a/aten/src/ATen/native/Linear.cpp
+++ b/aten/src/ATen/native/Linear.cpp
@@ -0,0 +1 @@
+extern "C" const char* t4p_benchmark() { return "%s"; }
"""
# Every Nth compile command, run again with nothing in the cache.
SAMPLE = """cd build; ninja -t commands install | grep -e ' -c ' | awk 'NR %% %d == 0' | %s >sample
wc -l <sample
T4P_COMPILER_CACHE=/dev/shm/cache xargs --delimiter='\\n' -n 1 -P $T4P_JOBS sh -c <sample"""
WITH_TARGET_COMPILER = r"""sed -e "s|^/usr/bin/c++|$(ls /usr/bin/.t4p-*-g++-*)|" -e 's|-Winvalid-pch||'"""


class Measures:
    def __init__(self, work: Path, store: Path, profile: str) -> None:
        self.work, self.store, self.profile = work, store, profile

    def build(self, store: Path, recipe: str | Path, *options: str) -> dict[str, Any]:
        report = t4p(store, "build", recipe, "--profile", self.profile, "--out", self.work / "dist", *options)
        (self.work / f"report-{time.time():.0f}.json").write_text(json.dumps(report))
        return {step["id"]: step for step in report["steps"]}

    def write_changed_recipe(self, patch: Path | None = None, script: str = "") -> Path:
        shipped = BENCH.parent / "recipes"
        text = (shipped / "torch.yaml").read_text().replace("file: patches/", f"file: {shipped}/patches/")
        recipe: dict[str, Any] = yaml.safe_load(text)
        recipe.update(extends=str(shipped / "base/pytorch.yaml"), test=[])
        if patch:
            recipe["patches"].append({"file": str(patch)})
        if script:
            recipe["steps"].append({"name": "sample", "run": f"{script} # {time.time()}"})
            recipe["artifacts"] = []
        (self.work / "torch.yaml").write_text(json.dumps(recipe))
        return self.work / "torch.yaml"

    def unchanged(self) -> None:
        command = ["build", "torch", "--profile", self.profile, "--out", str(self.work / "dist")]
        seconds = statistics.median(
            measure_cost(lambda: t4p(self.store, *command)).seconds for _ in range(11))
        print(f"| Nothing changed | {seconds * 1000:.0f} ms |")

    def build_patched(self, *options: str) -> dict[str, Any]:
        (self.work / "one-line.patch").write_text(PATCH % time.time())
        return self.build(self.store, self.write_changed_recipe(patch=self.work / "one-line.patch"), *options)

    def patch(self) -> None:
        steps = self.build_patched()
        audit = steps["torch/audit"]
        seconds = audit["start"] + audit["seconds"]
        print(f"| After a one-line patch, to the end of the audit | {seconds:.0f} s "
              f"({steps['torch/python-wheel']['note']}) |")

    def shared_cache(self, url: str) -> None:
        redis = None if url else Redis(self.work, "benchmark")
        if redis:  # A changed patch makes the store replay its own cache into the shared one.
            self.build_patched("--cache", redis.url)
            url = redis.url
        store = store_with_downloads(self.work / f"store-{time.time():.0f}", self.store)
        steps: dict[str, Any] = {}
        cost = measure_cost(lambda: steps.update(self.build(store, "torch", "--cache", url)))
        if redis:
            redis.process.kill()
        root_seconds = steps["torch/flatbuffers"]["start"]
        print(f"| The root with torch's build packages, native tools included | {root_seconds:.0f} s |")
        print(f"| From a new store with a warm shared cache, tested | {cost.seconds:.0f} s "
              f"({steps['torch/python-wheel']['note']}) |")

    def mmdebstrap(self, architecture: str) -> None:
        recipe = Recipe("torch", self.profile, self.store)
        packages = recipe.packages("system/python", "system/compilers", "torch/packages")
        cost = measure_cost(lambda: run(
            "mmdebstrap", "--variant=apt", f"--architectures={architecture}", f"--keyring={KEYRING}",
            f"--include={','.join(packages)}", SUITE, self.work / f"root-{time.time():.0f}",
            f"deb {get_host_mirror()} {SUITE} main", env={**os.environ, "QEMU_CPU": QEMU_CPUS[architecture]}))
        print(f"| The same root from mmdebstrap under emulation | {cost.seconds:.0f} s |")

    def sample(self, label: str, every: int, rewrite: str = "cat", *options: str) -> float:
        recipe = self.write_changed_recipe(script=SAMPLE % (every, rewrite))
        step = self.build(self.store, recipe, *options)["torch/sample"]
        count = Path(step["log"]).read_text().split()[1]
        print(f"| {count} files, {label} | {step['cpu_seconds']:.1f} CPU-s here ({step['note']}) |")
        return float(step["cpu_seconds"])

    def emulated_sample(self) -> None:
        ratio = self.sample("emulated", 200, WITH_TARGET_COMPILER) / self.sample("native", 200)
        print(f"| Emulated, to native tools | {ratio:.1f}x |")

    def workers(self) -> None:
        (self.work / "sshd").mkdir()
        worker = Sshd(self.work / "sshd", self.store)
        os.environ["PATH"] = f"{worker.path}:{os.environ['PATH']}"
        # More jobs than files, so that none stays here.
        share = self.sample("on a worker", 100, "cat", "--workers", "worker/64") / self.sample("native", 100)
        worker.stop()
        print(f"| Share of a compile that stays local | {share:.1%} |")


def main() -> None:
    names = ["unchanged", "patch", "shared-cache", "mmdebstrap", "emulated-sample", "workers"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--profile", default="pi3-py313")
    parser.add_argument("--architecture", default="armhf", help="the profile's")
    parser.add_argument("--cache", default="", help="one that is warm already; by default a Redis of its own")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    measures = Measures(arguments.work.resolve(), arguments.store.resolve(), arguments.profile)
    measures.build(measures.store, "torch")
    extra = {"shared-cache": [arguments.cache], "mmdebstrap": [arguments.architecture]}
    for name in arguments.only:
        getattr(measures, name.replace("-", "_"))(*extra.get(name, []))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
