"""Reads what a wheel, a source archive or a directory declares. Runs none of its code."""

from __future__ import annotations

import configparser
import email
import lzma
import re
import tarfile
import tomllib
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from common import Json, ResolverError
from packaging.utils import canonicalize_name

MAX_MEMBER_BYTES = 8 << 20
READ_MEMBERS = re.compile(r"pyproject\.toml|setup\.(py|cfg)|PKG-INFO|(\w+/)?[^/]+\.egg-info/requires\.txt")


@dataclass
class Metadata:
    name: str = ""
    version: str = ""  # Empty if only a build can tell it.
    requires_python: str = ""
    requires_dist: list[str] = field(default_factory=list)


@dataclass
class Project:
    """For a source, `metadata` is an estimate. The wheel's own replaces it after the build."""

    metadata: Metadata
    pyproject: Json = field(default_factory=dict)
    file_names: set[str] = field(default_factory=set)


def parse_metadata(text: str) -> Metadata:
    headers = email.message_from_string(text)
    return Metadata(
        canonicalize_name(headers.get("Name", "")),
        headers.get("Version", "").strip(),
        headers.get("Requires-Python", ""),
        headers.get_all("Requires-Dist", []),
    )


def add_marker(line: str, marker: str) -> str:
    requirement, _, own_marker = line.partition(";")
    return f"{requirement} ; " + (f"({own_marker}) and " if own_marker else "") + marker


def parse_requires_txt(text: str) -> list[str]:
    lines, extra, marker = [], "", ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line[1:-1].partition(":")
            continue
        line = add_marker(line, f"({marker})") if marker else line
        lines.append(add_marker(line, f"extra == '{extra}'") if extra else line)
    return lines


def parse_source(name: str, texts: dict[str, str], file_names: set[str]) -> Project:
    if not {"pyproject.toml", "setup.py"} & set(texts):
        raise ResolverError(f"{name} has neither a pyproject.toml nor a setup.py")
    try:
        pyproject = tomllib.loads(texts.get("pyproject.toml", ""))
    except tomllib.TOMLDecodeError as error:
        raise ResolverError(f"the pyproject.toml of {name} is invalid: {error}") from None
    metadata, table = parse_metadata(texts.get("PKG-INFO", "")), pyproject.get("project", {})
    literal = re.search(r"""(?s)\bsetup\(.*?\bname\s*=\s*["']([\w.-]+)["']""", texts.get("setup.py", ""))
    setup_cfg = configparser.RawConfigParser(strict=False)
    try:
        setup_cfg.read_string(texts.get("setup.cfg", ""))
    except configparser.Error:
        pass  # setuptools reports it.
    metadata.name = canonicalize_name(
        table.get("name")
        or metadata.name
        or setup_cfg.get("metadata", "name", fallback=literal[1] if literal else "")
    )
    metadata.version = metadata.version or table.get("version", "")
    metadata.requires_python = table.get("requires-python", metadata.requires_python)
    if "dependencies" in table:
        metadata.requires_dist = table["dependencies"] + [
            add_marker(line, f"extra == '{extra}'")
            for extra, lines in table.get("optional-dependencies", {}).items()
            for line in lines
        ]
    elif not metadata.requires_dist:
        metadata.requires_dist = parse_requires_txt(
            next((text for path, text in texts.items() if path.endswith("requires.txt")), "")
        )
    return Project(metadata, pyproject, file_names)


def read_directory(directory: Path) -> Project:
    texts = {
        name: (directory / name).read_text("utf-8-sig", "replace")
        for name in ("pyproject.toml", "setup.py", "setup.cfg")
        if (directory / name).is_file()
    }
    names = {
        str(file.relative_to(directory))
        for pattern in ("*", "*/*", "*/*/*")
        for file in directory.glob(pattern)
    }
    return parse_source(str(directory), texts, names)


def read_archive(file: Path, name: str) -> Project:
    """`name` is that of a wheel or of a source archive."""
    contents: dict[str, bytes] = {}

    def is_read(member: str, size: int) -> bool:
        contents[member] = b""
        return size < MAX_MEMBER_BYTES and bool(
            re.fullmatch(r"[^/]+\.dist-info/METADATA", member)
            if name.endswith(".whl")
            else READ_MEMBERS.fullmatch(member.removeprefix("./").partition("/")[2])
        )

    try:
        if name.endswith((".whl", ".zip")):
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    if is_read(entry.filename, entry.file_size):
                        contents[entry.filename] = archive.read(entry)
        else:
            with tarfile.open(file) as tar:
                for member in tar:
                    if (
                        member.isfile()
                        and is_read(member.name, member.size)
                        and (data := tar.extractfile(member))
                    ):
                        contents[member.name] = data.read()
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise ResolverError(
            f"{name} is not a valid archive: {str(error).splitlines()[0].rstrip(':')}"
        ) from None
    texts = {
        member.removeprefix("./").partition("/")[2]: data.decode("utf-8-sig", "replace")
        for member, data in contents.items()
        if data
    }
    if name.endswith(".whl"):
        return Project(parse_metadata(texts.get("METADATA", "")))
    return parse_source(name, texts, {member.removeprefix("./").partition("/")[2] for member in contents})
