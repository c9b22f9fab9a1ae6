"""Wheels and roots that need a large download or a root of their own."""

import zipfile

from support import ANSWERS, list_member_names


def test_an_armv7_root_is_refused_for_an_armv6_board(pi3):
    pi3.extend_profile("target: {arch: armv6l, cpu: arm1176, cflags: []}")
    pi3.script("true")
    result = pi3.build(code=2)
    assert "do not run on the arm1176 (armv6l)" in result.err
    assert result.steps["system/bootstrap"]["status"] == "failed"


def test_a_shipped_recipe_builds_from_debians_source(pi3):
    result = pi3.build("pyyaml")
    assert result.steps["pyyaml/test"]["note"] == "1 test(s) passed"
    assert any(name.startswith("yaml/_yaml.") for name in list_member_names(next(pi3.dist.glob("*.whl"))))


def test_the_test_runs_at_the_boards_vector_length_and_wheels_fit_its_pages(pi4):
    pi4.profile = "a64fx-py313"
    pi4.extension("return svcntb() * 8;", "#include <arm_sve.h>")
    pi4.recipe(test=[{"python": "import demo; assert demo.answer() == 512"}])
    wheel = pi4.build().json["artifacts"][0]["path"]
    assert "cntb" in pi4.run("audit", wheel, "--profile", "pi4-py313", code=4).out.replace("rdvl", "cntb")


def test_an_extension_of_numpy_1_gets_an_upper_bound(pizero):
    pizero.extension("return _import_array() + 42;", "#include <numpy/arrayobject.h>")
    pizero.recipe(packages={"build": ["python3-numpy"]}, test=ANSWERS)
    result = pizero.build()
    with zipfile.ZipFile(pizero.directory / result.json["artifacts"][0]["path"]) as wheel:
        assert b"Requires-Dist: numpy<2" in wheel.read("demo-1.0.dist-info/METADATA")
    assert "python3-numpy" in result.json["install"][0]
