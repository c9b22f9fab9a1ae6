"""From a board to its profile, and tests on the board itself. This machine, behind sshd, stands in for it."""

import signal
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml
from pip_index import publish_wheel
from machines import wait_until
from support import find_processes


@pytest.fixture
def user(isolated_project, board):
    isolated_project.env["PATH"] = f"{board.path}:{isolated_project.env['PATH']}"
    return isolated_project


def test_an_emulated_board_describes_itself(pi3):
    pi3.write("src/describe.sh", pi3.run("new", "script").out)
    pi3.write("report", "\n".join(pi3.output("sh describe.sh")))
    pi3.run("new", "profile", "mine", "--from-report", "report")
    profile = yaml.safe_load((pi3.directory / "profiles/mine.yaml").read_text())
    assert (profile["target"]["arch"], profile["target"]["cpu"]) == ("armv7l", "cortex-a53")
    assert profile["system"] == {"debian": {"suite": "trixie", "architecture": "armhf"}}


def test_a_build_sees_the_boards_model_lines_and_device_tree(pi3):
    assert pi3.output("""
        grep ^Model /proc/cpuinfo | cut -d: -f2
        [ -e /proc/device-tree/model ] && cat /proc/device-tree/model | tr '\\0' '\\n'
        python3 -S -c 'print(open("/proc/device-tree/compatible").read().split(chr(0))[1])'
        """) == [" Raspberry Pi 3 Model B Rev 1.2", "Raspberry Pi 3 Model B Rev 1.2", "brcm,bcm2837"]


def test_a_debian_source_package_starts_a_recipe_that_builds(native):
    native.run("new", "recipe", "--from-debian", "ujson")
    assert "libdouble-conversion-dev" in (native.directory / "recipes/ujson.yaml").read_text()
    native.run("new", "recipe", "safe", "--from-debian", "markupsafe")
    assert native.build("safe").json["artifacts"][0]["path"].endswith("-cp313-linux_x86_64.whl")
    assert "Debian has no source package 'none'" in native.run("new", "recipe", "--from-debian", "none",
                                                               code=2).err


def wheel_with_tests(user, server, *tests, **keys):
    publish_wheel(server, "demo", "1.0")
    user.recipe(test=list(tests), vars={"text": "a 'b' $(c)"}, **keys)
    return ["test", next(server.directory.glob("simple/demo/*.whl")), "--on", "board", "--json"]


def test_the_recipes_tests_run_on_the_board_and_leave_nothing(user, server):
    command = wheel_with_tests(user, server, {"python": "import demo, os; print('in', os.environ['HOME'])"},
                               {"run": 'echo "${{ text }}" "$SSH_CONNECTION"; cat'})
    result = user.run_with_profile(*command)
    assert result.ran == ["board/copy", "board/install", "board/test-1", "board/test-2"]
    assert "a 'b' $(c) 1" in result.err
    assert not Path(result.err.split("\nin ")[1].split()[0]).exists()

    result = user.run_with_profile(*wheel_with_tests(user, server, {"run": "exit 255"}), code=4)
    assert "on board, test-1 ended with exit code 1" in result.err
    assert result.steps["board/test-1"]["status"] == "failed"
    hanging = wheel_with_tests(user, server, {"run": "sleep 600", "timeout": "1s"})
    assert "exceeded timeout=1s" in user.run_with_profile(*hanging, code=1).err
    result = user.run_with_profile(*wheel_with_tests(user, server, packages={"pip_run": ["extra"]}),
                                   "--offline", code=4)
    assert "No matching distribution found for extra" in result.err


def test_a_stop_ends_the_test_on_the_board(user, server):
    word = uuid.uuid4().hex
    command = wheel_with_tests(user, server, {"run": f"exec -a {word} sleep 600"})
    process = subprocess.Popen([*user.command, *command, "--profile", user.profile], cwd=user.directory,
                               env=user.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: find_processes(f"^{word}"), "the test runs")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    wait_until(lambda: not find_processes(word), "the test has ended")


def test_a_board_that_does_not_let_us_in(user, server, board):
    (board.directory / "client.pub").write_text("")
    assert "cannot reach board" in user.run_with_profile(*wheel_with_tests(user, server), code=3).err
    error = user.run("new", "profile", "mine", "--from-ssh", "board", code=3).err
    assert "board gave no report" in error and "Permission denied" in error
    assert "the host's name is empty" in user.run_with_profile("test", "some.whl", "--on", "", code=2).err


def test_a_test_has_the_boards_page_size_where_qemu_can_set_it(pi4):
    options = subprocess.run(["qemu-aarch64-static", "-h"], capture_output=True, text=True).stdout
    expected = 16384 if "set the host page size" in options else 4096
    pi4.use_profile(target={"page_size": "16K"})
    code = "import mmap; print('page size', mmap.PAGESIZE, len(mmap.mmap(-1, 99)))"
    pi4.pure_wheel(test=[{"python": code}])
    assert f"page size {expected} 99" in pi4.build().log("demo/test")


def test_a_crash_rejects_a_wheel_only_if_it_also_happens_with_the_hosts_page_size(pi4):
    pi4.use_profile(target={"page_size": "64K"})
    pi4.pure_wheel(test=[{"python": "import mmap, os; mmap.PAGESIZE == 4096 or os.kill(os.getpid(), 11)"}])
    assert pi4.build().steps["demo/test"]["note"].startswith("1 test(s) passed")
    pi4.pure_wheel(test=[{"python": "import os; os.kill(os.getpid(), 11)"}])
    assert "test 1 ended with exit code 139" in pi4.build(code=4).err
