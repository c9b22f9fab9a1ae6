"""The commands that need no root file system."""

import subprocess
from pathlib import Path

import pytest
from support import BINARY, TOP

PI3 = ("--profile", "pi3-py313")


def test_everything_shipped_is_valid(project):
    count = len([*TOP.glob("profiles/*.yaml"), *TOP.glob("recipes/*.yaml")])
    assert f"{count} of {count} file(s) are valid" in project.run("check").out


def test_every_shipped_profile_can_be_planned(project):
    for profile in project.run("list", "--json").json["profiles"]:
        steps = project.run("plan", "--profile", profile["name"], "--json").steps
        lists_no_recipe = "recipes: []" in Path(profile["file"]).read_text()
        assert lists_no_recipe or any("/audit" in step for step in steps), profile["name"]


def test_a_root_that_is_not_debians_gets_native_compilers_from_its_compiler_suite(project):
    steps = project.run("plan", "--profile", "pi4-tensorflow", "--json").steps
    assert "bullseye" in steps["system/compiler-index"]["summary"] and "tensorflow/native-compilers" in steps
    assert "system/native-tools" not in steps


def test_ubuntu_is_bootstrapped_from_its_own_archive_with_debians_compilers(project):
    steps = project.run("plan", "pyyaml", "--profile", "ubuntu-arm64-py312", "--json").steps
    assert "noble arm64 from http://ports.ubuntu.com/ubuntu-ports" in steps["system/index"]["summary"]
    assert "trixie" in steps["system/host-index"]["summary"] and "pyyaml/native-compilers" in steps


def test_variants_share_the_steps_before_they_differ(project):
    project.profile = "rocm-arch"
    steps = project.run_with_profile("plan", "--json").steps
    variants = {name.partition("/")[2]: step["variants"] for name, step in steps.items() if step["variants"]}
    for shared in ("source", "packages", "find-hip.patch", "hipify"):
        assert variants[shared] == ["plain", "haswell"]
    assert variants["python-wheel:haswell"] == ["haswell"]
    packaging = steps["python-pytorch-rocm/arch-package:haswell"]
    assert packaging["env"]["PACKAGE_NAME"] == "python-pytorch-opt-rocm"
    assert not any("plain" in name
                   for name in project.run_with_profile("plan", "--variant", "haswell", "--json").steps)
    assert "did you mean 'haswell'?" in project.run_with_profile("plan", "--variant", "haswel", code=2).err


def test_steps_of_one_name_get_ids_of_their_own(project):
    patches = [{"file": str(project.write(f"{directory}/a:b.patch", directory))}
               for directory in ("one", "two")]
    project.recipe(patches=patches, variants={"small": {}, "large": {}})
    steps = project.run_with_profile("plan", "demo", "--json").steps
    assert steps["demo/a:b.patch"]["variants"] == steps["demo/a:b.patch-2"]["variants"] == ["small", "large"]


def test_a_variant_needs_the_variant_of_its_name(project):
    variants = {"small": {"env": {"SIZE": "1"}}, "large": {"env": {"SIZE": "2"}}}
    project.recipe("library", variants=variants)
    project.recipe(needs=["library"], variants={"large": {}, "other": {}})
    steps = project.run_with_profile("plan", "demo", "--json").steps
    assert steps["library/python-wheel:large"]["env"]["SIZE"] == "2"
    assert "demo/packages" in steps and {"demo/needs:large", "demo/needs:other"} <= set(steps)


def test_the_support_matrix_is_what_its_results_generate(project):
    page = (TOP / "docs/boards.md").read_text()
    generated = subprocess.run([TOP / "scripts/support-matrix", "--print"], cwd=project.directory, check=True,
                               env={**project.env, "T4P_BINARY": str(BINARY)}, capture_output=True, text=True)
    assert "| pi3-py313 |" in generated.stdout and generated.stdout in page, "run scripts/support-matrix"


def test_list_shows_local_files_before_shipped_ones(project):
    project.recipe("numpy", description="my own")
    recipes = {entry["name"]: entry for entry in project.run("list", "--json").json["recipes"]}
    assert recipes["numpy"]["description"] == "my own"
    assert recipes["torch"]["version"] == "2.6.0"
    assert "pi3-py313" in project.run("list").out


def test_plan_shows_commands_and_environment_and_changes_nothing(project):
    project.recipe(vars={"level": "1"}, env={"LEVEL": "${{ level }}", "CPU": "${{ cpu }}"}, steps=[
        {"name": "make", "run": "make ${{ arch }}"},
        {"name": "wide", "run": "true", "when": {"arch": "aarch64"}}])
    steps = project.run("plan", "demo", *PI3, "--set", "level=3", "--json").steps
    assert steps["demo/make"]["commands"] == ["make armv7l"]
    assert steps["demo/make"]["env"] == {"LEVEL": "3", "CPU": "cortex-a53"}
    assert [steps[name]["status"] for name in ("demo/make", "demo/wide")] == ["pending", "skipped"]
    assert not project.store.exists()
    assert not (project.directory / "dist").exists()


