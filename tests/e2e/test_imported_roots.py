"""Roots from a tarball and from the host, for a user without subordinate ids; dnf, pacman and pip in them."""

import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from archive import PacmanRepository, RpmRepository, run
from pip_index import publish_wheel
from support import ANSWERS, AS_STORE_OWNER, ROOT_LAYERS, Directory, Project

TARGET = {"arch": "x86_64", "cpu": "host", "python": "3.13"}


def write_repositories(project):
    """For each manager: one that is signed by a key of the root, and one that is not signed, nor checked."""
    for name in ("signed", "unsigned"):
        project.write(f"{name}/usr/share/{name}", name)
        rpm, pacman = (kind(Directory(project.directory / f"extra/srv/{kind.__name__}/{name}"), name,
                            project.directory / name, signed=name == "signed")
                       for kind in (RpmRepository, PacmanRepository))
        key = project.write(f"extra/etc/{name}.asc", rpm.gpg("--armor", "--export"))
        project.write(f"extra/etc/yum.repos.d/{name}.repo", f"""
            [{name}]
            baseurl=file:///srv/RpmRepository/{name}
            gpgcheck=0
            gpgkey=file:///etc/{key.name}
            """)
        keyring = project.write(f"extra/usr/share/keyrings/{name}-trusted", f"{pacman.keys['right']}:4:\n")
        shutil.copy(pacman.keyring, keyring.with_name(f"{name}.gpg"))
        run("repo-add", f"{name}.db.tar.gz", f"{name}-1.0-1-any.pkg.tar.gz", cwd=pacman.keyring.parent)
    project.write("extra/etc/pacman.conf", """
        [options]
        SigLevel = Never
        [signed]
        Server = file:///srv/PacmanRepository/$repo
        [unsigned]
        Server = file:///srv/PacmanRepository/$repo
        """)
    return project.directory / "extra"


@pytest.fixture(scope="module")
def tarball(test_root, store, tmp_path_factory):
    """Debian 13 amd64 with compilers, dnf and pacman, below one top directory."""
    project = Project(Path(tempfile.mkdtemp(dir=test_root)), store, "rocm-py313")
    project.directory.chmod(0o755)
    project.use_profile(packages={"build": []})
    project.script("true", packages={"build": ["dnf", "makepkg", "pacman-package-manager", "rpm"]})
    layers = project.layers(project.build(), *ROOT_LAYERS, "demo/packages")
    layers.append(write_repositories(Project(tmp_path_factory.mktemp("own"), store)))
    file = project.directory / "root.tar"
    run(*AS_STORE_OWNER, "tar", "--create", "--file", file, "--transform=s,^\\.,top,S",
        *(word for layer in layers for word in ("--directory", layer, ".")))
    return str(file)


@pytest.fixture
def from_tarball(cluster, tarball):
    cluster.use_profile(target=TARGET, system={"tarball": tarball})
    return cluster


def test_a_debian_root_needs_subordinate_ids(cluster):
    cluster.profile = "pi3-py313"
    cluster.script("true")
    error = cluster.build(code=3).err
    assert "has no subordinate ids" in error and "a tarball or the host needs none" in error


@pytest.mark.xdist_group("tarball")
def test_a_wheel_is_built_in_a_tarball_and_tested_on_an_older_cpu_of_the_hosts_kind(from_tarball):
    from_tarball.use_profile(target={"cpu": "x86-64-v2"})
    from_tarball.extension('__builtin_cpu_init(); return __builtin_cpu_supports("avx") ? 0 : 42;')
    in_a_child = {"run": "env -i ~/venv/bin/python -c 'import demo; assert demo.answer()'"}
    from_tarball.recipe(test=[*ANSWERS, in_a_child])
    assert from_tarball.build().steps["demo/test"]["note"] == "2 test(s) passed"
    assert (from_tarball.dist / "demo-1.0-cp313-cp313-linux_x86_64.whl").exists()


