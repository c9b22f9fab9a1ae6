"""Runs commands, t4p among them, and times them."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

BENCH = Path(__file__).resolve().parent
BINARY = Path(os.environ.get("T4P_BINARY", BENCH.parent / "build/t4p"))


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds)


def measure_cost(work: Callable[[], object]) -> Cost:
    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime

    os.sync()
    start = now()
    work()
    end = now()
    return Cost(end[0] - start[0], end[1] - start[1])


def run(*command: str | Path, **options: Any) -> None:
    """Its output goes to standard error, which leaves standard output to the results."""
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=2, **options)


def enter_mount_namespace() -> None:
    """Starts the program again, so that its mounts end with it."""
    if "T4P_BENCH_HAS_OWN_MOUNTS" not in os.environ:
        os.execvpe("unshare", ["unshare", "--mount", sys.executable, *sys.argv],
                   {**os.environ, "T4P_BENCH_HAS_OWN_MOUNTS": "1"})


def t4p(store: Path, *arguments: str | Path, directory: Path = BENCH) -> dict[str, Any]:
    output = subprocess.run([BINARY, *arguments, "--json"], check=True, stdout=subprocess.PIPE,
                            cwd=directory, env={**os.environ, "T4P_HOME": str(store)}).stdout
    return dict(json.loads(output))


def store_with_downloads(store: Path, seed: Path) -> Path:
    (store / "v1").mkdir(parents=True)
    (store / "v1/t4p-store").touch()
    run("cp", "--archive", "--link", seed / "v1/downloads", store / "v1")
    return store
