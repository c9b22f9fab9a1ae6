"""Roots from an image registry."""

import tempfile
from pathlib import Path

import pytest
from archive import Archive, run
from registry import Registry
from support import AS_STORE_OWNER, ROOT_LAYERS, Project

# One worker makes the image for all of them.
pytestmark = pytest.mark.xdist_group("image")


@pytest.fixture(scope="module")
def registry(test_root, certificate):
    running = Registry(Path(tempfile.mkdtemp(dir=test_root)), certificate)
    yield running
    running.process.kill()


def add_layer(registry, directory, *options):
    file = registry.directory / "layer"
    run(*AS_STORE_OWNER, "tar", "--create", "--file", file, *options, "--directory", directory, ".")
    return registry.add_blob(file, "layer.v1.tar")


def make_layer(registry, *names):
    directory = Path(tempfile.mkdtemp(dir=registry.directory))
    directory.chmod(0o755)
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("")
    return add_layer(registry, directory, "--mtime=@0", "--sort=name")


@pytest.fixture(scope="module")
def digest(registry, store):
    """Of Debian 13 arm64 with compilers, and two layers of which the second deletes from the first."""
    project = Project(registry.directory / "project", store, "pi4-py313")
    project.script("true")
    layers = [add_layer(registry, layer) for layer in project.layers(project.build(), *ROOT_LAYERS)]
    layers.append(make_layer(registry, "opt/kept", "opt/deleted", "srv/old"))
    layers.append(make_layer(registry, "opt/.wh.deleted", "srv/.wh..wh..opq", "srv/new"))
    return registry.push("debian:13", layers, ["PATH=/opt/bin:/usr/bin:/usr/sbin", "GREETING=from the image"])


@pytest.fixture
def pi4(pi4, certificate):
    pi4.env["SSL_CERT_FILE"] = str(certificate)
    return pi4


@pytest.fixture
def in_image(pi4, registry, digest):
    pi4.use_profile(system={"image": f"{registry.address}/debian:13@{digest}", "suite": "trixie"})
    return pi4


def test_an_image_keeps_its_whiteouts_and_its_environment(in_image, digest):
    in_image.script('echo /opt/* /srv/*; echo "$GREETING"; echo "$PATH"; uname -m')
    result = in_image.build()
    assert result.log("demo/script") == [
        "/opt/kept /srv/new", "from the image", "/.t4p/bin:/opt/bin:/usr/bin:/usr/sbin", "aarch64"]
    assert result.steps["system/root"]["note"] == digest
    assert "native tools compile exactly" in result.steps["system/toolchain"]["note"]


def test_a_tag_stays_at_its_first_digest_until_a_refresh(pi4, registry, digest):
    registry.tag("debian", digest, "moving")
    pi4.use_profile(system={"image": f"{registry.address}/debian:moving", "suite": "trixie"})
    pi4.script("true")
    assert pi4.build().steps["system/root"]["note"] == digest
    pi4.run_with_profile("lock", "demo")
    registry.push("debian:moving", [make_layer(registry, "usr/nothing")])
    assert pi4.build().ran == []
    assert "does not say that it is trixie" in pi4.build("demo", "--refresh", code=2).err
    assert pi4.run_with_profile("plan", "demo", "--locked",
                                "--json").steps["system/root"]["summary"].endswith(digest)


def test_a_wrong_digest_and_an_untrusted_registry_are_refused(pi4, registry, digest):
    pi4.use_profile(target={"python": "3.13"},
                    system={"image": f"{registry.address}/debian@sha256:{'0' * 64}"})
    pi4.script("true")
    assert "the registry does not have this image" in pi4.build(code=1).err
    del pi4.env["SSL_CERT_FILE"]
    assert "certificate" in pi4.build(code=1).err


def test_an_image_that_cannot_be_the_root_is_refused(pi4, registry):
    registry.push("empty:1", [make_layer(registry, "usr/nothing")])
    pi4.script("true")
    pi4.use_profile(target={"python": "3.13"}, system={"image": f"{registry.address}/empty:1"})
    assert "this root has no bash that runs on the cortex-a72" in pi4.build(code=2).err


def test_apt_installs_in_an_image_from_a_signed_repository(in_image, server):
    server.write("tree/DEBIAN/control",
                 "Package: extra\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n")
    server.write("tree/usr/share/extra", "installed")
    (server.directory / "pool").mkdir()
    run("dpkg-deb", "--build", "--root-owner-group", "tree", "pool", cwd=server.directory)
    in_image.use_profile(system={"repositories": [Archive(server, "trixie", "arm64").as_repository()]})
    assert in_image.output("cat /usr/share/extra", packages={"build": ["extra"]}) == ["installed"]