@pytest.mark.xdist_group("tarball")
def test_a_wrong_python_manager_or_tarball_is_named(from_tarball):
    from_tarball.script("true")
    from_tarball.use_profile(target={"python": "3.9"})
    assert "the root's python3 is 3.13, not 3.9" in from_tarball.build(code=2).err
    run("tar", "-cf", "source.tar", "src", cwd=from_tarball.directory)
    from_tarball.use_profile(system={"tarball": "../source.tar"})
    assert "it is not a root file system" in from_tarball.build(code=2).err


@pytest.fixture
def library(tmp_path_factory):
    """The files of a package."""
    tree = tmp_path_factory.mktemp("tree")
    (tree / "usr/lib").mkdir(parents=True)
    (tree / "usr/share/licenses/Answer_lib").mkdir(parents=True)
    (tree / "usr/share/licenses/Answer_lib/COPYING").write_text("the license")
    run("gcc", "-shared", "-xc", "-", "-o", tree / "usr/lib/libanswer.so",
        input="int given(void) { return 42; }")
    return tree


def use_repository(project, manager, repository, key="right"):
    repository.keyring = project.write("keys.asc", repository.gpg("--armor", "--export"))
    project.use_profile(system={"manager": manager, "default_packages": False,
                                "repositories": [repository.as_repository(key)]})
    project.extension("return given();", "int given(void);", extension="libraries=['answer']")
    project.recipe(packages={"build": ["Answer_lib"]}, test=ANSWERS)


@pytest.mark.parametrize("manager, kind", [("dnf", RpmRepository), ("pacman", PacmanRepository)])
@pytest.mark.xdist_group("tarball")
def test_a_package_is_installed_only_under_the_pinned_key(from_tarball, server, library, manager, kind):
    repository = kind(server, "Answer_lib", library)
    use_repository(from_tarball, manager, repository, key="wrong")
    assert "not signed by a key that the profile trusts" in from_tarball.build(code=1).err

    use_repository(from_tarball, manager, repository)
    result = from_tarball.build()
    assert result.log("demo/bundle")[-1].endswith("Answer_lib 1.0-1")
    with zipfile.ZipFile(next(from_tarball.dist.glob("*.whl"))) as wheel:
        assert any(name.endswith("COPYING") for name in wheel.namelist())
    assert from_tarball.build("demo", "--offline").ran == []

    from_tarball.run_with_profile("lock", "demo")
    lock = from_tarball.directory / f"{from_tarball.profile}.lock"
    lock.write_text(lock.read_text().replace('"Answer_lib-', '"Older_lib-'))
    error = from_tarball.build("demo", "--locked", code=2).err
    assert f"{manager} would install Answer_lib-1.0-1" in error and "the lock file does not pin" in error


@pytest.mark.xdist_group("tarball")
def test_a_dated_archive_is_verified_as_of_its_date(from_tarball, server, library):
    repository = PacmanRepository(server, "Answer_lib", library, date="20200901")
    for month in ("09", "10"):
        (server.directory / "repos/2020" / month).mkdir(parents=True)
        (server.directory / "repos/2020" / month / "02").symlink_to(server.directory)
    repository.url = f"{server.url}/repos/2020/10/02/."
    use_repository(from_tarball, "pacman", repository)
    assert "not signed by a key that the profile trusts" in from_tarball.build(code=1).err
    repository.url = f"{server.url}/repos/2020/09/02/."
    use_repository(from_tarball, "pacman", repository)
    assert from_tarball.build().log("demo/bundle")[-1].endswith("Answer_lib 1.0-1")


@pytest.mark.parametrize("manager", ["dnf", "pacman"])
@pytest.mark.xdist_group("tarball")
def test_the_roots_own_repositories_serve_only_signed_packages(from_tarball, manager):
    from_tarball.use_profile(system={"manager": manager, "default_packages": False})
    assert from_tarball.output("cat /usr/share/signed", packages={"build": ["signed"]}) == ["signed"]
    from_tarball.script("true", packages={"build": ["unsigned"]})
    assert "not signed by a key that the profile trusts" in from_tarball.build(code=1).err


