"""The real pizerow-py311, with only mirror and key overridden, against a hard-float substitute for Raspbian.

Set T4P_ARMV6_BUILD to a directory to keep the substitute from one run to the next.
"""

import os
from pathlib import Path

import hard_float
import pytest
import raspbian
from conftest import Server
from support import Project, record_results

SOURCES = {"root.c": """
    #include <math.h>
    #include <stdio.h>
    int main(int count, char** words) {
      volatile long long big = 1LL << 40;
      printf("%.3f %lld\\n", cbrt(count * 27.0), big / (count + 6));
    }
    """, "words.cpp": """
    #include <atomic>
    #include <iostream>
    #include <memory>
    #include <stdexcept>
    #include <thread>
    int main(int count, char**) {
      auto total = std::make_shared<std::atomic<long long>>(40);
      std::thread([total] { *total += 2; }).join();
      try { throw std::runtime_error(std::to_string(*total)); }
      catch (const std::exception& error) { std::cout << error.what() << ' ' << count * 1.5 << '\\n'; }
    }
    """, "setup.py": """
    from setuptools import Distribution, setup
    class Compiled(Distribution):
        def has_ext_modules(self): return True
    setup(name="demo", version="1.0", py_modules=[], data_files=[("bin", ["root", "words"])],
          distclass=Compiled)
    """}

SCRIPT = """
    gcc -O2 -c root.c && gcc root.o -lm -o root
    g++ -O2 -c words.cpp && g++ words.o -o words
    for program in root words; do
      readelf -h -A $program | grep -o -e EXEC -e DYN -e 'CPU_arch: .*' -e 'VFP_args: .*' | paste -s
    done
    gcc --version | grep -o -e Debian -e Raspbian
    """


RUST_PROJECT = {"Cargo.toml": """
    [package]
    name = "demo"
    version = "1.0.0"
    edition = "2021"
    [lib]
    crate-type = ["cdylib"]
    [dependencies]
    pyo3 = {version = "0.17", features = ["extension-module"]}
    """, "src/lib.rs": """
    use pyo3::prelude::*;
    #[pyfunction]
    fn hypot(x: f64, y: f64) -> f64 { std::thread::spawn(move || x.hypot(y)).join().unwrap() }
    #[pymodule]
    fn demo(_: Python, module: &PyModule) -> PyResult<()> {
        module.add_function(wrap_pyfunction!(hypot, module)?)
    }
    """, "setup.py": """
    from setuptools import setup
    from setuptools_rust import RustExtension
    setup(name="demo", version="1.0", py_modules=[], rust_extensions=[RustExtension("demo")])
    """}


@pytest.fixture(scope="module")
def archive(stores, tmp_path_factory):
    """A server with the substitute's pool."""
    directory = Path(os.environ.get("T4P_ARMV6_BUILD", stores / "armv6"))
    server = Server(tmp_path_factory.mktemp("raspbian"))
    (server.directory / "pool").symlink_to(hard_float.make_pool(directory))
    yield server
    server.http.shutdown()


@pytest.fixture
def project(directory, store):
    project = Project(directory, store, "pizerow-py311")
    project.timeout = None
    return project


def build(project, archive, *recipes):
    mirror_and_key = raspbian.serve(archive, "armhf")
    return project.build(*recipes, *(f"--set={name}={value}" for name, value in mirror_and_key.items()))


def test_programs_run_on_the_arm1176_after_a_build_for_armv7_with_the_same_cache(project, archive):
    for name, text in SOURCES.items():
        project.write(f"src/{name}", text)
    project.recipe(steps=[{"name": "script", "run": SCRIPT}, {"uses": "python-wheel"}], test=[
        {"run": 'test "$(root)" = "3.000 157073089682"'}, {"run": 'test "$(words)" = "42 1.5"'}])
    for_pi3 = Project(project.directory, project.store, "pi3-py311").build()
    assert for_pi3.log("demo/script") == ["DYN\tCPU_arch: v7\tVFP_args: VFP registers"] * 2 + ["Debian"]

    result = build(project, archive, "demo")
    assert "native tools compile exactly" in result.steps["system/toolchain"]["note"]
    assert result.log("demo/script") == ["EXEC\tCPU_arch: v6\tVFP_args: VFP registers"] * 2 + ["Raspbian"]
    assert result.steps["demo/test"]["note"] == "2 test(s) passed"
    assert (project.dist / "demo-1.0-cp311-cp311-linux_armv6l.whl").exists()


def test_a_rust_extension_passes_floats_in_vfp_registers(project, archive):
    for name, text in RUST_PROJECT.items():
        project.write(f"src/{name}", text)
    project.recipe(packages={"build": ["cargo", "python3-setuptools-rust", "librust-pyo3-dev",
                                       "librust-pyo3-macros-dev"]},
                   test=[{"python": "import demo; assert demo.hypot(3, 4) == 5"}])
    result = build(project, archive, "demo")
    assert "the same ABI" in result.steps["demo/native-compilers"]["note"]
    assert result.steps["demo/test"]["note"] == "1 test(s) passed"


def test_numpy_solves_linear_systems(project, archive):
    assert build(project, archive, "numpy").steps["numpy/test"]["note"] == "1 test(s) passed"
    assert (project.dist / "numpy-2.2.4-cp311-cp311-linux_armv6l.whl").exists()
    record_results(project, "--substitute")


def test_the_profiles_own_recipes_train_a_network(project, archive):
    # The recipes take these two from the system, so they are built first.
    project.recipe("pillow", source={"debian": "pillow"}, packages={"build": ["libjpeg-dev", "zlib1g-dev"]},
                   test=[{"python": "from PIL import Image; assert Image.new('L', (2, 3)).size == (2, 3)"}])
    build(project, archive, "numpy", "pillow")
    for name, pattern in {"python3-numpy": "numpy-*", "python3-pil": "[Pp]illow-*"}.items():
        hard_float.add_python_package(archive.directory / "pool", name, next(project.dist.glob(pattern)))
    result = build(project, archive, "torch", "torchvision")
    assert any(line.startswith("loss fell") for line in result.log("torch/test"))
    assert result.steps["torchvision/test"]["note"] == "1 test(s) passed"
    record_results(project, "--substitute")
