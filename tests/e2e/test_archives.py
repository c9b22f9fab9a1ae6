"""Archives other than Debian's, and their keys."""

import hashlib
import shutil
import subprocess

import pytest
from archive import Archive
from support import Directory


def use_archive(project, archive, key, suite="trixie", **keys):
    project.use_profile(system={"debian": {"suite": suite, "mirror": archive.url,
                                           "key": archive.as_repository(key)["key"], **keys}})
    project.script("true", packages={"build": ["anything"]})


@pytest.fixture
def empty_archive(server):
    return Archive(server, "trixie", "armhf")


def test_an_archive_is_trusted_only_under_its_pinned_key(project, empty_archive):
    use_archive(project, empty_archive, "wrong")
    result = project.build(code=1)
    assert "not signed by the key that the profile pins" in result.err
    assert result.steps["system/index"]["status"] == "failed"
    use_archive(project, empty_archive, "right")
    result = project.build(code=2)
    assert result.ran == ["system/index"] and "no package 'anything'" in result.err


def test_a_release_that_has_left_the_mirror_is_explained(project, empty_archive):
    use_archive(project, empty_archive, "right", suite="bullseye")
    assert "the mirror does not have this release" in project.build(code=1).err


def test_a_retired_release_is_found_on_the_archive_mirror(project, empty_archive):
    use_archive(project, empty_archive, "right", mirror=f"{empty_archive.url}/current",
                archive_mirror=empty_archive.url)
    result = project.build(code=2)
    assert "no package 'anything'" in result.err
    assert f"{empty_archive.url}/current has no release trixie; trying {empty_archive.url}" in result.log(
        "system/index")


def test_the_archive_mirror_needs_the_pinned_key_too(project, empty_archive):
    use_archive(project, empty_archive, "wrong", mirror=f"{empty_archive.url}/current",
                archive_mirror=empty_archive.url)
    assert "not signed by the key that the profile pins" in project.build(code=1).err


def test_a_further_repository_is_trusted_only_under_its_own_key(project, empty_archive, server):
    """The main archive's key has signed it, and the keyring, which has no hash, has that key too."""
    shutil.copytree(server.directory / "dists", server.directory / "second/dists")
    key = {"url": f"{server.url}/keys.gpg", "fingerprints": [empty_archive.keys["wrong"]]}
    use_archive(project, empty_archive, "right",
                repositories=[{"name": "second", "url": f"{server.url}/second", "key": key}])
    assert "not signed by the key that the profile pins" in project.build(code=1).err


def test_a_further_repository_needs_a_key(project, empty_archive):
    use_archive(project, empty_archive, "right", repositories=[{"name": "second", "url": empty_archive.url}])
    assert "'key'" in project.build(code=2).err


@pytest.mark.parametrize("changes, message", [
    ([{"components": ["main", "extra"]}], "the repository 'ours' doesn't have the component 'extra'"),
    ([{}, {"suite": "stable"}], "two repositories have the name 'ours'"),
    ([{}, {"name": "again"}], "the repository 'ours' has the same url and suite")])
def test_a_wrong_list_of_repositories_is_refused(project, empty_archive, server, changes, message):
    shutil.copytree(server.directory / "dists", server.directory / "second/dists")
    entry = {**empty_archive.as_repository(), "url": f"{server.url}/second"}
    use_archive(project, empty_archive, "right", repositories=[{**entry, **change} for change in changes])
    assert message in project.build(code=2).err


def publish_package(directory, name, version):
    directory.write(f"{name}/DEBIAN/control",
                    f"Package: {name}\nVersion: {version}\nArchitecture: all\n"
                    "Maintainer: t\nDescription: -\n")
    directory.write(f"{name}/usr/share/{name}/origin", "the second archive")
    (directory.directory / "pool").mkdir(exist_ok=True)
    subprocess.run(["dpkg-deb", "--build", name, "pool"], cwd=directory.directory, check=True,
                   capture_output=True)


def test_raspberry_pi_os_takes_packages_from_its_own_archive_also_when_locked(pi4, site):
    files = Directory(site.directory / "files")
    publish_package(files, "libcamera-demo", "1")
    publish_package(files, "hello", "99+rpt1")  # Debian has an older one.
    archive = Archive(files, "trixie", "arm64")
    pi4.profile = "pi4-rpios64-py313"
    pi4.use_profile(vars={"rpi_mirror": site.url.replace("://", "://user:secret@") + "/private/files",
                          "rpi_key_url": f"{site.url}/files/keys.gpg",
                          "rpi_key_fingerprint": archive.keys["right"]})
    pi4.script("grep -h . /usr/share/{hello,libcamera-demo}/origin",
               packages={"build": ["hello", "libcamera-demo"]})
    assert pi4.build().log("demo/script") == ["the second archive"] * 2

    pi4.run_with_profile("lock", "demo")
    lock = (pi4.directory / f"{pi4.profile}.lock").read_text()
    assert "99+rpt1" in lock and "secret" not in lock
    for deb in files.directory.glob("pool/*.deb"):
        (pi4.store / "v1/downloads/apt" / hashlib.sha256(deb.read_bytes()).hexdigest()).unlink()
    pi4.script("cat /usr/share/hello/origin", packages={"build": ["hello"]})
    result = pi4.build("demo", "--locked")
    assert result.log("demo/script") == ["the second archive"]
    downloads = [line for line in result.log("demo/packages") if line.startswith("downloading")]
    assert len(downloads) == 1 and "/private/files/pool/hello" in downloads[0]


@pytest.mark.parametrize("location", ["debian/pool/main/d/demo", "snapshot"])
def test_a_file_comes_from_debians_pool_or_else_from_its_url(isolated_project, server, location):
    file = server.write(f"{location}/word.txt", location)
    isolated_project.use_profile(system={"mirror": f"{server.url}/debian"})
    source = {"url": f"{server.url}/snapshot/word.txt", "debian_pool": "main/d/demo",
              "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
    assert isolated_project.output("cat word.txt", source=source) == [location]
