"""`t4p lock`, `--locked`, `t4p fetch` and `--offline`."""

import json
import os
import shutil
import subprocess

import pytest
from archive import Archive
from support import ANSWERS, AS_STORE_OWNER, ROOT_LAYERS, UNSHARE, Directory, git, make_repository


def lock_file(project):
    return project.directory / f"{project.profile}.lock"


def without_network(project):
    project.command = [*UNSHARE, "--net", *project.command]


def list_files(layer):
    find = [*AS_STORE_OWNER, "find", layer, "-printf", r"%P %y %m %U:%G %l\n"]
    return sorted(subprocess.run(find, check=True, capture_output=True).stdout.splitlines())


def test_a_locked_build_is_the_same_build_whatever_has_moved(pi3):
    repository = make_repository(pi3, "first")
    sources = [{"git": str(repository), "branch": "main"}, {"debian": "markupsafe", "into": "debian-source"}]
    pi3.script("cat word", source=sources, packages={"build": ["libyaml-dev"]})
    unlocked = pi3.build()
    assert pi3.run_with_profile("lock", "demo").out == f"{pi3.profile}.lock\n"
    lock = json.loads(lock_file(pi3).read_text())
    assert list(lock["commits"].values()) == [git(repository, "rev-parse", "HEAD")]
    entries = lock["archives"]["trixie armhf main"]["packages"]
    [entry] = [each for each in entries if each["Package"] == "libyaml-dev"]
    assert entry["Version"].startswith("0.2.5") and len(entry["SHA256"]) == 64
    assert pi3.directory.name not in lock_file(pi3).read_text()

    pi3.write("repository/word", "second")
    git(repository, "commit", "-am", "move")
    steps = pi3.run_with_profile("plan", "demo", "--locked", "--json").steps
    assert steps["demo/source"]["pinned_by"] == "the lock file"
    without_network(pi3)
    locked = pi3.build("demo", "--locked", "--offline")
    assert locked.steps["demo/script"]["key"] == unlocked.steps["demo/script"]["key"]
    assert locked.log("demo/script") == ["first"]
    for step in "system/native-tools", *ROOT_LAYERS, "demo/packages":
        assert locked.log(step)[-1].startswith("copied from the checkpoint")
    assert list(map(list_files, pi3.layers(locked, *ROOT_LAYERS))) == list(
        map(list_files, pi3.layers(unlocked, *ROOT_LAYERS)))

    pi3.script("true", source=sources, packages={"build": ["libyaml-dev", "libffi-dev"]})
    assert "the lock file does not pin the package 'libffi-dev'" in pi3.build("demo", "--locked", code=2).err
    pi3.script("true", source={"git": str(repository), "branch": "other"})
    assert "does not pin 'demo: other of a local repository'" in pi3.build("demo", "--locked", code=2).err


def test_a_package_that_has_left_the_mirror_comes_from_the_snapshot(pi3, server):
    """The lock gets one more package, which only a server of the test has."""
    pi3.script("true")
    pi3.run_with_profile("lock", "demo")
    server.write("package/DEBIAN/control", f"Package: gone\nVersion: 1\nArchitecture: all\nMaintainer: t\n"
                                           f"Description: {pi3.directory.name}\n")
    server.write("package/usr/share/gone", "found")
    (server.directory / "pool").mkdir()
    subprocess.run(["dpkg-deb", "--build", "package", "pool/gone_1_all.deb"], cwd=server.directory,
                   check=True, capture_output=True)
    Archive(server, "trixie", "armhf")
    index = (server.directory / "dists/trixie/main/binary-armhf/Packages").read_text()
    fields = dict(line.split(": ") for line in index.strip().splitlines())
    lock = json.loads(lock_file(pi3).read_text())
    entries = lock["archives"]["trixie armhf main"]["packages"]
    entries.append(
        {name: fields[name] for name in ("Package", "Version", "Architecture", "Filename", "Size", "SHA256")})
    lock_file(pi3).write_text(json.dumps(lock))
    pi3.script("cat /usr/share/gone", packages={"build": ["gone"]})
    options = ["--locked", "--set", f"mirror={server.url}/emptied", "--snapshot"]

    shutil.copytree(server.directory / "pool", server.directory / "forged/pool")
    (server.directory / "forged/pool/gone_1_all.deb").write_text("other bytes")
    error = pi3.build("demo", *options, f"{server.url}/forged", code=1).err
    assert f"not {fields['SHA256']}" in error and "--snapshot" in error
    result = pi3.build("demo", *options, server.url)
    assert result.log("demo/script") == ["found"]

    # Another lock with the same packages must not get a copy of a damaged layer.
    (pi3.layers(result, "demo/packages")[0] / "usr/share/gone").write_text("damaged")
    entries.append({**entries[-1], "Package": "unused"})
    lock_file(pi3).write_text(json.dumps(lock))
    [layer] = pi3.layers(pi3.build("demo", *options, server.url), "demo/packages")
    assert (layer / "usr/share/gone").read_text() == "found"


