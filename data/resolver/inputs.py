"""Reads requirements from arguments, requirements files, pyproject.toml and pylock.toml."""

from __future__ import annotations

import argparse
import codecs
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NoReturn
from urllib.parse import urljoin

from common import Json, ResolverError, encode_credentials, get_public_url, hash_file, hash_text
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

MAX_FILE_BYTES = 8 << 20
ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip")
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass
class Request:
    """One requirement. One that is only a `url` has no name until its project has been read."""

    name: str
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    extras: frozenset[str] = frozenset()
    url: str = ""  # Or a path.
    marker: Marker | None = None
    hashes: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    location: tuple[str, int] = ("", 0)

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        return self.name + extras + (f" @ {get_public_url(self.url)}" if self.url else str(self.specifier))

    def applies(self, markers: dict[str, str], extra: str = "") -> bool:
        return self.marker is None or self.marker.evaluate({**markers, "extra": extra})


@cache
def parse_once(text: str) -> Requirement:
    """Each build environment reads the same metadata, and packaging's parser is slow."""
    return Requirement(text)


def parse_requirement(text: str, location: tuple[str, int] = ("", 0)) -> Request:
    # Older releases of packaging refuse URLs that pip takes, such as git+file:.
    direct = re.fullmatch(r"([\w.\[\], -]+)@\s*(\S+?)(?:(?:\s+;|;\s)(.*))?", text.strip())
    try:
        parsed = parse_once(direct[1] + (f";{direct[3]}" if direct[3] else "") if direct else text)
    except ValueError as error:
        raise ResolverError(
            f"invalid requirement '{text}': {str(error).splitlines()[0]}",
            "expected a form such as 'name[extra]>=1.2', './directory' or 'name @ URL'",
            location,
        ) from None
    return Request(
        canonicalize_name(parsed.name),
        parsed.specifier,
        frozenset(map(canonicalize_name, parsed.extras)),
        encode_credentials(direct[2]) if direct else "",
        parsed.marker,
        location=location,
    )


def parse_line(text: str, location: tuple[str, int]) -> Request:
    """Also accepts a bare path or URL, as pip does."""
    is_url = re.match(r"[\w+]+:(//|\.|/)", text)
    target, marker = (re.split(r";\s|\s;" if is_url else ";", text, maxsplit=1) + [""])[:2]
    match = re.fullmatch(r"(.*?)(\[[\w, .-]*\])?", target.strip())
    assert match
    target, extras = match[1], match[2] or ""
    is_path = not re.match(r"[\w.\[\], -]+@", target) and (
        "/" in target or target.startswith(".") or target.endswith((".whl", *ARCHIVE_SUFFIXES))
    )
    if not is_url and not is_path:
        return parse_requirement(text, location)
    egg = re.search(r"[#&]egg=([\w.-]+)", target)
    request = parse_requirement(f"name{extras}" + (f";{marker}" if marker else ""), location)
    request.name, request.url = canonicalize_name(egg[1]) if egg else "", encode_credentials(target)
    return request


class OptionParser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)
        for names in [
            "-r --requirement",
            "-c --constraint",
            "-e --editable",
            "-i --index-url",
            "--extra-index-url",
            "-f --find-links",
            "--no-binary",
            "--only-binary",
            "--hash",
            "-C --config-settings",
            "--trusted-host",
            "--use-feature",
        ]:
            self.add_argument(*names.split(), action="append", default=[])
        for name in ["--no-index", "--pre", "--prefer-binary", "--require-hashes"]:
            self.add_argument(name, action="store_true")

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


