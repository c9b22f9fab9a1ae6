"""What only a root of Debian 11 shows."""

import zipfile

import pytest
import yaml
from support import ANSWERS, TOP


def test_a_python_without_tomllib_reads_pyproject(pi3):
    pi3.profile = "pi3-py39"
    pi3.extension()
    pi3.write("src/pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "setuptools.build_meta"')
    pi3.recipe(test=ANSWERS)
    pi3.build()
    with zipfile.ZipFile(next(pi3.dist.glob("*-cp39-cp39-*.whl"))) as wheel:
        assert "demo.cpython-39-arm-linux-gnueabihf.so" in wheel.namelist()


@pytest.mark.parametrize("profile, status", [("pi3-py39", "ran"), ("pizerow-armel-py311", "skipped")])
def test_the_cpuinfo_header_is_patched_only_where_it_lacks_the_function(request, profile, status):
    project = request.getfixturevalue("pi3" if profile == "pi3-py39" else "pizero")
    project.profile = profile
    patch = yaml.safe_load((TOP / "recipes/torch@2.1.2.yaml").read_text())["overrides"][0]["patches"][0]
    project.write(f"recipes/{patch['file']}", (TOP / "recipes" / patch["file"]).read_text())
    project.write("src/ask.c", "#include <cpuinfo.h>\nint main(void) { return cpuinfo_has_arm_bf16(); }")
    project.script("gcc -Werror ask.c -lcpuinfo && ./a.out", patches=[patch],
                   packages={"build": ["libcpuinfo-dev"]})
    assert project.build().steps["demo/cpuinfo-bf16.patch"]["status"] == status