def test_all_preparation_comes_before_the_first_compile(project):
    project.recipe("library")
    patch = project.write("fix.patch", "--- a/x\n+++ b/x\n")
    project.recipe(needs=["library"], patches=[{"file": str(patch)}])
    order = list(project.run("plan", "demo", *PI3, "--json").steps)
    assert order.index("system/resolve") < order.index("system/bootstrap")
    assert order.index("demo/fix.patch") < order.index("library/python-wheel") < order.index("demo/needs")


def test_accel_off_plans_no_native_tools(project):
    assert "system/native-tools" in project.run("plan", "numpy", *PI3, "--json").steps
    assert "system/native-tools" not in project.run("plan", "numpy", *PI3, "--accel", "off", "--json").steps


def test_plan_hides_credentials(project):
    project.recipe(source={"git": "https://me:hunter2@git.invalid/x.git"})
    for options in ([], ["--json"]):
        shown = project.run_with_profile("plan", "demo", "--set", "mirror=http://me:hunter2@deb.invalid",
                                         *options).out
        assert "git.invalid/x.git" in shown and "hunter2" not in shown


def test_an_error_shows_its_location_and_a_suggestion(project):
    file = project.write("recipes/demo.yaml", "name: demo\nsource: {path: .}\npakages: {}\n")
    error = project.run("check", file, code=2).err
    assert f"{file}:3:1: error:" in error
    assert "3 | pakages: {}\n      | ^" in error
    assert "did you mean 'packages'?" in error


def test_a_missing_patch_is_found_before_anything_runs(project):
    project.recipe(patches=[{"file": "absent.patch"}])
    assert "absent.patch" in project.build(code=2).err
    assert not project.store.exists()


@pytest.mark.parametrize("arguments, message", [
    (["biuld"], "did you mean 'build'?"),
    (["build", "numpy"], "--profile is required"),
    (["build", "nunpy", *PI3, "--index-url", "file:///absent"], "did you mean 'numpy'?"),
    (["build", "numpy@0.1", *PI3], "numpy@0.1"),
    (["build", "numpy", "--profile", "pi3-py331"], "did you mean 'pi3-py3"),
    (["build", "numpy", *PI3, "--set", "mirror"], "NAME=VALUE"),
    (["build", "numpy", *PI3, "--set", "miror=x"], "did you mean 'mirror'?"),
    (["build", "numpy", *PI3, "--jobs", "0"], "--jobs"),
    (["build", "numpy", *PI3, "--accel", "maybe"], "--accel"),
    (["logs"], "no logs yet"),
    (["audit", "absent-1-py3-none-any.whl", *PI3], "absent-1-py3-none-any.whl"),
])
def test_bad_arguments(project, arguments, message):
    assert message in project.run(*arguments, code=2).err


def test_status_before_any_build(project):
    assert "Nothing has been built" in project.run("status").out
    assert project.run("status", "--json").json["state"] == "none"


def test_offline_with_an_empty_store(project):
    result = project.build("numpy", "--offline", code=3)
    assert "--offline forbids" in result.err
    assert [step["status"] for step in result.steps.values()].count("failed") == 1


def test_a_step_named_like_a_built_in_one_does_not_take_its_id(project):
    project.recipe(steps=[{"name": name, "run": f"make {name}"} for name in ("audit", "test")])
    steps = project.run_with_profile("plan", "demo", "--json").steps
    assert steps["demo/test-2"]["commands"] == ["make test"]
    assert steps["demo/audit"]["summary"].startswith("audit for")


@pytest.mark.parametrize("arguments, message", [
    (["lock", "demo", *PI3, "--lock-file"], "replaces only a valid lock file"),
    (["store", "export"], "is not a store export")])
def test_a_file_of_another_format_is_not_replaced(project, arguments, message):
    file = project.recipe()
    text = file.read_text()
    assert message in project.run(*arguments, file, code=2).err
    assert file.read_text() == text


def test_setup_names_a_compiler_that_is_too_old(project):
    compiler = project.write("old-g++", "#!/bin/sh\necho 12\n")
    compiler.chmod(0o755)
    project.command, project.env["CXX"] = [TOP / "scripts/setup"], str(compiler)
    error = project.run(code=3).err
    assert "t4p needs GCC 16 or later, and this machine has 12" in error and "install-toolchain" in error


@pytest.mark.parametrize("profile, expected", [
    ("pizerow-py311", "0"), ("bananapim2zero-py311", "1"), ("pi3-py313", "1"), ("pi5-rpios64-py313", "1")])
def test_torch_has_xnnpack_and_qnnpack_on_boards_with_neon(project, profile, expected):
    env = project.run("plan", "torch", "--profile", profile, "--json").steps["torch/python-wheel"]["env"]
    assert (env["USE_XNNPACK"], env["USE_PYTORCH_QNNPACK"]) == (expected, expected)


def test_a_raspbian_profile_takes_native_tools_from_the_named_debian_mirror(project):
    steps = project.run("plan", "numpy", "--profile", "pizerow-py39", "--json",
                        "--set", "debian_mirror=http://mirror.example.org/debian").steps
    assert "mirror.example.org" in steps["system/host-index"]["summary"]
    assert "raspbian" in steps["system/index"]["summary"]
