"""From requirements to a tested wheelhouse, and onto a board."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pip_index import make_source, publish_source, publish_wheel
from support import MODULE, list_member_names


def build(project, server, *arguments, code=0):
    return project.build(*arguments, "--index-url", f"{server.url}/simple", code=code)


def get_packages(result):
    return {package["id"]: package for package in result.json["packages"]}


def test_a_build_shows_requirements_that_are_then_resolved_locked_and_built_offline(native, server):
    for version in ("1.0", "2.0"):
        publish_wheel(server, "base", version)
    publish_wheel(server, "plugin", "1.0")
    publish_source(
        server,
        "app",
        "1.0",
        make_source(
            "app",
            "import base, plugin, importlib.util; assert base.VERSION == '1.0'; "
            "assert not importlib.util.find_spec('pip')",
            "import base; assert base.VERSION == '2.0'",
            ["base"],
            ["plugin>=1"],
            ["base<2"],
        ),
    )
    native.write("r.txt", "app")
    arguments = ["-r", "r.txt", "--index-url", f"{server.url}/simple"]
    result = native.build(*arguments)
    assert sorted(file.name for file in native.dist.glob("*.whl")) == [
        "app-1.0-py3-none-any.whl",
        "base-2.0-py3-none-any.whl",
    ]
    assert result.steps["wheelhouse/test"]["status"] == "ran"
    assert not native.build(*arguments).ran
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-index",
            "--find-links=.",
            "--require-hashes",
            "--target",
            native.directory / "site",
            "-r",
            "requirements.txt",
        ],
        cwd=native.dist,
        check=True,
    )

    lock_file = native.directory / native.run_with_profile("lock", *arguments).out.splitlines()[-1]
    assert {
        package["id"] for package in json.loads(lock_file.read_text())["wheelhouses"]["-r r.txt"]["packages"]
    } == {"app", "base", "base@1.0", "plugin"}
    server.http.shutdown()
    assert len(native.build(*arguments, "--locked", "--offline").json["artifacts"]) == 2
    native.write("r.txt", "app\nplugin")
    assert "r.txt has changed since the lock file" in native.build(*arguments, "--locked", code=2).err


def test_a_failure_stops_only_the_packages_that_need_it_and_an_amendment_repairs_it(native, server):
    publish_wheel(server, "fine", "1.0")
    publish_wheel(server, "dependent", "1.0", ["broken"])
    publish_wheel(server, "foreign", "1.0", tag="cp313-cp313-win_amd64")
    publish_source(
        server, "broken", "1.0", make_source("broken", "assert os.environ.get('REPAIR'), 'no REPAIR'")
    )
    packages = get_packages(build(native, server, "fine", "dependent", "foreign", code=1))
    assert {name: package["status"] for name, package in packages.items()} == {
        "fine": "delivered",
        "dependent": "blocked",
        "broken": "failed",
        "foreign": "failed",
    }
    assert "no REPAIR" in packages["broken"]["cause"] and "needs broken" in packages["dependent"]["cause"]
    assert "neither a usable source archive nor a wheel" in packages["foreign"]["cause"]
    assert [file.name for file in native.dist.glob("*.[wt][hx][lt]")] == ["fine-1.0-py3-none-any.whl"]
    shell = subprocess.run(
        [*native.command, *packages["broken"]["next_command"].split()[1:]],
        cwd=native.directory,
        env=native.env,
        input="command -v python3",
        capture_output=True,
        text=True,
    )
    assert shell.stdout == "/build/env/bin/python3\n", shell.stderr

    file = native.directory / native.run_with_profile("new", "recipe", "--from-build", "broken").out.strip()
    file.write_text(file.read_text() + "env: {REPAIR: 1}\n")
    assert len(build(native, server, "fine", "dependent").json["artifacts"]) == 3


def test_a_missing_library_is_found_and_a_local_project_runs_its_own_tests(native, server):
    publish_wheel(server, "checker", "1.0")
    compile_command = "gcc -shared -xc -include yaml.h /dev/null -o /tmp/a.so"
    tests = "[tool.cibuildwheel]\ntest-requires = 'checker'\ntest-command = 'python {project}/check.py'"
    for name, text in make_source(
        "mine", f"assert os.system({compile_command!r}) == 0", pyproject=tests
    ).items():
        native.write(f"mine/{name}", text)
    native.write("mine/check.py", "import checker, mine; print('checked')")
    result = build(native, server, "./mine")
    assert (
        "system packages for the missing header yaml.h: libyaml-dev" in get_packages(result)["mine"]["notes"]
    )
    assert "checked" in result.log("mine/test") and len(result.json["artifacts"]) == 1
    native.write("mine/check.py", "raise SystemExit('wrong answer')")
    assert "wrong answer" in build(native, server, "./mine", code=4).err
    assert not (native.dist / "requirements.txt").exists()


def test_delivering_a_build_requirement_rebuilds_nothing(native, server):
    publish_wheel(server, "plugin", "1.0")
    publish_source(server, "app", "1.0", make_source("app", declared=["plugin"]))
    assert "app/python-wheel" in build(native, server, "app").ran
    assert "app/python-wheel" not in build(native, server, "app", "plugin").ran


def test_equal_modules_share_bytecode_that_is_valid_and_names_each_file(native, server):
    module = "def get_file_name(): return get_file_name.__code__.co_filename"
    publish_wheel(server, "plugin", "1.0", files={"first.py": module, "second.py": module, "bad.py": "def"})
    check = ("import sys; sys.addaudithook(lambda event, values: event == 'compile' and sys.exit(values[1]));"
             "import first, second; print(first.get_file_name(), second.get_file_name())")
    code = f"import subprocess; subprocess.run(['python', '-c', {check!r}], check=True)"
    publish_source(server, "app", "1.0", make_source("app", code, declared=["plugin"]))
    paths = next(line for line in build(native, server, "app").log("app/python-wheel") if "first.py" in line)
    assert [Path(path).name for path in paths.split()] == ["first.py", "second.py"]


def test_a_local_project_is_built_again_after_it_drops_a_requirement_that_cannot_be_met(native, server):
    for requires, code in [(["absent"], 1), ([], 0)]:
        for name, text in make_source("mine", requires=requires).items():
            native.write(f"mine/{name}", text)
        result = build(native, server, "./mine", code=code)
        assert get_packages(result)["mine"]["status"] == ("failed" if requires else "delivered")


def test_a_published_wheel_that_the_cpu_cannot_run_is_built_from_source(pi4, server):
    pi4.write(
        "src/demo.c",
        "#include <Python.h>"
        + MODULE
        % {
            "name": "demo",
            "declarations": "",
            "body": "static int n; return __atomic_add_fetch(&n, 1, __ATOMIC_SEQ_CST);",
        },
    )
    pi4.script(
        "gcc -shared -fPIC -O2 -march=armv8.1-a -I/usr/include/python3.13 demo.c -o demo.so",
        artifacts=["demo.so"],
    )
    module = (pi4.directory / pi4.build().json["artifacts"][0]["path"]).read_bytes()
    (pi4.directory / "recipes/demo.yaml").unlink()
    publish_source(server, "demo", "1.0", make_source("demo"))
    publish_wheel(
        server,
        "demo",
        "1.0",
        tag="cp313-cp313-linux_aarch64",
        files={"demo.cpython-313-aarch64-linux-gnu.so": module},
    )
    package = get_packages(build(pi4, server, "demo"))["demo"]
    assert package["origin"] == "sdist" and "linux_aarch64.whl was rejected" in package["notes"][0]
    assert "ldaddal" in package["notes"][0]
    [wheel] = pi4.dist.glob("*.whl")
    assert "demo.py" in list_member_names(wheel)


def test_a_tool_comes_from_the_system_if_its_version_fits_and_else_from_a_wheel_for_the_host(pi3, server):
    publish_wheel(
        server,
        "ninja",
        "99.0",
        tag="py3-none-manylinux_2_17_x86_64",
        files={"ninja-99.0.data/scripts/ninja": Path("/usr/bin/true").read_bytes()},
    )
    for name, bound in [("old", "ninja>=1.5"), ("new", "ninja>=99")]:
        publish_source(
            server,
            name,
            "1.0",
            make_source(
                name, "assert os.system('command -v ninja && ninja --version') == 0", declared=[bound]
            ),
        )
    result = build(pi3, server, "old", "new")
    assert "/usr/bin/ninja" in result.log("old/python-wheel")
    assert "/build/env/bin/ninja" in result.log("new/python-wheel")


def test_a_requirements_file_of_the_user_is_not_replaced(native, server):
    native.write(f"dist/{native.profile}/requirements.txt", "mine")
    assert "t4p did not write this file" in build(native, server, "absent", code=2).err
    assert (native.dist / "requirements.txt").read_text() == "mine"


@pytest.fixture
def deployer(host, board):
    host.env["PATH"] = f"{board.path}:{host.env['PATH']}"
    return host


def test_deploy_copies_what_changed_and_a_failure_keeps_the_previous_venv(deployer, server, tmp_path):
    venv = tmp_path / "my venv"

    def deploy(code=0):
        return deployer.run("deploy", "board", "--venv", venv, code=code)

    def get_version():
        return subprocess.check_output(
            [venv / "bin/python", "-c", "import app; print(app.VERSION)"], text=True
        )

    publish_wheel(server, "base", "1.0")
    for version in ("1.0", "2.0"):
        publish_wheel(server, "app", version, ["base"])
    publish_wheel(
        server, "app", "3.0", files={"app.py": "import os; assert 'SSH_CONNECTION' not in os.environ"}
    )
    for version, count in [("1.0", 2), ("2.0", 1)]:
        build(deployer, server, f"app=={version}")
        assert f"{count} wheel(s) were copied" in deploy().out and get_version() == f"{version}\n"
    build(deployer, server, "app==3.0")
    assert "the import failed" in deploy(code=4).err and get_version() == "2.0\n"

    os.unlink(venv)
    venv.mkdir()
    assert "exists, and t4p did not make it" in deploy(code=2).err
    profile = deployer.directory / f"profiles/{deployer.profile}.yaml"
    profile.write_text("extends: pi3-py37")
    assert "and the profile 3.7" in deploy(code=2).err
