"""Profiles generated from boards' reports, and recipes from directories."""

import json
import subprocess

import pytest
import yaml

ARMV6 = "half thumb fastmult vfp edsp java tls"
ARMV7 = "half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt lpae evtstrm"
ARMV8 = "fp asimd evtstrm crc32 cpuid"
ARMV82 = ARMV8 + " aes pmull sha1 sha2 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"
REPORT = {"t4p_board_report": "1", "model": "Board: rev 2", "arch": "aarch64", "cores": "0x41:0xd08",
          "features": ARMV8, "page_size": "4096", "name": "Some OS", "system": "debian", "release": "13",
          "codename": "trixie", "architecture": "arm64", "python": "3.13"}
RASPBIAN = {"system": "raspbian", "architecture": "armhf"}


def create_profile(project, fields, code=0, encoding="utf-8", newline="\n"):
    lines = [f"{key}: {json.dumps(value)}{newline}" for key, value in {**REPORT, **fields}.items()]
    (project.directory / "report").write_bytes("".join(lines).encode(encoding))
    return project.run("new", "profile", "mine", "--from-report", "report", code=code)


def read_yaml(project, name):
    return yaml.safe_load((project.directory / name).read_text())


@pytest.mark.parametrize("fields, cpu, flags", [
    ({}, "cortex-a72", ["-mcpu=cortex-a72"]),
    ({**RASPBIAN, "arch": "armv6l", "cores": "0x41:0xb76", "features": ARMV6}, "arm1176", None),
    ({**RASPBIAN, "arch": "armv7l", "cores": "0x41:0xd0b", "features": ARMV7}, "cortex-a7",
     ["-mcpu=cortex-a7", "-mfpu=neon-vfpv4"]),
    ({"cores": "0x41:0xd05 0x41:0xd0b", "features": ARMV82, "system": "derived"}, "cortex-a55",
     ["-mcpu=cortex-a55"]),
    # An A55 without its cryptographic option.
    ({"cores": "0x41:0xd05", "features": ARMV82.replace(" aes", "")}, "cortex-a53", ["-mcpu=cortex-a53"])])
def test_the_cpu_is_the_boards_or_has_a_subset_of_its_features(project, fields, cpu, flags):
    assert create_profile(project, fields).out == "profiles/mine.yaml\n"
    profile = read_yaml(project, "profiles/mine.yaml")
    assert (profile["target"]["cpu"], profile["target"].get("cflags")) == (cpu, flags)
    assert profile["description"] == "Board: rev 2 on Some OS"
    plan = project.run("plan", "numpy", "--profile", "mine").out
    assert f"the emulated {cpu}" in plan and ("raspbian" in plan) == (fields.get("system") == "raspbian")


def test_another_system_gets_an_image_also_from_a_report_that_windows_saved(project):
    create_profile(project, {"system": "rocky", "release": "9.4", "codename": "", "python": "3.10",
                             "page_size": "65536"}, encoding="utf-16", newline="\r\n")
    profile = read_yaml(project, "profiles/mine.yaml")
    assert profile["system"] == {"image": "docker.io/library/rockylinux:9", "manager": "dnf"}
    assert (profile["target"]["python"], profile["target"]["page_size"]) == ("3.10", "64K")


@pytest.mark.parametrize("fields, message", [
    ({"arch": "riscv64"}, "t4p does not know the arch 'riscv64'"),
    ({"codename": "forky"}, "t4p does not know the release 'forky'"),
    ({"system": "alpine", "codename": ""}, "t4p does not know the system 'alpine'"),
    ({"system": "ubuntu", "python": ""}, "the board has no /usr/bin/python3"),
    ({"arch": "armv7l", "features": ARMV6}, "has a feature that the board lacks")])
def test_an_unsupported_board_is_refused(project, fields, message):
    assert message in create_profile(project, fields, code=2).err
    assert not (project.directory / "profiles").exists()


@pytest.mark.parametrize("fields, parent", [
    ({}, "rpios64"), ({**RASPBIAN, "arch": "armv7l", "cores": "", "features": ARMV7}, "rpios32")])
def test_a_board_with_raspberry_pis_archive_gets_it_in_its_root(project, fields, parent):
    create_profile(project, {**fields, "apt_source_1": "http://archive.raspberrypi.com/debian/ trixie main"})
    assert read_yaml(project, "profiles/mine.yaml")["extends"] == parent
    assert "and http://archive.raspberrypi.com/debian/" in project.run("plan", "numpy", "-p", "mine").out


