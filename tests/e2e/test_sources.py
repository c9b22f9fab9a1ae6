"""Sources, patches and packages, as a build sees them."""

import hashlib
import io
import json
import socket
import tarfile

import pytest
from support import git, make_repository

PATCH = "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-old\n+new\n"


def test_a_branch_stays_pinned_until_refresh(pi3):
    repository = make_repository(pi3, "first")
    source = {"git": str(repository), "branch": "main"}
    assert pi3.output("cat word", source=source) == ["first"]
    pi3.write("repository/word", "second")
    git(repository, "commit", "-am", "move")
    assert pi3.output("cat word", source=source) == ["first"]
    pinned = pi3.run_with_profile("plan", "demo", "--json").steps["demo/source"]
    assert pinned["pinned_by"] == "the store, until --refresh"
    assert pinned["note"] == "commit " + git(repository, "rev-parse", "HEAD~")
    result = pi3.build("demo", "--refresh")
    assert result.log("demo/script") == ["second"]
    assert "system/index" in result.ran and "system/bootstrap" not in result.ran


def test_only_a_refresh_moves_a_pin(isolated_project):
    project = isolated_project
    repository = make_repository(project, "first")
    sources = [{"path": "../src"}, {"git": str(repository), "branch": "main", "into": "upstream"}]
    assert project.output("cat upstream/word", source=sources) == ["first"]
    project.write("repository/word", "second")
    git(repository, "commit", "-am", "move")
    project.write("src/edited", "")
    project.use_profile(target={"cflags": ["-O1"]})
    project.run("clean", "--max-size", "1K")
    assert project.output("cat upstream/word", source=sources) == ["first"]


def test_a_refresh_beside_a_build_leaves_that_build_its_commit(native):
    repository = make_repository(native, "first")
    gate = socket.socket()
    gate.bind(("127.0.0.1", 0))
    wait = f"until : 2>/dev/null </dev/tcp/127.0.0.1/{gate.getsockname()[1]}; do sleep 0.1; done"
    native.recipe(source={"git": str(repository), "branch": "main"}, artifacts=["result"], steps=[
        {"name": "wait", "network": True, "timeout": "120s",
         "run": f"if grep -q first word; then echo waiting now; {wait}; fi"},
        {"name": "copy", "run": "cp word result"}])
    running = native.start("demo", "--out", "earlier")
    native.wait_for_log("waiting now")
    first_commit = git(repository, "rev-parse", "HEAD")
    native.write("repository/word", "second")
    git(repository, "commit", "-am", "move")
    native.build("demo", "--refresh")
    gate.listen()
    assert running.wait() == 0, running.communicate()[1]
    assert (native.directory / "earlier" / native.profile / "result").read_text() == "first"
    assert native.build().ran == [] and (native.dist / "result").read_text() == "second"

    # The first commit's checkpoints still hold its own result.
    recipe = json.loads((native.directory / "recipes/demo.yaml").read_text())
    native.recipe(**{**recipe, "source": {"git": str(repository), "commit": first_commit}})
    assert native.build().ran == ["demo/source"] and (native.dist / "result").read_text() == "first"


def test_a_source_cannot_go_through_a_link_of_an_earlier_one(native):
    native.write("src/real/file", "")
    (native.directory / "src/link").symlink_to("real")
    native.script("true", source=[{"path": "../src"}, {"path": "../profiles", "into": "link/more"}])
    assert "`into: link/more` leads through the link link" in native.build(code=2).err


def test_several_sources_make_one_tree(pi3, server):
    pi3.write("src/vendor/lib/word", "replaced")
    archive = server.directory / "lib.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(pi3.write("lib-1.0/other", "fetched").parent, "lib-1.0")
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert pi3.output("ls vendor/lib; ls debian-source/setup.py", source=[
        {"path": "../src"},
        {"url": f"{server.url}/lib.tar.gz", "sha256": sha256, "into": "vendor/lib"},
        {"debian": "markupsafe", "into": "debian-source"}]) == ["other", "debian-source/setup.py"]


