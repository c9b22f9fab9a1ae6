"""The GitHub Action's own script and the GitLab example's, over jobs that each have a new store."""

import re
import subprocess

import yaml
from support import BINARY, TOP

# The job that gets here first reaches its time limit.
TWO_JOBS = "cd $T4P_RESUME; [ -e half ] || { echo kept >half; sleep 600; }; cp half /build/src/result"


def run_job(project, script, number, env):
    return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=project.directory,
                          capture_output=True, text=True, env={
                              **project.env,
                              **env, "T4P": BINARY,
                              "T4P_HOME": project.directory / f"store{number}"})


def test_the_action_goes_on_in_the_next_job(isolated_project):
    isolated_project.script(TWO_JOBS, step={"incremental": True}, artifacts=["result"])
    action = yaml.safe_load((TOP / "action.yml").read_text())
    step = next(step for step in action["runs"]["steps"] if step.get("id") == "build")
    inputs = {name: definition.get("default") for name, definition in action["inputs"].items()}
    inputs.update(profiles=isolated_project.profile, recipes="demo")
    outputs = isolated_project.directory / "outputs"
    for number in range(20):
        inputs["time-limit"] = f"{4 * (number + 1)}s"
        env = {
            name: re.sub(r"\${{ inputs\.(\S+) }}", lambda found: inputs[found[1]], text)
            for name, text in step["env"].items()}
        job = run_job(isolated_project, step["run"], number, {
            **env, "GITHUB_ACTION_PATH": TOP,
            "RUNNER_TEMP": isolated_project.directory,
            "GITHUB_OUTPUT": outputs})
        assert job.returncode == 0, job.stderr
        if "true" in outputs.read_text():
            break
    assert outputs.read_text().startswith("finished=false\n") and (isolated_project.dist /
                                                                   "result").read_text() == "kept\n"


def test_the_gitlab_job_survives_a_damaged_cache_and_ends_as_the_build_does(isolated_project):
    job = yaml.safe_load((TOP / "examples/gitlab-ci.yml").read_text())["wheels"]
    (isolated_project.directory / "t4p").symlink_to(TOP)
    archive = isolated_project.write(job["cache"]["paths"][0], "damaged")
    script = job["script"][0].replace("numpy", "demo").replace("pi3-py313", isolated_project.profile)
    isolated_project.script("false")
    first = run_job(isolated_project, script, 1, {})
    assert first.returncode == 1 and "continuing without it" in first.stderr and archive.stat().st_size > 1000
    isolated_project.script("true")
    second = run_job(isolated_project, script, 2, {})
    assert second.returncode == 0 and "demo/script: done" in second.stderr
    assert "demo/source" not in second.stderr
