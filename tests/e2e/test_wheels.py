"""From source to a wheel that has been bundled, audited and tested."""

import hashlib
import json
import zipfile

import pytest
from support import ANSWERS, list_member_names

WHEEL = "demo-1.0-cp313-cp313-linux_armv7l.whl"
NATIVE_WHEEL = "demo-1.0-cp313-cp313-linux_x86_64.whl"
APT_INSTALL = "sudo apt install --no-install-recommends python3 python3-pip"
YAML_ANSWER = {"declarations": "#include <yaml.h>", "extension": 'libraries=["yaml"]',
               "body": "return yaml_get_version_string()[0] ? 42 : 0;"}


def test_libraries_are_bundled_and_the_test_runs_in_a_clean_root(pi3):
    pi3.extension(**YAML_ANSWER)
    pi3.recipe(packages={"build": ["libyaml-dev"]}, test=ANSWERS + [
        {"run": "test ! -e /build && ! command -v gcc && ! ls /usr/lib/*/libyaml* && test -z \"$(ls)\""}])
    result = pi3.build()
    names = list_member_names(pi3.dist / WHEEL)
    assert any(name.startswith("demo.libs/libyaml-0-") for name in names)
    assert any("libyaml" in name and "copyright" in name for name in names)
    assert result.json["install"][-1].endswith(f"./{WHEEL}")

    assert ": 0 finding(s)" in pi3.run_with_profile("audit", pi3.dist / WHEEL).out
    assert "2 test(s) passed" in pi3.run_with_profile("test", pi3.dist / WHEEL).err

    # With no root at hand, a fault is still a fault, and no fault is not yet a pass.
    pi3.env["T4P_HOME"] = str(pi3.directory / "empty store")
    assert "not run, for lack of the target's root: libraries" in pi3.run_with_profile(
        "audit", pi3.dist / WHEEL, "--offline", code=3).out
    assert "[tags]" in pi3.run("audit", pi3.dist / WHEEL, "--profile", "pi4-py313", "--offline", code=4).out


def test_a_wheel_has_an_sbom_and_a_manifest(pi3):
    pi3.extension(**YAML_ANSWER)
    pi3.recipe(packages={"build": ["libyaml-dev"]}, test=ANSWERS,
               env={"FROM": "https://me:hunter2@example.invalid/x", "API_TOKEN": "hunter2"})
    pi3.build()
    with zipfile.ZipFile(pi3.dist / WHEEL) as wheel:
        sbom = json.loads(wheel.read("demo-1.0.dist-info/sboms/t4p.cdx.json"))
    assert sbom["bomFormat"] == "CycloneDX" and sbom["metadata"]["component"]["purl"] == "pkg:pypi/demo@1.0"
    assert "serialNumber" not in sbom and "timestamp" not in sbom["metadata"]
    [library] = sbom["components"]
    assert library["purl"].startswith("pkg:deb/debian/libyaml-0-2@0.2.5")
    assert library["bom-ref"] in list_member_names(pi3.dist / WHEEL)

    text = (pi3.dist / f"{WHEEL}.manifest.json").read_text()
    manifest = json.loads(text)
    steps = {step["id"]: step for step in manifest["steps"]}
    assert manifest["sha256"] == hashlib.sha256((pi3.dist / WHEEL).read_bytes()).hexdigest()
    assert manifest["target"]["emulated_as"] == "cortex-a7"
    assert "instructions" in steps["demo/audit"]["checks"]
    assert any(name.startswith("libyaml-dev_") for name in steps["demo/packages"]["files"])
    assert steps["demo/test"]["commands"] == ["python: " + ANSWERS[0]["python"]]
    assert "hunter2" not in text and pi3.directory.name not in text


def test_of_two_blas_alternatives_the_fast_one_is_bundled(native):
    native.extension("double a = 6, b = 7; return cblas_ddot(1, &a, 1, &b, 1);", "#include <cblas.h>",
                     extension='libraries=["blas"]')
    native.recipe(packages={"build": ["libblas-dev", "libopenblas0-serial"]}, test=ANSWERS)
    native.build()
    assert any("licenses/bundled/libopenblas0-serial/" in name
               for name in list_member_names(native.dist / NATIVE_WHEEL))


def test_a_library_that_is_not_bundled_is_named_in_the_install_line(native):
    native.extension(**YAML_ANSWER)
    native.recipe(packages={"build": ["libyaml-dev"]}, never_bundle=["libyaml*"], test=ANSWERS)
    assert native.build().json["install"][0] == f"{APT_INSTALL} libyaml-0-2"
    assert not any("libyaml" in name for name in list_member_names(native.dist / NATIVE_WHEEL))

    # To a board that knows nothing of the recipe, the library is missing.
    (native.directory / "recipes/demo.yaml").unlink()
    assert "libyaml-0.so.2" in native.run_with_profile("audit", native.dist / NATIVE_WHEEL, code=4).out
    assert "is not on the board" in native.run_with_profile("test", native.dist / NATIVE_WHEEL, code=4).err


