"""Which wheels a build collects, and what it does to the output directory."""

import json
import zipfile

import pytest

WHEEL = "demo-1.0-py3-none-any.whl"


def list_wheels(project):
    return sorted(file.name for file in project.dist.glob("*.whl"))


def test_only_a_wheel_that_the_build_made_is_collected_wherever_it_was_made(native):
    native.write("src/dist/old-0.1-py3-none-any.whl", "from an earlier release")
    native.pure_wheel(before="chmod -R u+w .; mkdir sub; mv demo* sub; cd sub")
    native.build()
    assert list_wheels(native) == [WHEEL]


@pytest.mark.parametrize("origin", ["the recipe", "the source's PKG-INFO"])
def test_a_wheel_whose_version_contradicts_its_source_is_rejected(native, origin):
    file = native.pure_wheel("0.0.0")
    if origin == "the recipe":
        native.recipe(**json.loads(file.read_text()), version="2.5")
    else:
        native.write("src/PKG-INFO", "Name: Demo\nVersion: 2.5\n")
    assert f"has the version 0.0.0, but {origin} says 2.5" in native.build(code=4).err


def test_a_rejected_wheel_leaves_the_output_directory_and_its_index(native):
    native.pure_wheel("0.9")
    native.build()
    native.pure_wheel()
    native.build()
    native.run("index", "dist")
    native.pure_wheel(test=[{"run": "false"}])
    assert f"removing dist/{native.profile}/{WHEEL}" in native.build(code=4).err
    assert list_wheels(native) == ["demo-0.9-py3-none-any.whl"
                                   ] and not list(native.dist.glob(f"{WHEEL}*"))
    assert WHEEL not in (native.dist / "simple/demo/index.html").read_text()


def test_a_superseded_wheel_is_removed_and_a_users_files_stay(native):
    native.pure_wheel(tag="py311.py313-none-any")
    native.build()
    foreign = native.write(native.dist / "demo-1.0-py2-none-any.whl", "the user's")
    timeline = native.write(native.dist / "timeline.json", "the user's")
    same_name = native.write(native.dist / WHEEL, "the user's")
    native.pure_wheel()
    assert "t4p did not write this file" in native.build(code=2).err and same_name.read_text() == "the user's"
    same_name.unlink()
    native.build()
    assert list_wheels(native) == [foreign.name, WHEEL] and timeline.read_text() == "the user's"


def test_the_index_does_not_vouch_for_a_changed_wheel(native):
    native.pure_wheel()
    native.build()
    with zipfile.ZipFile(native.dist / WHEEL, "a") as wheel:
        wheel.comment = b"changed"
    assert "does not match its manifest" in native.run("index", "dist").err
    assert "passed" not in (native.dist / "index.html").read_text()


def test_a_foreign_page_in_the_index_is_kept_and_hides_no_failure(native):
    native.pure_wheel()
    native.build()
    native.run("index", "dist")
    page = native.write(native.dist / "simple/mine/index.html", "mine")
    native.pure_wheel(test=[{"run": "echo broken; false"}])
    assert "broken" in native.build(code=4).err
    assert page.read_text() == "mine" and WHEEL not in (native.dist / "index.html").read_text()
