"""Each profile that Debian's mirror serves builds a small wheelhouse of real C and C++ packages.

Set T4P_TEST_INDEX to a directory to keep the package index from one run to the next.
"""

import json
import os
import sys
from pathlib import Path

import pytest
from conftest import Server
from support import TOP, Project, record_results

sys.path.append(str(TOP / "bench"))
from make_index import make_index  # noqa: E402

# Not pi3-py37 and pi4-tensorflow-debian, whose releases a mirror need not have for their architectures.
PROFILES = ["a64fx-py313", "bananapim2zero-py311", "pi3-py39", "pi3-py311", "pi3-py313", "pi4-py313",
            "pi5-py313", "pizerow-armel-py311", "rocm-py313"]
# No package has GPU code, or needs to have a loop for SVE.
WAIVED_FEATURES = {"a64fx-py313": ["sve"], "rocm-py313": ["hip"]}
TESTS = {
    "bitarray": "from bitarray import bitarray as b; assert (b('0110' * 40) & b('0011' * 40)).count() == 40",
    "greenlet": "from greenlet import greenlet; assert greenlet(lambda x: x * 1.5).switch(3) == 4.5",
    "markupsafe": "from markupsafe._speedups import escape; assert escape('<é>') == '&lt;é&gt;'"}


@pytest.fixture(scope="module")
def index_url(stores):
    directory = Path(os.environ.get("T4P_TEST_INDEX", stores / "index"))
    if not (directory / "requirements.txt").exists():
        make_index(directory)
    server = Server(directory)
    yield f"{server.url}/simple"
    server.http.shutdown()


@pytest.mark.parametrize("profile", PROFILES)
def test_a_wheelhouse_is_built_and_tested(directory, store, index_url, profile):
    project = Project(directory, store, profile)
    for name, code in TESTS.items():
        project.write(f"recipes/{name}.yaml", json.dumps({
            "name": name, "amend": True, "test": [{"python": code}],
            "packages": {"pip": ["setuptools==73.0.1"]},  # The index's others have Debian's patches.
            "waived_features": WAIVED_FEATURES.get(profile, [])}))
    project.write("requirements.txt", "bitarray\ngreenlet\nmarkupsafe\npython-dateutil\n")
    result = project.build("-r", "requirements.txt", "--index-url", index_url)
    delivered = {wheel.name.split("-")[0].lower() for wheel in project.dist.glob("*.whl")}
    assert delivered == {*TESTS, "python_dateutil"}
    assert all(result.steps[f"{name}/test"]["status"] in ("ran", "cached") for name in TESTS)
    record_results(project)
