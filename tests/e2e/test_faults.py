"""What goes wrong around a build: each fault heals or gives a clear error, and nothing finished is lost."""

import hashlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import AS_STORE_OWNER, UNSHARE, make_repository, find_processes


@pytest.fixture
def small_disk(isolated_project):
    """The store is a file system of 256 MB, in a mount namespace that the project's commands enter."""
    isolated_project.store.mkdir()
    script = 'mount -t tmpfs -o size=256M none "$0" && echo && cat'
    holder = subprocess.Popen([*UNSHARE, "--mount", "sh", "-c", script, isolated_project.store],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert holder.stdout.readline()
    isolated_project.command = [
        "nsenter", f"--target={holder.pid}", "--mount", *(["--user"] if AS_STORE_OWNER else []), "env",
        f"--chdir={isolated_project.directory}", *isolated_project.command]
    isolated_project.disk = Path(f"/proc/{holder.pid}/root{isolated_project.store}")
    yield isolated_project
    holder.communicate()


def test_a_full_disk_is_named_and_a_cut_file_is_not_trusted_later(small_disk):
    small_disk.recipe(artifacts=["size"], steps=[
        {"name": "first", "run": "true"},
        {"name": "second", "incremental": True,
         "run": "test -e big || head -c 150M /dev/zero >big; wc -c <big >size"}])
    (small_disk.disk / "ballast").write_bytes(bytes(150 << 20))
    error = small_disk.build(code=3).err
    assert "demo/second failed: the store's disk is full" in error and "t4p clean" in error

    (small_disk.disk / "ballast").unlink()
    assert small_disk.build().ran[0] == "demo/second"
    assert int((small_disk.dist / "size").read_text()) == 150 << 20


def test_too_little_disk_is_told_before_the_build(native):
    native.script("true", disk="900T")
    result = native.build(code=3)
    assert "this build needs at least 900 TiB of disk" in result.err and result.ran == []


@pytest.mark.parametrize("where", ["step", "test"])
def test_what_hangs_ends_at_its_timeout(native, where):
    hang = {"run": f"exec -a {native.directory.name} sleep 600", "timeout": "1s"}
    native.recipe(
        artifacts=[],
        **({"steps": [{"name": "step", **hang}]} if where == "step" else {"steps": [], "test": [hang]}))
    assert f"demo/{where} failed: the command exceeded timeout=1s" in native.build(code=1).err
    assert find_processes(f"{native.directory.name} 600") == []


def test_a_flood_of_output_leaves_its_start_and_its_end(native):
    native.script("""
        echo the start
        t4p-host-python -c 'for _ in range(30000): print(10000 * "x")'
        echo the end; false
        """)
    result = native.build(code=1)
    log = Path(result.steps["demo/script"]["log"])
    assert "its output exceeds 256 MiB" in result.err and "| the end" in result.err
    with log.open() as lines:
        assert lines.readline().endswith(" the start\n") and log.stat().st_size < 260 << 20
    log.unlink()


def test_a_dropped_download_is_tried_again_and_a_damaged_one_is_fetched_again(native, site):
    content = os.urandom(10000)
    (site.directory / "files/data").write_bytes(content)
    source = {"url": f"{site.url}/drop-1/files/data", "sha256": hashlib.sha256(content).hexdigest()}
    native.script("wc -c <data", source=source)
    result = native.build()
    assert "trying again" in result.log("demo/source")[1] and result.log("demo/script") == ["10000"]

    os.truncate(native.store / "v1/downloads" / source["sha256"], 5)
    assert native.output("wc -c <in/data", source=[{**source, "into": "in"}]) == ["10000"]


def test_a_stalled_server_does_not_keep_a_build_from_stopping(native, site):
    native.extend_profile()
    native.script("true",
                  source={"url": f"{site.url}/stall/files/{native.directory.name}", "sha256": "0" * 64})
    build = native.start("demo")
    native.wait_for_log("downloading", "demo/source")
    build.terminate()
    assert "interrupted" in build.communicate()[1] and build.returncode == 128 + signal.SIGTERM


def test_a_damaged_package_is_fetched_again(native):
    native.output("true", packages={"build": ["libyaml-dev"]})
    for deb in (native.store / "v1/downloads/apt").iterdir():
        if deb.stat().st_size < 100_000 and b"libyaml-dev" == subprocess.run(
                ["dpkg-deb", "--show", "--showformat=${Package}", deb], capture_output=True).stdout:
            deb.unlink()
            deb.write_text("damaged")
    assert native.output("ls /usr/include/yaml.h", packages={"build": ["libyaml-dev", "libfxdiv-dev"]}) == [
        "/usr/include/yaml.h"]


def test_git_and_downloads_take_the_proxy_and_the_private_authority(native, site, tls_site, certificate):
    repository = make_repository(native, "from git ")
    subprocess.run(["git", "clone", "-q", "--bare", repository, tls_site.directory / "git/r.git"], check=True)
    content = f"from {native.directory.name}".encode()
    (tls_site.directory / "files/word").write_bytes(content)
    private = tls_site.url.replace("://", "://user:secret@") + "/private"
    native.env.update(HTTPS_PROXY=site.url, no_proxy="", CURL_CA_BUNDLE=str(certificate))
    for name in ("https_proxy", "SSL_CERT_FILE", "NO_PROXY"):
        native.env.pop(name, None)
    native.script("cat word file/word", source=[
        {"git": f"{private}/git/r.git"},
        {"url": f"{private}/files/word", "sha256": hashlib.sha256(content).hexdigest(), "into": "file"}])
    result = native.build()
    assert result.log("demo/script") == ["from git " + content.decode()]
    assert (site.directory / "requests.log").read_text().count(tls_site.url.partition("//")[2]) >= 2

    native.run_with_profile("lock", "demo")
    written = [result.out, result.err, *result.log("demo/source"),
               (native.directory / f"{native.profile}.lock").read_text().partition('"archives"')[0]]
    assert "r.git" in written[-1] and not any("secret" in text for text in written)
