"""200 signals at seeded random moments of real builds, from an empty store onwards."""

import random
import signal
import subprocess
from pathlib import Path

from machines import wait_until
from support import ANSWERS, find_processes

KILLS = 200
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]


def write_recipe(project, round_number):
    """The same wheel in each round, from steps that have not run and compiles that are not cached."""
    project.recipe(env={"ROUND": str(round_number), "CFLAGS": f"-DROUND={round_number}"},
                   test=[*ANSWERS, {"run": f": {round_number}"}])


def test_random_kills(project, pi3):
    for each in (project, pi3):
        each.extension("return part_0() + 42;", "int part_0(void);")
        each.write("src/unique", "")
        for n in range(8):
            each.write(f"src/part{n}.cpp",
                       f'#include <string>\nextern "C" int part_{n}() {{ return std::stoi("{n}"); }}')
        setup = each.directory / "src/setup.py"
        sources = ["demo.c", *(f"part{n}.cpp" for n in range(8))]
        setup.write_text(setup.read_text().replace('["demo.c"]', str(sources)))
    write_recipe(pi3, 0)
    expected = pi3.build().json["artifacts"][0]["sha256"]

    generator, kills, rounds, interrupted_steps, max_delay = random.Random(1), 0, 0, set(), 1.0
    while kills < KILLS:
        write_recipe(project, rounds)
        build = project.start("demo")
        stop = generator.choice(SIGNALS)
        try:
            progress = build.communicate(timeout=generator.uniform(0.02, max_delay))[1]
        except subprocess.TimeoutExpired:
            build.send_signal(stop)
            progress = build.communicate()[1]
        wait_until(lambda: not find_processes(f"{project.directory.name}/store"), "the sandboxes have ended")
        assert "/v1/scratch/" not in Path("/proc/self/mountinfo").read_text()
        if build.returncode == 0:
            assert project.build().json["artifacts"][0]["sha256"] == expected
            rounds += 1
            continue
        assert build.returncode in (-stop, 128 + stop), progress
        kills += 1
        interrupted_steps.update(step["id"]
                                 for step in project.run_with_profile("status", "--json").json["steps"]
                                 if step["status"] == "pending" and step["log"])
        # Longer while no step gets done, so that the long ones end too.
        max_delay = 1.0 if ": done in" in progress else max_delay * 1.5
    assert project.build().json["artifacts"][0]["sha256"] == expected
    print(f"{kills} kills in {rounds + 1} builds, during: {sorted(interrupted_steps)}")
    assert {"system/bootstrap", "demo/python-wheel", "demo/test"} <= interrupted_steps
