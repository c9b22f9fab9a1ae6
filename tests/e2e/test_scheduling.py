"""Steps side by side, the job budget, and where the CPU time went."""

import re
import shutil

from support import Directory


def two_recipes(project, first, second):
    for name, script in {"first": first, "second": second}.items():
        project.recipe(name, steps=[{"name": "script", "run": script}], artifacts=[])


def test_independent_recipes_run_side_by_side_and_a_failure_stops_the_other(native):
    two_recipes(native, "sleep 600", "echo broken; false")
    result = native.build("first", "second", "--jobs", "2", code=1)
    assert "second/script failed" in result.err
    states = [result.steps[f"{name}/script"]["status"] for name in ("first", "second")]
    assert states == ["pending", "failed"]


def test_keep_going_publishes_what_does_not_depend_on_the_failure(native):
    native.recipe("first", steps=[{"name": "script", "run": "false"}], artifacts=[])
    native.recipe("second", steps=[{"name": "script", "run": "echo made >result"}], artifacts=["result"])
    result = native.build("first", "second", "--jobs", "1", "--keep-going", code=1)
    assert "first/script failed" in result.err and result.steps["first/bundle"]["status"] == "pending"
    assert (native.dist / "result").read_text() == "made\n"


def test_an_upgraded_host_tool_is_an_input(native, tmp_path):
    native.script("true")
    native.build()
    Directory(tmp_path).write("patchelf", f'#!/bin/sh\nexec {shutil.which("patchelf")} "$@"').chmod(0o755)
    native.env["PATH"] = f"{tmp_path}:{native.env['PATH']}"
    steps = native.run_with_profile("plan", "demo", "--json").steps
    assert steps["demo/script"]["status"] == "cached"
    assert steps["demo/bundle"]["why"] == "the host's patchelf has changed"


def test_compilers_keep_to_the_job_budget_whatever_the_build_asks_for(native):
    native.write("src/watch", "#!/bin/sh\nmkdir busy || touch clashed; sleep 0.2; rmdir busy").chmod(0o755)
    script = """
        for n in 1 2 3; do gcc -wrapper ./watch -E -x c /dev/null 2>/dev/null & done; wait
        test -e clashed && echo clashed || echo in turn
        """
    assert native.output(script, "--jobs", "1") == ["in turn"]
    assert native.output(script + "true", "--jobs", "3") == ["clashed"]


def test_cpu_time_is_told_by_program_emulated_and_native(pi3):
    pi3.extend_profile()
    pi3.write("src/spin.py", "import time\nwhile time.process_time() < 1: pass")
    pi3.script("python3 spin.py; t4p-host-python spin.py")
    step = pi3.build().steps["demo/script"]
    top = {(program["name"], program["emulated"]) for program in step["programs"][:2]}
    assert top == {("python3 spin.py", True), ("python3.13 spin.py", False)}
    assert abs(sum(program["cpu_seconds"] for program in step["programs"]) - step["cpu_seconds"]) < 0.001
    assert re.search(r"CPU: \S+ s emulated, \S+ s native\n(.*\n)?.* s  emulated  python3 spin.py\n",
                     pi3.run_with_profile("status", "--cpu").out)