@pytest.mark.xdist_group("tarball")
def test_pip_packages_stay_pinned_until_a_refresh(from_tarball, server):
    publish_wheel(server, "tool", "1.0", requires=["base"])
    publish_wheel(server, "base", "1.0")
    publish_wheel(server, "dependency", "3.0")
    from_tarball.use_profile(pip_index=f"{server.url}/simple")
    from_tarball.extension(setup="install_requires=['dependency'],")
    from_tarball.recipe(
        packages={"pip": ["tool"], "pip_run": ["dependency"]},
        steps=[{"name": "script", "run": "python3 -c 'import base; print(base.VERSION)'"},
               {"uses": "python-wheel"}],
        test=[{"python": "import dependency, importlib.util; assert not importlib.util.find_spec('tool')"}])
    result = from_tarball.build()
    assert result.steps["demo/pip"]["note"] == "base==1.0 tool==1.0"
    assert any(line.endswith("pip install --no-deps dependency==3.0") for line in result.json["install"])
    assert [file.name[:4] for file in from_tarball.dist.glob("*.whl")] == ["demo"]

    from_tarball.run_with_profile("lock", "demo")
    publish_wheel(server, "base", "2.0")
    assert from_tarball.build().log("demo/script") == ["1.0"]
    assert from_tarball.build("demo", "--refresh").log("demo/script") == ["2.0"]
    assert from_tarball.build("demo", "--locked").log("demo/script") == ["1.0"]


def test_an_edited_pip_requirement_moves_no_other_pin(native, server):
    def fetch_versions(*requirements):
        native.script("true", packages={"pip": requirements})
        return native.run_with_profile("fetch", "demo", "--json").steps["demo/pip"]["note"]

    native.use_profile(pip_index=f"{server.url}/simple")
    for name in ("one", "two"):
        publish_wheel(server, name, "1.0")
    assert fetch_versions("one") == "one==1.0"
    publish_wheel(server, "one", "2.0")
    assert fetch_versions("one", "two") == "one==1.0 two==1.0"
    publish_wheel(server, "two", "2.0")
    assert fetch_versions("one", "two>1") == "one==1.0 two==2.0"


@pytest.mark.xdist_group("tarball")
def test_a_pip_package_has_to_match_its_hash(from_tarball, server):
    sha256 = publish_wheel(server, "tool", "1.0")
    from_tarball.use_profile(pip_index=f"{server.url}/simple")
    from_tarball.script("true", packages={"pip": [f"tool==1.0 --hash=sha256:{'0' * 64}"]})
    assert "does not have the hash that the recipe pins" in from_tarball.build(code=1).err
    from_tarball.script("true", packages={"pip": [f"tool==1.0 --hash=sha256:{sha256}"]})
    assert f"tool==1.0 --hash=sha256:{sha256}" in from_tarball.build().log("demo/pip")


def test_the_host_lends_its_programs_and_nothing_else(from_host):
    from_host.extension()
    from_host.recipe("helper", source={"path": "../src"}, artifacts=[], steps=[
        {"run": "mkdir -p $T4P_STAGE/usr/local/share; echo staged >$T4P_STAGE/usr/local/share/from-t4p"}])
    with tempfile.TemporaryDirectory() as lent:
        Path(lent).chmod(0o755)
        Path(lent, "word").write_text("first\n")
        from_host.use_profile(system={"host": {"folders": [lent]}})
        script = f"cat {lent}/word /usr/local/share/from-t4p; ls -d /home /etc/sh* /etc/ssh 2>&- || :"
        from_host.recipe(needs=["helper"], test=ANSWERS, packages={"build": ["gcc"]},
                         steps=[{"name": "script", "run": script}, {"uses": "python-wheel"}])
        result = from_host.build()
        assert result.log("demo/script") == ["first", "staged"]
        assert result.steps["demo/test"]["status"] == "ran"
        assert not Path("/usr/local/share/from-t4p").exists()

        assert from_host.run_with_profile("plan", "demo", "--json").steps["demo/script"]["status"] == "cached"
        Path(lent, "word").write_text("second\n")
        assert from_host.run_with_profile("plan", "demo",
                                          "--json").steps["demo/script"]["status"] == "pending"


def test_nothing_is_installed_on_the_host(from_host):
    from_host.script("true", packages={"build": ["gcc", "no-such-package"]})
    assert "the host lacks these packages: no-such-package\n" in from_host.build(code=3).err