def test_an_unknown_source_package_is_named_with_its_location(pi3):
    file = pi3.recipe(source={"debian": "no-such-source"})
    error = pi3.build(code=2).err
    assert f"{file}:" in error and "no source package 'no-such-source'" in error


def test_a_missing_package_is_found_before_any_root_is_made(project):
    file = project.recipe(packages={"run": ["libjpeg-devv"]})
    result = project.build(code=2)
    assert f"{file}:8:" in result.err and "did you mean 'libjpeg-dev'?" in result.err
    assert "system/index" in result.ran and "system/bootstrap" not in result.ran


def test_patches_apply_unless_they_are_not_needed(native):
    native.write("src/word", "old\n")
    for name in ("needed", "needless"):
        native.write(f"recipes/{name}.patch", PATCH)
    native.script(
        "cat word",
        patches=[{"file": f"{name}.patch", "unless": "grep -q new word"} for name in ("needed", "needless")])
    result = native.build()
    assert result.log("demo/script") == ["new"]
    assert result.steps["demo/needless.patch"]["status"] == "skipped"
    native.write("recipes/needed.patch", PATCH.replace("new", "newer"))
    assert native.build().log("demo/script") == ["newer"]


def test_a_patch_that_does_not_apply_stops_the_build_before_its_steps(native):
    native.write("src/word", "other\n")
    native.write("recipes/fix.patch", PATCH)
    native.script("true", patches=[{"file": "fix.patch"}])
    result = native.build(code=1)
    assert "the patch does not apply" in result.err and "Hunk #1 FAILED" in result.err
    assert result.steps["demo/script"]["status"] == "pending"


def test_a_patch_that_is_applied_already_is_explained(native):
    native.write("src/word", "new\n")
    native.write("recipes/fix.patch", PATCH)
    native.script("true", patches=[{"file": "fix.patch"}])
    assert "cause: the source has this change already" in native.build(code=1).err


def test_a_system_patch_reaches_the_build_root_only(pi3):
    pi3.write("recipes/add.patch", "--- /dev/null\n+++ b/usr/include/added.h\n@@ -0,0 +1 @@\n+added\n")
    assert pi3.output("cat /usr/include/added.h", patches=[{"file": "add.patch", "system": True}],
                      test=[{"run": "test ! -e /usr/include/added.h"}]) == ["added"]


def test_an_artifact_link_cannot_reach_the_host(native):
    secret = native.write("secret", "x")
    native.script('ln -s "$SECRET" result', env={"SECRET": str(secret)}, artifacts=["result"])
    assert "no file that matches 'result'" in native.build(code=1).err
    assert not native.dist.exists()


@pytest.mark.parametrize("through_link", [False, True])
def test_an_archive_cannot_write_outside_its_directory(native, through_link):
    archive, outside = native.directory / "source.tar", native.directory / "outside"
    outside.mkdir()
    with tarfile.open(archive, "w") as tar:
        link = tarfile.TarInfo("top/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("top/link/file" if through_link else "../" * 20 + f"{outside}/file"),
                    io.BytesIO())
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    native.script("true", source={"url": archive.as_uri(), "sha256": sha256})
    error = native.build(code=1).err
    assert ("through symlink" if through_link else "leads outside the source directory") in error
    assert not any(outside.iterdir())


@pytest.mark.parametrize("path", ["../../usr/include/added.h", "link/added.h"])
def test_a_patch_cannot_reach_outside_the_source(native, path):
    native.write("repository/word", "").with_name("link").symlink_to("/usr/include")
    repository = make_repository(native, "word")  # A path source would get a copy of the link's target.
    native.write("recipes/out.patch", f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+added\n")
    native.script("true", source={"git": str(repository)}, patches=[{"file": "out.patch"}])
    assert "the patch does not apply" in native.build(code=1).err