def test_an_unknown_archive_is_named_but_not_trusted(project):
    result = create_profile(project, {"apt_source_1": "http://ftp.de.debian.org/debian/ trixie main",
                                      "apt_source_2": "https://apt.example.org/ stable main extra"})
    assert "also installs from https://apt.example.org/" in result.err and "ftp.de" not in result.err
    text = (project.directory / "profiles/mine.yaml").read_text()
    assert "repositories" not in yaml.safe_load(text)["system"]["debian"]
    uncommented = text.replace("# repositories", "repositories").replace("#   -", "  -")
    [entry] = yaml.safe_load(uncommented)["system"]["debian"]["repositories"]
    assert (entry["url"], entry["components"]) == ("https://apt.example.org/", ["main", "extra"])


def test_the_commented_list_keeps_raspberry_pis_archive(project):
    create_profile(project, {"apt_source_1": "http://archive.raspberrypi.com/debian/ trixie main",
                             "apt_source_2": "https://apt.example.org/ stable main"})
    profile = project.directory / "profiles/mine.yaml"
    text = profile.read_text().replace("# repositories", "repositories").replace("#   -", "  -")
    profile.write_text(text.replace("KEYRING", "mine.yaml").replace("FINGERPRINT", "A" * 40))
    plan = project.run("plan", "numpy", "-p", "mine").out
    assert "and http://archive.raspberrypi.com/debian/ and https://apt.example.org/" in plan


def test_the_script_reports_apt_sources_without_their_credentials(project):
    sources = project.write("sources.list", "deb https://user:se@cret@apt.example.org/x stable main extra\n")
    settings = project.write("apt.conf", f'Dir::Etc::SourceList "{sources}"; Dir::Etc::SourceParts "-";')
    report = subprocess.run(["sh", "-c", project.run("new", "script").out], capture_output=True, text=True,
                            env={**project.env, "APT_CONFIG": str(settings)}).stdout
    assert yaml.safe_load(report)["apt_source_1"] == "https://apt.example.org/x/ stable extra main"


def test_no_file_is_replaced_and_no_name_leaves_its_directory(project):
    existing = project.write("profiles/mine.yaml", "mine: 1")
    assert "profiles/mine.yaml exists already" in create_profile(project, {}, code=2).err
    assert existing.read_text() == "mine: 1"
    assert "not a valid name" in project.run("new", "profile", "../x", "--from-report", "report", code=2).err
    assert "not the report of a board" in project.run("new", "profile", "x", "--from-report", existing,
                                                      code=2).err


def test_a_recipe_takes_what_pyproject_says_as_text(project):
    project.write("my: source/pyproject.toml", """
        \ufeff[project]
        name = "My_Tool"
        description = "costs ${{ much }}: # and more"
        [build-system]
        requires = ["Cython>=3", "setuptools_scm[toml]", "rare >=1, <2"]
        """)
    assert project.run("new", "recipe", "--from-path", "my: source").out == "recipes/my-tool.yaml\n"
    recipe = read_yaml(project, "recipes/my-tool.yaml")
    assert recipe["source"] == {"path": "../my: source"} and "env" not in recipe
    assert recipe["packages"] == {"build": ["cython3", "python3-setuptools-scm"], "pip": ["rare>=1,<2"]}
    assert recipe["description"] == "costs $${{ much }}: # and more"


@pytest.mark.parametrize("files, packages", [
    ({"setup.py": "setup(use_scm_version=True)"}, ["python3-setuptools-scm"]),
    ({"setup.py": "setup(setup_requires=[\n'cffi>=1',  # 'a'\n\"pbr\"], name='b')"},
     ["python3-cffi", "python3-pbr"]),
    ({"setup.py": "setup(setup_requires='pbr', name='b')"}, ["python3-pbr"]),
    ({"setup.py": "NEEDS = ['versioneer']\nsetup(setup_requires=NEEDS)"}, ["python3-versioneer"]),
    ({"setup.py": "", "setup.cfg": "[options]\nsetup_requires =\n  cffi\n  setuptools_scm>=3\nzip_safe = 0"},
     ["python3-cffi", "python3-setuptools-scm"]),
    ({"pyproject.toml": "build-system.requires = ['hatch-vcs']"}, ["python3-hatch-vcs"])])
def test_a_recipe_lists_the_version_plugins(project, files, packages):
    for name, text in files.items():
        project.write(f"src/{name}", text)
    project.run("new", "recipe", "--from-path", "src")
    assert read_yaml(project, "recipes/src.yaml")["packages"] == {"build": packages}


def test_a_directory_that_is_no_project_is_refused(project):
    def get_error(directory):
        return project.run("new", "recipe", "--from-path", directory, code=2).err

    assert "there is no directory gone" in get_error("gone")
    assert "neither a pyproject.toml nor a setup.py" in get_error("src")
    project.write("src/pyproject.toml", "[project]\nname = unquoted")
    assert "src/pyproject.toml:2:8: error" in get_error("src")
