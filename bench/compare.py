#!/usr/bin/python3
"""Builds the same recipes four ways, from empty caches with the downloads at hand.

  a  debootstrap and a plain qemu chroot      c  t4p
  b  the same, with `-c` commands native      d  natively for the host, with stock tools

Run it as root on an idle x86-64 machine that has debootstrap, and qemu-user-static's handlers registered.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import statistics
from pathlib import Path

from chroot import TRIPLETS, Chroot, Recipe
from measure import Cost, enter_mount_namespace, run, store_with_downloads, t4p, measure_cost

PROFILES = {"armhf": "pi3-py313", "arm64": "pi4-py313"}
USUAL = ["markupsafe:armhf", "pyyaml:armhf", "mapbox-earcut:armhf",
         "regex:arm64", "pillow:arm64", "contourpy:arm64"]
BASE_STEPS = ("system/python", "system/compilers")
JOBS = len(os.sched_getaffinity(0))


class Comparison:
    """`costs` is kept in the work directory, so that a run that was cut short goes on."""

    def __init__(self, work: Path) -> None:
        self.work, self.seed, self.record = work, work / "seed", work / "costs.json"
        known = json.loads(self.record.read_text()) if self.record.exists() else {}
        self.costs = {name: Cost(**cost) for name, cost in known.items()}

    def keep(self, costs: dict[str, Cost]) -> None:
        self.costs.update(costs)
        self.record.write_text(json.dumps(self.costs, default=dataclasses.asdict))

    def create_empty_directory(self, name: str) -> Path:
        run("rm", "-rf", "--one-file-system", self.work / name)
        return self.work / name

    def base(self, architecture: str, recipe: Recipe) -> Chroot:
        root = Chroot(self.work / f"root-{architecture}", architecture)
        if f"root {architecture}" not in self.costs:
            self.create_empty_directory(root.directory.name)
            cost = root.bootstrap(self.work / f"debs-{architecture}")
            if architecture in TRIPLETS:
                cost += root.install(recipe.packages(*BASE_STEPS))
            self.keep({f"root {architecture}": cost})
        return root

    def native_root(self, name: str, recipe: Recipe, packages: list[str]) -> Chroot:
        root = self.base("amd64", recipe).copy(self.work / name)
        if name not in self.costs:
            self.keep({name: self.costs["root amd64"] + root.install(packages)})
        return root

    def build_by_hand(self, case: str, way: str, root: Chroot, recipe: Recipe, before: Cost) -> None:
        root.prepare(recipe)
        wheel = root.build_wheel(recipe, JOBS)
        self.keep({f"{case} {way} wheel": wheel})
        self.keep({f"{case} {way} whole": before + wheel + root.test_wheel(recipe)})

    def emulated(self, case: str, ways: str) -> None:
        name, architecture = case.split(":")
        recipe = Recipe(name, PROFILES[architecture], self.seed)
        root = self.base(architecture, recipe).copy(self.create_empty_directory(f"{name}-{architecture}"))
        before = self.costs[f"root {architecture}"] + root.install(recipe.list_recipe_packages())
        for way in ways:
            own = root.copy(self.create_empty_directory(f"{name}-{architecture}-{way}"))
            if way == "b":
                cross = f"cross-{architecture}"
                own.compile_natively(self.native_root(cross, recipe, [f"g++-{TRIPLETS[architecture]}"]))
            self.build_by_hand(case, way, own, recipe, before + self.costs[cross] if way == "b" else before)

    def native(self, case: str) -> None:
        name = case.split(":")[0]
        recipe = Recipe(name, "native", self.seed)
        root = self.native_root("compilers", recipe, recipe.packages(*BASE_STEPS))
        root = root.copy(self.create_empty_directory(f"{name}-native"))
        before = self.costs["compilers"] + root.install(recipe.list_recipe_packages())
        self.build_by_hand(case, "d", root, recipe, before)

    def measure_t4p(self, case: str) -> None:
        name, architecture = case.split(":")
        store = store_with_downloads(self.create_empty_directory(f"{name}-{architecture}-c"), self.seed)
        report: dict[str, list[dict[str, float]]] = {}
        whole = measure_cost(lambda: report.update(
            t4p(store, "build", name, "--profile", PROFILES[architecture], "--out", store / "dist")))
        (self.work / f"{name}-{architecture}.json").write_text(json.dumps(report))
        step = next(step for step in report["steps"] if str(step["id"]) == f"{name}/python-wheel")
        self.keep({f"{case} c wheel": Cost(step["seconds"], step["cpu_seconds"]), f"{case} c whole": whole})

    def measure(self, case: str, ways: str) -> None:
        name, architecture = case.split(":")
        ways = "".join(way for way in ways if f"{case} {way} whole" not in self.costs)
        if ways:
            t4p(self.seed, "fetch", name, "--profile", PROFILES[architecture])
        if "c" in ways:
            self.measure_t4p(case)
        if "d" in ways:
            self.native(case)
        if ways.strip("cd"):
            self.emulated(case, "".join(way for way in "ba" if way in ways))

    def print_table(self, cases: list[str], ways: str, part: str) -> None:
        seconds = {way: [self.costs[f"{case} {way} {part}"].seconds for case in cases] for way in ways}
        print(f"\n| Seconds, {part} | " + " | ".join(f"({way})" for way in ways) + " |")
        print("|---" * (len(ways) + 1) + "|")
        for row, case in enumerate(cases):
            print(f"| {case} | " + " | ".join(f"{seconds[way][row]:.1f}" for way in ways) + " |")
        means = {way: statistics.geometric_mean(seconds[way]) for way in ways}
        if "c" in ways:
            ratios = " | ".join(f"{means[way] / means['c']:.2f}" for way in ways)
            print(f"| Geometric mean, to (c) | {ratios} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a directory for the roots and stores, with no ',' or ':'")
    parser.add_argument("cases", nargs="*", default=USUAL, metavar="RECIPE:ARCHITECTURE")
    parser.add_argument("--ways", default="abcd")
    arguments = parser.parse_args()
    enter_mount_namespace()
    arguments.work.mkdir(parents=True, exist_ok=True)
    comparison = Comparison(arguments.work.resolve())
    for case in arguments.cases:
        comparison.measure(case, arguments.ways)
    for part in ("wheel", "whole"):
        comparison.print_table(arguments.cases, arguments.ways, part)


if __name__ == "__main__":
    main()
