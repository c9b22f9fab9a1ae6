"""Swap for a profile that asks for more memory than the machine has."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest


def request_excess_memory(project):
    sizes = re.findall(r"^(?:Mem|Swap)Total: +(\d+)", Path("/proc/meminfo").read_text(), re.MULTILINE)
    project.extend_profile(f"memory: {sum(map(int, sizes)) + 32 * 1024}K")


def list_swap_files():
    return [line for line in Path("/proc/swaps").read_text().splitlines() if "/v1/swap/" in line]


@pytest.mark.xdist_group("swap")
def test_without_root_the_commands_are_printed(pizero):
    request_excess_memory(pizero)
    pizero.script("true")
    progress = pizero.build().err
    assert "cannot add swap without root" in progress and "sudo fallocate -l 33M" in progress


if os.getuid() == 0:
    @pytest.mark.xdist_group("swap")
    def test_swap_is_there_for_the_build_only(host):
        request_excess_memory(host)
        assert host.output("grep -c /v1/swap/ /proc/swaps") == ["1"]
        assert list_swap_files() == [] and not any((host.store / "v1/swap").iterdir())

    @pytest.mark.xdist_group("swap")
    def test_plan_shows_the_swap_or_why_there_is_none(host):
        host.script("true")
        assert host.run_with_profile("plan", "demo", "--json").json["swap"].startswith("skipped: the profile")
        request_excess_memory(host)
        assert "add a swap file of 33" in host.run_with_profile("plan", "demo").out

    @pytest.mark.xdist_group("swap")
    def test_swap_that_a_crash_left_goes_with_the_next_run(host):
        profile = host.profile
        request_excess_memory(host)
        host.script("echo waiting now; sleep 600")
        build = host.start("demo")
        host.wait_for_log("waiting now")
        keeper = int(subprocess.run(["pgrep", "-P", str(build.pid), "-x", "t4p"], capture_output=True).stdout)
        for pid in (keeper, build.pid):
            os.kill(pid, signal.SIGKILL)
        build.communicate()
        while Path(f"/proc/{keeper}/fd/0").exists():
            time.sleep(0.01)
        assert len(list_swap_files()) == 1
        host.profile = profile
        host.output("true")
        assert list_swap_files() == []
