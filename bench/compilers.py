#!/usr/bin/python3
"""Times the compile step of a package per compiler family: for a board, for the host, and emulated."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from measure import BENCH, t4p

WAYS = {"pi3-py313": ["--profile", "pi3-py313"], "the host": ["--profile", "native"],
        "`--accel off`": ["--profile", "pi3-py313", "--accel", "off"]}
COMPILE_STEPS = ("python-wheel", "cmake-install")


def measure_compile_step(store: Path, name: str, options: list[str]) -> float:
    # A new recipe file has an empty compiler cache, and the variable gives its steps new keys.
    with tempfile.TemporaryDirectory() as directory:
        recipe = Path(directory, "recipe.yaml")
        recipe.write_text(f"extends: {BENCH}/recipes/{name}.yaml\nenv: {{BENCHMARK: {directory}}}\n")
        report = t4p(store, "build", recipe, "--out", directory, *options)
    return sum(float(step["seconds"]) for step in report["steps"] if step["id"].endswith(COMPILE_STEPS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("recipes", nargs="*", default=["qrupdate", "regex-clang", "jellyfish"])
    arguments = parser.parse_args()
    print(f"| Seconds | {' | '.join(WAYS)} |\n|---|---|---|---|")
    for name in arguments.recipes:
        seconds = [measure_compile_step(arguments.store.resolve(), name, way) for way in WAYS.values()]
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
