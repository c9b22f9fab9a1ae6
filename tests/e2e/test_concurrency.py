"""Several processes on one store, and `t4p clean`."""

import os
import socket
import subprocess
import time

from conftest import make_user_command, make_user_project
from support import UNSHARE


def list_checkpoints(project):
    return {path.name for path in (project.store / "v1/checkpoints").iterdir()}


def test_four_builds_share_the_work_beside_a_kill_and_a_clean(isolated_project):
    gate = socket.socket()
    gate.bind(("127.0.0.1", 0))
    wait = f"until : 2>/dev/null </dev/tcp/127.0.0.1/{gate.getsockname()[1]}; do sleep 0.1; done"
    isolated_project.recipe(artifacts=["result"], steps=[
        {"name": "first", "run": "echo one >result"},
        {"name": "slow", "network": True, "timeout": "60s",
         "run": f"echo two >>result; echo waiting now; {wait}"}])
    holder = isolated_project.start("demo")
    isolated_project.wait_for_log("waiting now")
    others = [isolated_project.start("demo", "--out", f"out{n}") for n in range(3)]
    for other in others:
        assert "demo/slow: waiting for another t4p" in other.stderr.readline()

    in_use = list_checkpoints(isolated_project)
    assert "stays, because a running build uses it" in isolated_project.run("clean", "--all").out
    assert list_checkpoints(isolated_project) == in_use

    holder.kill()
    holder.communicate()
    gate.listen()
    while any(other.poll() is None for other in others):
        isolated_project.run("clean", "--all")
    progress = "".join(other.communicate()[1] for other in others)
    assert [other.returncode for other in others] == [0, 0, 0], progress
    assert progress.count("demo/slow: done") == 1
    assert [(isolated_project.directory / f"out{n}" / isolated_project.profile / "result").read_text()
            for n in range(3)] == ["one\ntwo\n"] * 3


def test_clean_shows_sizes_and_prunes_by_age_and_by_size(isolated_project):
    keys = {}
    for name in ("ancient", "old", "new"):
        isolated_project.recipe(name, steps=[{"name": "fill", "run": f"head -c 5M /dev/zero >{name}"}],
                                artifacts=[])
    result = isolated_project.build("ancient", "old", "new")
    for name, days in {"ancient": 40, "old": 20, "new": 0}.items():
        keys[name] = result.steps[f"{name}/fill"]["key"]
        os.utime(isolated_project.store / "v1/checkpoints" / keys[name] / "record",
                 (0, time.time() - days * 86400))

    def list_remaining():
        return [name for name, key in keys.items() if key in list_checkpoints(isolated_project)]

    assert "Nothing was removed" in isolated_project.run("clean").out and len(list_remaining()) == 3
    before = isolated_project.run("clean", "--json").json["by_folder"]
    assert "5.0 MiB removed" in isolated_project.run("clean", "--older-than", "30d").out
    assert list_remaining() == ["old", "new"]
    isolated_project.run("clean", "--max-size",
                         f"{sum(usage['kept'] for usage in before.values()) // 1024 - 7000}K")
    assert list_remaining() == ["new"]
    assert isolated_project.build("new").ran == []
    isolated_project.run("clean", "--all")
    assert list_checkpoints(isolated_project) == set()
    error = isolated_project.run("clean", "--older-than", "30", code=2).err
    assert "takes a number and a unit, such as 30d, not '30'" in error


def test_clean_without_root_removes_the_files_of_subordinate_ids(test_root, directory):
    command = make_user_command(test_root, True)
    user = make_user_project(directory, directory / "store", "board", command).use_host()
    user.script("mkdir -m 700 theirs; touch theirs/file; chown -R 1000:1000 theirs")
    [layer] = user.layers(user.build(), "demo/script")
    assert (layer / "build/src/theirs").stat().st_uid > 65535
    user.run("clean", "--all")
    assert list_checkpoints(user) == set() and not any((user.store / "v1/trash").iterdir())


def test_clean_follows_no_link_and_crosses_no_mount(project):
    precious = project.write("precious/file", "x")
    layer = project.store / "v1/checkpoints/key/fs"
    (layer / "mounted").mkdir(parents=True)
    (project.store / "v1/t4p-store").touch()
    for link in (layer / "link", project.store / "v1/downloads", project.store / "v1/checkpoints/link"):
        link.symlink_to(precious.parent)
    script = 'mount --bind "$0" "$1" && exec "$2" clean --all'
    clean = subprocess.run([*UNSHARE, "--mount", "sh", "-c", script,
                            precious.parent, layer / "mounted", *project.command],
                           env=project.env, capture_output=True, text=True)
    assert clean.returncode == 1 and "stays: it holds a mount" in clean.stderr
    assert precious.read_text() == "x" and list_checkpoints(project) == set()
    project.run("clean", "--all")
    assert precious.exists() and not any((project.store / "v1/trash").iterdir())
