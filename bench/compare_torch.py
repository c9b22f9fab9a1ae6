#!/usr/bin/python3
"""Compares two wheels of torch for pi3-py313: symbols, registered operators, results and instructions.

Run it as root on a Debian 12 that has qemu-user, with a store that has built torch.
"""

from __future__ import annotations

import argparse
import difflib
import os
import subprocess
import zipfile
from pathlib import Path

from chroot import Chroot
from measure import BENCH, enter_mount_namespace, run, t4p

# Each getppid ends a count of count_instructions.c.
WORKLOAD = """
import gc, hashlib, os, torch
from torch import nn
os.dup2(os.open("/output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
torch.manual_seed(0); torch.set_num_threads(1); gc.disable()
matrix, images, labels = torch.randn(64, 64), torch.randn(4, 3, 16, 16), torch.arange(4)
net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(),
                    nn.Linear(392, 4))
traced, lstm = torch.jit.trace(net, images, check_trace=False), nn.LSTM(64, 32)
def compute_gradient():
    return torch.autograd.grad(nn.functional.cross_entropy(net(images), labels), net[0].weight)[0]
operators = {
    "add": lambda: matrix[0] + matrix[1], "matmul": lambda: matrix @ matrix, "sort": lambda: matrix.sort()[0],
    "softmax": lambda: matrix.softmax(1), "index": lambda: matrix[matrix > 0], "inverse": matrix.inverse,
    "einsum": lambda: torch.einsum("ij,kj->ik", matrix, matrix), "unique": matrix.round().unique,
    "avg_pool2d": lambda: nn.functional.avg_pool2d(images, 3), "conv2d": lambda: net[0](images),
    "lstm": lambda: lstm(matrix[:8])[0], "backward": compute_gradient, "traced": lambda: traced(images)}
for name, operator in operators.items():
    for _ in range(4):
        result = operator()
    os.getppid()
    for _ in range(10):
        operator()
    os.getppid()
    print("result", name, hashlib.sha256(result.detach().numpy().tobytes()).hexdigest(), flush=True)
# Overloads are tried in the order of their registration.
for schema in sorted(torch._C._jit_get_all_schemas(), key=lambda schema: schema.name):
    print("operator", schema)
for name in sorted(torch._C._dispatch_get_all_op_names()):
    print("operator", name, repr(torch._C._dispatch_dump(name)))
"""


def list_symbols(library: Path) -> set[str]:
    """Omits weak ones, which are the inline functions that the compiler chose to emit."""
    lines = subprocess.run(
        ["nm", "--dynamic", "--defined-only", library], check=True, capture_output=True, text=True
    ).stdout
    return {name for _, kind, name in map(str.split, lines.splitlines()) if kind in "TDBR"}


def run_workload(root: Chroot, directory: str) -> list[str]:
    command = ["/qemu-arm", "-cpu", "cortex-a7", "-plugin", "/count.so", "/usr/bin/python3", "-c", WORKLOAD]
    env = {"PYTHONPATH": directory, "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"}
    root.run(*command, env=env)
    return (root.directory / "output").read_text().splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("wheels", type=Path, nargs=2)
    parser.add_argument("--qemu", default="/usr/bin/qemu-arm", help="the static one has no plug-ins")
    arguments = parser.parse_args()
    enter_mount_namespace()
    keys = {
        step["id"]: step["key"]
        for step in t4p(arguments.store, "plan", "torch", "--profile", "pi3-py313")["steps"]
    }
    layers = [
        arguments.store / "v1/checkpoints" / keys[step] / "fs"
        for step in ("torch/runtime", "system/python", "system/bootstrap")
    ]
    root = Chroot(arguments.work, "armhf", layers).copy(arguments.work.resolve())
    for directory in ("usr/lib/x86_64-linux-gnu", "lib64"):
        (root.directory / directory).mkdir(exist_ok=True)
        run("mount", "--bind", f"/{directory}", root.directory / directory)
    run("cp", arguments.qemu, root.directory / "qemu-arm")
    run(
        os.environ.get("CC", "gcc"),
        "-shared",
        "-fPIC",
        BENCH / "count_instructions.c",
        "-o",
        root.directory / "count.so",
    )
    outputs = []
    for index, file in enumerate(arguments.wheels):
        with zipfile.ZipFile(file) as wheel:
            wheel.extractall(root.directory / f"wheel{index}")
        outputs.append(run_workload(root, f"/wheel{index}"))
    for library in ("libtorch_cpu.so", "libtorch_python.so"):
        first, second = (
            list_symbols(root.directory / f"wheel{index}/torch/lib" / library) for index in range(2)
        )
        print(f"{library}: {len(first)} symbols; missing {first - second}; added {second - first}")
    operators = [[line for line in lines if line.startswith("operator")] for lines in outputs]
    print(f"{len(operators[0])} registrations; the differences:")
    print(*difflib.unified_diff(operators[0], operators[1], n=0, lineterm=""), sep="\n")
    for index, line in enumerate(outputs[0]):
        if line.startswith("result"):
            counts = [int(lines[index - 1].split()[1]) for lines in outputs]
            verdict = "equal" if line == outputs[1][index] else "DIFFERENT"
            print(f"| {line.split()[1]} | {verdict} | {counts[0] // 10} | {counts[1] / counts[0]:.3f} |")


if __name__ == "__main__":
    main()