BACK_ENDS = {
    "mesonpy": (["python3-mesonpy", "ninja-build", "pkg-config"], "meson.build", """
        project('demo', 'c')
        import('python').find_installation(pure: false).extension_module('demo', 'demo.c', install: true)
        """),
    "scikit_build_core.build": (["python3-scikit-build-core", "cmake", "ninja-build"], "CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.20)
        project(demo C)
        find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
        python_add_library(demo MODULE demo.c WITH_SOABI)
        install(TARGETS demo DESTINATION .)
        """),
}


def write_back_end_project(project, back_end, tool_table="{}"):
    packages, file, text = BACK_ENDS[back_end]
    project.extension()
    (project.directory / "src/setup.py").unlink()
    project.write(f"src/{file}", text)
    project.write("src/pyproject.toml", f"""
        build-system = {{requires = [], build-backend = "{back_end}"}}
        project = {{name = "demo", version = "1.0"}}
        tool = {tool_table}
        """)
    project.recipe(packages={"build": packages}, test=ANSWERS)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_other_back_ends(pi3, back_end):
    write_back_end_project(pi3, back_end)
    pi3.build()
    assert "demo.cpython-313-arm-linux-gnueabihf.so" in list_member_names(pi3.dist / WHEEL)


def test_a_vendored_meson_finds_the_files_beside_it(pi3):
    write_back_end_project(pi3, "mesonpy", '{meson-python = {meson = "vendored/meson.py"}}')
    pi3.write("src/vendored/fork.py", "from mesonbuild.mesonmain import main\n")
    pi3.write("src/vendored/meson.py", """
        import pathlib, sys
        import fork

        assert pathlib.Path(sys.argv[0]).with_name("fork.py").exists(), sys.argv[0]
        sys.exit(fork.main())
        """)
    pi3.build()
    assert "demo.cpython-313-arm-linux-gnueabihf.so" in list_member_names(pi3.dist / WHEEL)


def test_a_wheel_that_fails_its_test_is_kept_aside(native):
    native.extension("return 41;")
    native.recipe(test=ANSWERS)
    result = native.build(code=4)
    kept = native.store / "v1/rejected" / native.profile / NATIVE_WHEEL
    assert "AssertionError" in result.err and str(kept) in result.err
    assert kept.exists() and not native.dist.exists()


def test_an_instruction_that_the_cpu_lacks_fails_the_audit_and_then_the_test(pi4):
    pi4.extension("static int n = 41; return __atomic_add_fetch(&n, 1, __ATOMIC_SEQ_CST);",
                  extension='extra_compile_args=["-march=armv8.1-a"]')
    pi4.recipe(test=ANSWERS)
    result = pi4.build(code=4)
    assert result.steps["demo/audit"]["status"] == "failed"
    assert "compute" in result.err and "ldaddal" in result.err

    # Declaring it guarded, falsely, gets it past the audit but not past the board's CPU.
    pi4.recipe(test=ANSWERS, guarded_symbols=["compute*"])
    result = pi4.build(code=4)
    assert result.steps["demo/test"]["status"] == "failed"
    assert "illegal instruction in /root/venv/lib/python3.13/site-packages/demo.cpython" in result.err
    assert "ldaddal" in result.err
    assert not pi4.dist.exists()


def test_a_needed_recipe_supplies_files_and_wheels(native):
    native.write("library/part.c", "int part(void) { return 40; }")
    native.write("library/LICENSE", "the part's license")
    native.recipe("library", source={"path": "../library"}, artifacts=[], steps=[{"run": """
        mkdir -p "$T4P_STAGE/usr/local/lib"
        gcc -shared -fPIC part.c -Wl,-soname,libpart.so -o "$T4P_STAGE/usr/local/lib/libpart.so"
        """}])
    uses_part = {"declarations": "int part(void);", "extension": 'libraries=["part"]'}
    native.extension("return part();", name="base", into="base", **uses_part)
    native.recipe("base", source={"path": "../base"}, needs=["library"])
    native.extension("return part() + 2;", setup='install_requires=["base"],', **uses_part)
    native.recipe(needs=["base"], test=ANSWERS, steps=[
        {"run": "python3 -c 'import base; assert base.answer() == 40'"}, {"uses": "python-wheel"}])
    base, demo = (list_member_names(native.directory / artifact["path"])
                  for artifact in native.build().json["artifacts"])
    assert any(name.startswith("base.libs/libpart-") for name in base)
    assert any(name.endswith("LICENSE") for name in base)
    assert not any("libpart" in name for name in demo)


def pure_wheel(project, name, requires=(), code=""):
    project.write(f"{name}/{name}.py", code)
    project.write(f"{name}/setup.py", f"""
        from setuptools import setup
        setup(name="{name}", version="1.0", py_modules=["{name}"], install_requires={list(requires)})
        """)
    project.recipe(name, source={"path": f"../{name}"})


def test_a_requirement_is_met_by_an_apt_package_only_if_its_version_fits(native):
    pure_wheel(native, "demo", ["six>=1", "absent; sys_platform == 'win32'"], "import six")
    assert native.build().json["install"][0] == f"{APT_INSTALL} python3-six"
    pure_wheel(native, "demo", ["six>=99"])
    error = native.build(code=4).err
    assert "six>=99" in error and "met neither by a wheel nor by a package" in error


def test_all_wheels_have_to_import_in_one_process(native):
    pure_wheel(native, "first")
    pure_wheel(native, "second", code="import sys; assert 'first' not in sys.modules, 'they clash'")
    result = native.build("first", "second", code=4)
    assert "they clash" in result.err and result.steps["wheelhouse/test"]["status"] == "failed"
    assert not native.dist.exists()
