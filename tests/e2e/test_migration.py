"""What release 0.1 stored still opens. The servers that its fixtures name are gone, so all is offline."""

import json
import shutil
import subprocess
import sys

import pytest
from support import TOP

FIXTURES = TOP / "tests/fixtures/release-0.1"


@pytest.fixture(params=["store", "export"])
def upgraded(request, project):
    shutil.copytree(FIXTURES, project.directory, dirs_exist_ok=True)
    project.profile = "host"
    if request.param == "export":
        project.run("store", "import", "export.tar.zst")
    else:
        project.store.mkdir()
        subprocess.run(
            ["tar", "--extract", "--file", FIXTURES / "store.tar.zst", "--directory", project.store],
            check=True)
        assert (project.store / "v1/rejected/host/demo-1.0-py3-none-any.whl").exists()
    return project


def test_logs_and_reports_are_kept(upgraded):
    assert "rejected by its test" in upgraded.run_with_profile("logs").out
    assert upgraded.run_with_profile("status", "--json").json["state"] == "failed"
    assert upgraded.run("clean", "--json").json["by_folder"]["logs"]["kept"] > 0


@pytest.mark.parametrize("options", [[], ["--max-size", "1K"]])
def test_each_source_keeps_its_pin(upgraded, options):
    upgraded.run("clean", *options)
    steps = upgraded.run_with_profile("plan", "mixed", "--json").steps
    assert [steps[f"mixed/source{suffix}"]["pinned_by"] for suffix in ("", "-2", "-3")] == [
        "", "the store, until --refresh", "the store, until --refresh"]


def test_the_package_index_is_kept(upgraded):
    upgraded.run("clean", "--max-size", "1K")
    result = upgraded.run("build", "absent", "--profile", "archive", "--accel", "off", "--offline", "--json",
                          "--jobs", "1", code=2)
    assert "has no package 'absent'" in result.err and "as of" in result.steps["system/index"]["note"]


def test_pins_downloads_and_the_lock_file_give_the_same_build(upgraded):
    profile = upgraded.directory / "profiles/host.yaml"
    profile.write_text(profile.read_text().replace("3.11", "%d.%d" % sys.version_info[:2]))
    lock_file = upgraded.directory / "host.lock"
    old_pins = json.loads(lock_file.read_text())
    for options in ([], ["--locked"]):
        result = upgraded.build("branch", "download", "--offline", *options)
        assert result.log("branch/script") == ["first commit", "1.0"]
        assert result.log("download/script") == ["downloaded"]
    lock_file.unlink()
    upgraded.run_with_profile("lock", "branch", "--offline")
    pins = json.loads(lock_file.read_text())
    assert pins["pip"] == old_pins["pip"] and len(pins["commits"]) == 1
    assert pins["commits"].items() <= old_pins["commits"].items()
