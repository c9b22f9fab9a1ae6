"""Turns Debian's packages into those of a substitute for Raspbian."""

import concurrent.futures
import hashlib
import re
import shutil
import subprocess

from archive import Archive


def dpkg_deb(*arguments):
    return subprocess.run(["dpkg-deb", *arguments], check=True, capture_output=True, text=True).stdout


def set_raspbian_version(program):
    program.write_bytes(re.sub(
        rb"\(Debian 12[^)]*\) \0", lambda old: b"(Raspbian rpi1) ".ljust(len(old[0]), b"\0"),
        program.read_bytes()))


def list_stored_packages(project, result):
    """Those of a build's release and architecture, by name."""
    index = next(project.layers(result, "system/index")[0].parent.glob("out/var/lib/apt/lists/*_Packages"))
    hashes = re.findall(r"^Package: (\S+)$.*?^SHA256: (\w+)$", index.read_text(), re.M | re.S)
    files = {name: project.store / "v1/downloads/apt" / sha256 for name, sha256 in hashes}
    return {name: file for name, file in files.items() if file.exists()}


def repackage(debs, pool, change):
    """`change` gets the unpacked tree of each, and its name."""
    def one(name, deb):
        tree = pool / deb.name
        dpkg_deb("--raw-extract", deb, tree)
        control = tree / "DEBIAN/control"
        control.write_text(re.sub(r"(?m)(^Version: \S+|\((=|>>) [^)]+)", r"\1+rpi1", control.read_text()))
        change(tree, name)
        dpkg_deb("--build", "--root-owner-group", "-Znone", tree, pool)
        shutil.rmtree(tree)

    pool.mkdir()
    with concurrent.futures.ThreadPoolExecutor(2) as threads:
        list(threads.map(one, debs, debs.values()))


def serve(server, architecture):
    """Returns the variables that point a Raspbian profile at the server's pool."""
    archive = Archive(server, "bookworm", architecture, ["main", "contrib", "non-free", "rpi"])
    return {"mirror": archive.url, "key_url": f"{archive.url}/{archive.keyring.name}",
            "key_sha256": hashlib.sha256(archive.keyring.read_bytes()).hexdigest(),
            "key_fingerprint": archive.keys["right"]}
