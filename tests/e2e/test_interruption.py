"""A build that is killed at each commit point ends with the wheel of one that was not interrupted."""

import itertools
import platform
import re
import signal
import subprocess
import uuid

from support import TOP, find_processes

# Without setuptools, since it is built many times.
SMALL_WHEEL = """
    gcc -shared -fPIC -O2 answer.c -o libanswer.so
    mkdir -p dist demo-1.dist-info
    printf 'Metadata-Version: 2.1\\nName: demo\\nVersion: 1\\n' >demo-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\\nTag: py3-none-linux_%s\\n' >demo-1.dist-info/WHEEL
    touch demo-1.dist-info/RECORD
    t4p-host-python -c 'import glob, zipfile; wheel = zipfile.ZipFile("dist/%s", "w")
    for name in glob.glob("*.so") + glob.glob("*-info/*"): wheel.write(name)'
    """
WHEEL = f"demo-1-py3-none-linux_{platform.machine()}.whl"


def write_small_wheel(project):
    """The same wheel each time, from steps that the store does not have."""
    project.write("src/answer.c", "int answer(void) { return 42; }")
    mark = uuid.uuid4().hex
    project.script(SMALL_WHEEL % (platform.machine(), WHEEL),
                   step={"incremental": True,
                         "env": {"MARK": mark}}, artifacts=["dist/*.whl"], test=[{"run": f": {mark}"}])


def test_a_kill_at_any_commit_point_changes_nothing(native, tmp_path):
    native.script("true", source={"path": "../profiles"})
    native.build()
    kill_library = tmp_path / "kill_library.so"
    subprocess.run(["gcc", "-shared", "-fPIC", TOP / "tests/kill_at_commit.c", "-o", kill_library],
                   check=True)
    write_small_wheel(native)

    kills = []
    # A step has four such points, and is done after the last. So each meets them in turn.
    for point in itertools.cycle("1234"):
        build = subprocess.run([*native.command, "build", "demo", "--jobs", "1", "--profile", native.profile],
                               env={**native.env, "LD_PRELOAD": str(kill_library),
                                    "KILL_AT": point}, cwd=native.directory, capture_output=True, text=True)
        if build.returncode == 0:
            break
        assert build.returncode == -signal.SIGKILL, build.stderr
        steps = re.findall(r" (demo/\w+): ", build.stderr)
        kills.append((steps[-1] if steps else "", build.stderr.rpartition("killed ")[2].strip()))
    for step in ("source", "script", "bundle", "audit", "test"):
        for point in ("before /record", "after /record", "before /checkpoints/", "after /checkpoints/"):
            assert (f"demo/{step}", point) in kills
    assert {("", "before dist/"), ("", "after dist/")} <= set(kills)
    assert not any(native.dist.glob(".*")) and (native.dist / f"{WHEEL}.manifest.json").exists()

    disturbed = (native.dist / WHEEL).read_bytes()
    write_small_wheel(native)
    assert "demo/script" in native.build().ran
    assert (native.dist / WHEEL).read_bytes() == disturbed


def test_an_object_that_a_killed_compiler_left_is_not_linked(native):
    word = uuid.uuid4().hex
    native.write("src/main.c", "int main(void) { return 42; }")
    # The first time, the assembler writes part of its object, closes it, and hangs.
    native.write("src/slow", f"""
        #!/bin/bash
        "$@"
        if [[ $1 = *as && ! -e $T4P_RESUME/tried ]]; then
          touch $T4P_RESUME/tried; truncate -s 100 main.o; echo {word} >&2; sleep 600
        fi
        """).chmod(0o755)
    native.write("src/Makefile", "main: main.o\nmain.o: main.c ; gcc -wrapper ./slow -c main.c -o main.o\n")
    native.script("make -s; ./main || echo $?", step={"incremental": True})
    build = native.start("demo")
    native.wait_for_log(word)
    build.kill()
    build.communicate()
    result = native.build()
    assert "resuming" in result.err and result.log("demo/script")[-1] == "42"
    assert find_processes("wrapper ./slow") == []
