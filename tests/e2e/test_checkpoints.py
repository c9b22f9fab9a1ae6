"""What runs again, what does not, and what survives."""

import os
import re
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from support import AS_STORE_OWNER, find_processes


def two_steps(project, **keys):
    project.recipe(artifacts=["result"], steps=[
        {"name": "first", "run": "echo one >>result"},
        {"name": "second", "run": "echo two $WORD >>result", **keys}])


def test_an_unchanged_build_does_nothing(native):
    two_steps(native)
    first = native.build()
    assert {"demo/source", "demo/first", "demo/second"} <= set(first.ran)
    (native.dist / "result").write_text("edited")
    again = native.build("demo", "--jobs", "1", "--offline")
    assert again.ran == []
    assert again.json["artifacts"] == first.json["artifacts"]
    assert (native.dist / "result").read_text() == "one\ntwo\n"
    assert native.run_with_profile("plan", "demo", "--json").steps["demo/second"]["status"] == "cached"


def test_a_change_runs_its_step_and_those_after_it(native):
    two_steps(native)
    native.build()
    two_steps(native, env={"WORD": "more"})
    ran = native.build().ran
    assert "demo/second" in ran and "demo/first" not in ran
    assert (native.dist / "result").read_text() == "one\ntwo more\n"
    native.write("src/new-file", "")
    assert {"demo/source", "demo/first"} <= set(native.build().ran)


@pytest.mark.parametrize("incremental", [False, True])
def test_a_failed_step_starts_again_from_a_clean_layer(native, incremental):
    native.script("echo line >>file; wc -l <file; false", step={"incremental": incremental})
    for _ in range(2):
        assert native.build(code=1).log("demo/script") == ["1"]


@pytest.mark.parametrize("damaged", ["record", "fs/build/src/result"])
def test_damage_is_a_cache_miss(native, damaged):
    two_steps(native)
    key = native.build().steps["demo/first"]["key"]
    os.truncate(native.store / "v1/checkpoints" / key / damaged, 2)
    two_steps(native, env={"WORD": "more"})
    assert "demo/first" in native.build().ran
    assert (native.dist / "result").read_text() == "one\ntwo more\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL],
                         ids=lambda stop: stop.name)
def test_an_interrupted_step_keeps_no_half_written_file(native, stop):
    word = uuid.uuid4().hex
    native.write("src/Makefile", f"""
        result:
        \techo first half >$@
        \tif mkdir $$T4P_RESUME/tried; then echo {word}; exec -a {word} sleep 600; fi
        \techo second half >>$@
        """)
    native.script("make -s SHELL=bash", step={"incremental": True}, artifacts=["result"])
    build = native.start("demo")
    native.wait_for_log(word)
    assert native.run_with_profile("status", "--json").json["state"] == "running"
    os.killpg(build.pid, stop)
    build.communicate()
    assert build.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    # A mount that outlived the build would let a later `rm -rf` of the store reach the host's /dev.
    assert "/v1/scratch/" not in Path("/proc/self/mountinfo").read_text()

    assert "resuming" in native.build().err
    assert (native.dist / "result").read_text() == "first half\nsecond half\n"
    assert find_processes(word) == []


def test_under_nohup_a_hangup_leaves_the_build_running(native):
    native.script("echo waiting now; sleep 2; echo whole >result", artifacts=["result"])
    native.command = ["nohup", *native.command]
    build = native.start("demo")
    native.wait_for_log("waiting now")
    os.killpg(build.pid, signal.SIGHUP)
    errors = build.communicate()[1]
    assert build.returncode == 0, errors
    assert (native.dist / "result").read_text() == "whole\n"


def test_a_store_that_is_restored_elsewhere_resumes(host):
    host.script("echo line >>$T4P_RESUME/file; test $(wc -l <$T4P_RESUME/file) = 2",
                step={"incremental": True})
    steps = host.build(code=1).steps.values()
    kept = [f"v1/{kind}/{step['key']}" for step in steps for kind in ("checkpoints", "resume") if step["key"]]
    kept.append("v1/t4p-store")
    restored = host.directory / "restored"
    restored.mkdir()
    subprocess.run([*AS_STORE_OWNER, "cp", "--archive", "--link", "--parents",
                    *(name for name in kept if (host.store / name).exists()), restored],
                   cwd=host.store, check=True)
    host.env["T4P_HOME"] = str(restored)
    assert host.build().ran[0] == "demo/script"


def test_a_daemon_ends_with_its_step(native):
    word = uuid.uuid4().hex
    assert native.output(f"(exec -a {word} sleep 600) & echo started") == ["started"]
    assert find_processes(word) == []


def test_a_failure_shows_the_first_compiler_error_and_the_log(native):
    native.write("src/bad.c", "int f(void) { return undeclared_thing; }")
    native.script(
        "seq 100; gcc -fdiagnostics-color=always -c bad.c || seq 1000 1100; echo build stopped; false")
    result = native.build(code=1)
    log = Path(result.steps["demo/script"]["log"])
    assert "demo/script failed" in result.err and f"log: {log}" in result.err
    assert "bad.c:1:22: error:" in result.err and "build stopped" not in result.err
    assert result.steps["demo/bundle"]["status"] == "pending"
    assert re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z 1\n", log.read_text())

    assert native.run_with_profile("logs").out == native.run_with_profile(
        "logs", "demo/script").out == log.read_text()
    assert "did you mean 'demo/script'?" in native.run_with_profile("logs", "demo/scrip", code=2).err
    assert native.run_with_profile("status", "--json").json["state"] == "failed"
    assert re.search(r"failed +demo/script", native.run_with_profile("status").out)
