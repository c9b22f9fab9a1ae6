#!/usr/bin/python3
"""Makes a package index from Debian's archive, and serves it on loopback as PEP 503 and PEP 691 describe.

Usage: make_index.py DIRECTORY [PORT]

The packages of corpus.yaml become source archives, from their upstream tarballs. Their pure-Python
dependencies and build requirements become wheels. DIRECTORY/requirements.txt lists the packages.
"""

from __future__ import annotations

import email
import hashlib
import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name
from packaging.version import Version

TOP = Path(__file__).resolve().parent.parent
CORPUS = yaml.safe_load((TOP / "bench/corpus.yaml").read_text())
JSON_TYPE = "application/vnd.pypi.simple.v1+json"


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


class Archive:
    """One release of Debian, through apt, which verifies every download."""

    def __init__(self, directory: Path, suite: str, architecture: str = "") -> None:
        mirror = run("apt-get", "-qq", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
        key = TOP / f"data/keys/debian-{suite}.gpg"
        for name in ("etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt"):
            (directory / name).mkdir(parents=True, exist_ok=True)
        (directory / "etc/apt/sources.list").write_text(
            "".join(f"{kind} [signed-by={key}] {mirror} {suite} main\n" for kind in ("deb", "deb-src"))
        )
        self.options = [
            f"-oDir={directory}",
            "-oDir::State::status=/dev/null",
            "-oAPT::Sandbox::User=root",
            f"-oDir::Cache::pkgcache={directory}/cache",
            "-qq",
        ]
        if architecture:
            self.options += [f"-oAPT::Architecture={architecture}", f"-oAPT::Architectures={architecture}"]
        run("apt-get", *self.options, "update")
        self.binaries = {
            entry["Package"]: entry
            for entry in map(
                email.message_from_string, run("apt-cache", *self.options, "dumpavail").strip().split("\n\n")
            )
        }

    def download(self, command: str, name: str, directory: Path) -> None:
        options = ["--download-only", "--only-source"] if command == "source" else []
        run("apt-get", *self.options, command, *options, name, cwd=directory)

    def list_pure_dependencies(self, roots: list[str]) -> set[str]:
        found, pending = set(), list(roots)
        while pending:
            name = pending.pop()
            if name not in found and name in self.binaries:
                found.add(name)
                pending += re.findall(r"python3-[\w.+-]+", self.binaries[name].get("Depends", ""))
        return {name for name in found if self.binaries[name]["Architecture"] == "all"}


def restore_removed_files(archive: Archive, name: str, tree: Path) -> None:
    for path, source in CORPUS["removed"].get(name, {}).items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        if not source:
            (tree / path).touch()
            continue
        shutil.rmtree(tree / path, ignore_errors=True)
        with tempfile.TemporaryDirectory() as temporary:
            archive.download("source", source, Path(temporary))
            run("dpkg-source", "-q", "--no-check", "-x", next(Path(temporary).glob("*.dsc")), tree / path)


def make_source_archive(archive: Archive, name: str, source: str, files: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        archive.download("source", source, directory)
        description = next(directory.glob("*.dsc"))
        version = re.split(r"[+~-]|\.?dfsg", description.stem.partition("_")[2])[0]
        tree = directory / f"{name.replace('-', '_')}-{version}"
        is_patched = name in CORPUS["patched"]
        run(
            "dpkg-source",
            "-q",
            "--no-check",
            *([] if is_patched else ["--skip-debianization"]),
            "-x",
            description,
            tree,
        )
        for leftover in ("debian", ".pc"):
            shutil.rmtree(tree / leftover, ignore_errors=True)
        if is_patched:
            (tree / "Cargo.lock").unlink(missing_ok=True)
        restore_removed_files(archive, name, tree)
        # versioneer's file, as `git archive` would write it.
        for file in tree.glob("*/_version.py"):
            file.write_text(file.read_text().replace("$Format:%d$", f" (tag: v{version})"))
        if not (tree / "PKG-INFO").exists():
            (tree / "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        version = email.message_from_string((tree / "PKG-INFO").read_text())["Version"]
        run(
            "tar",
            "--sort=name",
            "--mtime=2025-01-01",
            "--use-compress-program=gzip -1n",
            "-cf",
            files / f"{name.replace('-', '_')}-{Version(version)}.tar.gz",
            tree.name,
            cwd=directory,
        )


def convert_egg_info(egg_info: Path) -> str:
    """Returns the text of METADATA."""
    metadata = email.message_from_string(
        (egg_info / "PKG-INFO" if egg_info.is_dir() else egg_info).read_text()
    )
    if "Requires-Dist" not in metadata and (egg_info / "requires.txt").exists():
        for line in (egg_info / "requires.txt").read_text().partition("\n[")[0].splitlines():
            if line and not line.startswith("["):
                metadata["Requires-Dist"] = line
    return "".join(f"{key}: {value}\n" for key, value in metadata.items() if key != "Description")


def make_wheel(archive: Archive, package: str, files: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        archive.download("download", package, directory)
        run("dpkg-deb", "-x", next(directory.glob("*.deb")), directory)
        for wheel in directory.glob("usr/share/python-wheels/*.whl"):
            shutil.copy(wheel, files)
        pack_wheel(directory / "usr/lib/python3/dist-packages", files)


def make_conda_wheel(package: str, files: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        run(
            "env",
            f"CONDA_PKGS_DIRS={temporary}",
            "micromamba",
            "create",
            "--yes",
            "--no-deps",
            "--download-only",
            "--prefix",
            f"{temporary}/env",
            "--channel",
            "conda-forge",
            package,
        )
        pack_wheel(next(Path(temporary).rglob("site-packages")), files)


def pack_wheel(site: Path, files: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        info = next(site.glob("*-info"), None)
        if info is None:
            return
        text = (info / "METADATA").read_text() if info.suffix == ".dist-info" else convert_egg_info(info)
        metadata = email.message_from_string(text)
        stem = f"{canonicalize_name(metadata['Name']).replace('-', '_')}-{metadata['Version']}"
        tag = "cp313-cp313-manylinux_2_17_x86_64" if any(site.rglob("*-313-*.so")) else "py3-none-any"
        members = {
            str(file.relative_to(site)): file.read_bytes()
            for file in sorted(site.rglob("*"))
            if file.is_file()
            and not file.is_relative_to(info)
            and file.suffix != ".pyc"
            and not (file.suffix == ".so" and tag.endswith("any"))
        }
        if (info / "entry_points.txt").exists():
            members[f"{stem}.dist-info/entry_points.txt"] = (info / "entry_points.txt").read_bytes()
        members[f"{stem}.dist-info/METADATA"] = text.encode()
        members[
            f"{stem}.dist-info/WHEEL"
        ] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: {str(tag.endswith('any')).lower()}\nTag: {tag}\n".encode()
        for name, content in members.items():
            (Path(temporary) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(temporary) / name).write_bytes(content)
        run(
            "env",
            "SOURCE_DATE_EPOCH=1735689600",
            sys.executable,
            "-m",
            "wheel",
            "pack",
            "-d",
            files,
            temporary,
        )


def write_pages(directory: Path) -> None:
    projects: dict[str, list[tuple[str, str, bool]]] = {}
    for file in sorted([*directory.glob("files/*.whl"), *directory.glob("files/*.tar.gz")]):
        if file.suffix == ".whl":
            with zipfile.ZipFile(file) as wheel:
                name = next(name for name in wheel.namelist() if re.fullmatch("[^/]*-info/METADATA", name))
                Path(f"{file}.metadata").write_bytes(wheel.read(name))
        projects.setdefault(canonicalize_name(file.name.split("-")[0]), []).append(
            (file.name, hashlib.sha256(file.read_bytes()).hexdigest(), file.suffix == ".whl")
        )
    for project, entries in projects.items():
        page = directory / "simple" / project
        page.mkdir(parents=True, exist_ok=True)
        (page / "index.html").write_text(
            "".join(
                f'<a href="../../files/{html.escape(name)}#sha256={digest}">{html.escape(name)}</a>\n'
                for name, digest, _ in entries
            )
        )
        (page / "index.json").write_text(
            json.dumps(
                {
                    "meta": {"api-version": "1.0"},
                    "name": project,
                    "files": [
                        {
                            "filename": name,
                            "url": f"../../files/{name}",
                            "hashes": {"sha256": digest},
                            "core-metadata": has,
                        }
                        for name, digest, has in entries
                    ],
                }
            )
        )


def make_index(directory: Path) -> None:
    files = directory / "files"
    files.mkdir(parents=True, exist_ok=True)
    archive = Archive(directory / "trixie", "trixie")
    sources = {**CORPUS["packages"], **CORPUS["other_sources"]}
    binaries = [
        name
        for name, entry in archive.binaries.items()
        if name.startswith("python3-") and entry.get("Source", name).split()[0] in sources.values()
    ]
    wheels = archive.list_pure_dependencies(binaries + CORPUS["build_tools"]).union(CORPUS["build_tools"])
    missing = {
        name: source
        for name, source in sources.items()
        if not any(files.glob(f"{name.replace('-', '_')}-*.tar.gz"))
    }
    with ThreadPoolExecutor(4) as pool:
        jobs = {
            name: pool.submit(make_source_archive, archive, name, source, files)
            for name, source in missing.items()
        }
        # Debian's setuptools is a real wheel only in python3-setuptools-whl.
        for name in sorted(wheels - {*binaries, "python3-setuptools", "python3-pkg-resources"}):
            jobs[name] = pool.submit(make_wheel, archive, name, files)
    for name, job in jobs.items():
        if job.exception():
            print(f"{name} is not in the index: {job.exception()}", file=sys.stderr)
    make_wheel(Archive(directory / "bookworm", "bookworm"), "python3-setuptools-whl", files)
    for package in CORPUS["conda_packages"]:
        make_conda_wheel(package, files)
    write_pages(directory)
    (directory / "requirements.txt").write_text("".join(f"{name}\n" for name in CORPUS["packages"]))


class IndexHandler(SimpleHTTPRequestHandler):
    extensions_map = {".json": JSON_TYPE}

    def do_GET(self) -> None:
        if self.path.endswith("/") and JSON_TYPE in self.headers.get("Accept", ""):
            self.path += "index.json"
        super().do_GET()


def main() -> None:
    directory = Path(sys.argv[1]).resolve()
    if not (directory / "requirements.txt").exists():
        make_index(directory)
    server = ThreadingHTTPServer(
        ("127.0.0.1", int(sys.argv[2]) if len(sys.argv) > 2 else 0),
        partial(IndexHandler, directory=str(directory)),
    )
    print(f"http://127.0.0.1:{server.server_port}/simple", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