def test_after_fetch_a_build_needs_no_network_at_all(native):
    native.extension(setup='install_requires=["idna"],')
    native.recipe(packages={"build": ["libpsimd-dev"], "run": ["python3-six"]},
                  test=[*ANSWERS, {"python": "import idna, six"}])
    fetched = native.run_with_profile("fetch", "demo", "--json")
    assert fetched.steps["demo/python-wheel"]["status"] == "skipped" and not native.dist.exists()
    assert fetched.steps["demo/runtime"]["note"] == "2 packages"
    without_network(native)
    assert "demo/test" in native.build("demo", "--offline").ran


def test_lock_keeps_the_pins_of_other_recipes(native):
    repository = make_repository(native, "word")
    for name in ("first", "second"):
        native.recipe(name, source={"git": str(repository)}, steps=[], artifacts=[])
        native.run_with_profile("lock", name)
    assert [name.split(":")[0] for name in json.loads(lock_file(native).read_text())["commits"]] == [
        "first", "second"]


def test_fetch_reads_requirements_after_the_steps_that_edit_the_project(native):
    native.extension()
    (native.directory / "src/setup.py").rename(native.directory / "src/setup.in")
    native.recipe(steps=[{"run": "cp setup.in setup.py"}, {"uses": "python-wheel"}])
    ran = native.run_with_profile("fetch", "demo", "--json").ran
    assert [name for name in ran if name.startswith("demo/")] == [
        "demo/source", "demo/step-1", "demo/requirements"]


def test_fetch_builds_a_recipe_whose_requirements_it_cannot_read(native):
    native.extension(setup='cmdclass={"dist_info": None},')
    native.recipe()
    result = native.run_with_profile("fetch", "demo", "--json")
    assert "demo/python-wheel" in result.ran and "only its wheel tells what it needs" in result.err


def test_offline_refuses_a_step_that_uses_the_network(native):
    native.script("true", step={"network": True})
    assert "--offline forbids" in native.build("demo", "--offline", code=3).err


def make_lock_text(**pins):
    empty = dict.fromkeys(["archives", "commits", "files", "images", "pip", "pypi"], {})
    return json.dumps({"format": 1, **empty, **pins})


@pytest.mark.parametrize("text, message", [
    (None, "there is no such lock file"),
    ('<<<<<<< HEAD\n{}', "this is not a lock file in UTF-8 JSON: parse error at line 1"),
    ('{"format": 2}', "a later t4p wrote this lock file"),
    ("\ufeff" + make_lock_text().replace(", ", ",\r\n"), "does not pin 'trixie armhf main'"),
    (make_lock_text(commits={"a": "main"}), 'commits["a"] is \'main\'; expected 40 hexadecimal digits'),
    (make_lock_text(pypi={"a": "../b"}), 'pypi["a"] is \'../b\'; expected 64 hexadecimal digits'),
    (make_lock_text(archives={"a": {"snapshot": "", "packages": [{"Package": "b"}]}}),
     "has no name or no SHA-256")
])
def test_a_bad_lock_file_is_named(project, text, message):
    if text:
        lock_file(project).write_text(text)
    error = project.build("numpy", "--locked", code=2).err
    assert f"{project.profile}.lock: error: " in error and message in error
    assert not project.store.exists()


def test_apt_takes_the_proxy_and_the_private_authority(project, site, tls_site, certificate):
    archive = Archive(Directory(tls_site.directory / "files"), "trixie", "armhf")
    mirror = tls_site.url.replace("://", "://user:secret@") + "/private/files"
    project.use_profile(system={"debian": {"mirror": mirror, "key": archive.as_repository()["key"]}})
    project.env = {"PATH": os.environ["PATH"], "T4P_HOME": str(project.store), "HTTPS_PROXY": site.url,
                   "REQUESTS_CA_BUNDLE": str(certificate)}
    project.script("true", packages={"build": ["absent"]})
    result = project.build("demo", "--accel", "off", "--jobs", "1", code=2)
    assert result.ran == ["system/index"] and "has no package 'absent'" in result.err
    assert "InRelease" in (tls_site.directory / "requests.log").read_text()
    assert "localhost" in (site.directory / "requests.log").read_text()
    assert subprocess.run(["grep", "-r", "user:secret", project.store]).returncode == 1
    assert "secret" not in "".join([result.out, result.err, *result.log("system/index")])