class Inputs:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.constraints: list[Request] = []
        self.index_url = ""
        self.extra_index_urls: list[str] = []
        self.find_links: list[str] = []
        self.no_binary: set[str] = set()
        self.only_binary: set[str] = set()
        self.flags: set[str] = set()
        # What was read, so that t4p notices a change.
        self.file_hashes: dict[str, str] = {}
        self.variable_hashes: dict[str, str] = {}
        self.open_files: list[Path] = []
        self.parser = OptionParser()

    def track_file(self, file: Path) -> None:
        self.file_hashes[os.path.relpath(file)] = hash_file(file) if file.is_file() else ""

    def read_text(self, file: Path, location: tuple[str, int]) -> str:
        if not file.is_file():
            raise ResolverError(f"there is no requirements file {get_public_url(str(file))}", "", location)
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ResolverError("a requirements file cannot be larger than 8 MiB", "", (str(file), 0))
        self.track_file(file)
        data = file.read_bytes()
        # Only comments can hold other characters than ASCII, so a legacy encoding does no harm.
        text = data.decode(
            "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig",
            errors="replace",
        )
        if "\0" in text:
            raise ResolverError("the file contains NUL bytes", "save it as UTF-8", (str(file), 0))
        return text

    def add_file(self, file: Path, destination: list[Request], location: tuple[str, int] = ("", 0)) -> None:
        if file.resolve() in self.open_files:
            raise ResolverError(f"{file} includes itself", "remove one -r or -c", location)
        text = self.read_text(file, location)
        self.open_files.append(file.resolve())
        if file.suffix == ".toml":
            self.add_toml(file, text, destination)
        else:
            for number, line in join_lines(text):
                self.add_line(self.expand_variables(line), file, destination, (str(file), number))
        self.open_files.pop()

    def expand_variables(self, line: str) -> str:
        def expand(match: re.Match[str]) -> str:
            self.variable_hashes[match[1]] = hash_text(os.environ.get(match[1], ""))
            return os.environ.get(match[1]) or match[0]

        return re.sub(r"\$\{([A-Z0-9_]+)\}", expand, line)

    def add_line(self, line: str, file: Path, destination: list[Request], location: tuple[str, int]) -> None:
        start = re.search(r"(^|\s)-", line)
        text, option_text = (line[: start.start()], line[start.start():]) if start else (line, "")
        try:
            options = self.parser.parse_args(shlex.split(option_text))
        except ValueError as error:
            raise ResolverError(f"invalid option: {error}", "", location) from None
        for name in options.requirement:
            self.add_file(file.parent / name, destination, location)
        for name in options.constraint:
            self.add_file(file.parent / name, self.constraints, location)
        for urls in (options.index_url, options.extra_index_url, options.find_links):
            urls[:] = map(encode_credentials, urls)
            if unset := re.search(r"\$\{(\w+)\}", " ".join(urls)):
                raise ResolverError(f"the variable {unset[1]} is not set", "export it", location)
        self.index_url = (options.index_url or [self.index_url])[-1]
        self.extra_index_urls += options.extra_index_url
        self.find_links += [
            str(file.parent / link) if (file.parent / link).is_dir() else link for link in options.find_links
        ]
        for names, values in [(self.no_binary, options.no_binary), (self.only_binary, options.only_binary)]:
            for name in ",".join(values).split(","):
                if name == ":none:":
                    names.clear()
                names.add(canonicalize_name(name.strip()))
        self.flags |= {name for name, value in vars(options).items() if value is True}
        for requirement in [text.strip()] * bool(text.strip()) + options.editable:
            request = parse_line(requirement, location)
            request.hashes = [parse_hash(value, location) for value in options.hash]
            request.settings = options.config_settings
            destination.append(request)

    def add_toml(self, file: Path, text: str, destination: list[Request]) -> None:
        location = (str(file), 0)
        try:
            document = tomllib.loads(text)
            if "lock-version" in document:
                return self.add_pylock(document, file, destination)
            if "project" not in document or "dependencies" in document["project"].get("dynamic", []):
                raise ResolverError(
                    "the file has no static `project.dependencies`",
                    f"name the project's directory instead: t4p build {file.parent}/",
                    location,
                )
            destination += [
                parse_requirement(line, location) for line in document["project"].get("dependencies", [])
            ]
        except tomllib.TOMLDecodeError as error:
            raise ResolverError(f"invalid TOML: {error}", "", location) from None
        except (KeyError, TypeError, AttributeError) as error:
            raise ResolverError(f"a key is missing or has the wrong type: {error}", "", location) from None

    def add_pylock(self, document: Json, file: Path, destination: list[Request]) -> None:
        location = (str(file), 0)
        if not document["lock-version"].startswith("1."):
            raise ResolverError(f"lock-version is {document['lock-version']}; expected 1.x", "", location)

        def get_url(entry: Json) -> str:
            return str(entry.get("url") or urljoin(file.resolve().as_uri(), entry["path"]))

        def select_group(match: re.Match[str]) -> str:
            is_selected = match[3] == "dependency_groups" and match[1] in document.get("default-groups", [])
            return f"os_name {'==' if is_selected != bool(match[2]) else '!='} 'posix'"

        for package in document["packages"]:
            marker = re.sub(
                r"""["']([\w.-]+)["'] (not )?in (extras|dependency_groups)""",
                select_group,
                package.get("marker", ""),
            )
            version = f"=={package['version']}" if "version" in package else ""
            request = parse_requirement(package["name"] + version + (marker and f";{marker}"), location)
            if "vcs" in package:
                vcs = package["vcs"]
                request.url = f"{vcs['type']}+{get_url(vcs)}@{vcs['commit-id']}"
                request.url += f"#subdirectory={vcs['subdirectory']}" if "subdirectory" in vcs else ""
            for key in {"directory", "archive"} & set(package):
                request.url = get_url(package[key])
            for entry in [
                *package.get("wheels", []),
                *(package[key] for key in ("sdist", "archive") if key in package),
            ]:
                request.hashes.append(entry["hashes"]["sha256"])
                if not request.url:
                    self.find_links.append(f"{get_url(entry)}#sha256={request.hashes[-1]}")
            destination.append(request)


def parse_hash(value: str, location: tuple[str, int]) -> str:
    if not re.fullmatch("sha256:[0-9a-fA-F]{64}", value):
        raise ResolverError(
            f"--hash is '{value}'; expected 'sha256:' and 64 hexadecimal digits", "", location
        )
    return value.partition(":")[2].lower()


def join_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields each logical line without its comment, and the number of its first line."""
    pending, first_number = "", 0
    for number, line in enumerate([*text.splitlines(), ""], 1):
        first_number = first_number if pending else number
        line = re.sub(r"(^|\s)#.*", "", line).rstrip()
        pending += line.removesuffix("\\")
        if not line.endswith("\\"):
            if pending.strip():
                yield first_number, pending.strip()
            pending = ""
