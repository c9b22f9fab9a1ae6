"""Finds the Debian packages that a source needs, in lists that apt has verified."""

from __future__ import annotations

import gzip
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from common import ResolverError, load_table
from index import Client, File
from projects import Project

LISTS = "var/lib/apt/lists"
FIELD_END = re.compile(r"\n(?! )")
# The directories in which each kind of file is searched for.
CONTENTS_PATTERNS = {
    "header": r"usr/include/(?:[\w-]+-linux-\w+/)?{}",
    "program": r"usr/bin/{}",
    "pkg-config": r"usr/\S+/pkgconfig/{}\.pc",
    "library": r"usr/lib/(?:[\w-]+/)?lib{}\.so",
}


def read_paragraphs(index: str, suffix: str) -> Iterator[str]:
    for file in Path(index, LISTS).glob(f"*{suffix}") if index else []:
        # As one string, a list takes 200 MB and a second of page faults.
        with file.open("rb") as stream:
            rest = b""
            while chunk := stream.read(1 << 17):
                *paragraphs, rest = (rest + chunk).split(b"\n\n")
                yield from (paragraph.decode(errors="replace") for paragraph in paragraphs)
            yield rest.decode(errors="replace")


def get_field(paragraph: str, name: str) -> str:
    value = ("\n" + paragraph).partition(f"\n{name}: ")[2]
    end = FIELD_END.search(value)
    return value[: end.start()] if end else value


def matches_any(patterns: Iterable[str], name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


class Archive:
    """Empty for a root that t4p does not bootstrap."""

    def __init__(self, binary_index: str, source_index: str, client: Client) -> None:
        self.binary_index, self.source_index, self.client = binary_index, source_index, client

    @cached_property
    def binaries(self) -> dict[str, str]:
        """Their versions, by name."""
        return {
            get_field(paragraph, "Package"): get_field(paragraph, "Version")
            for paragraph in read_paragraphs(self.binary_index, "Packages")
        }

    @cached_property
    def provided_crates(self) -> dict[str, str]:
        return {
            provided.split()[0]: get_field(paragraph, "Package")
            for paragraph in read_paragraphs(self.binary_index, "Packages")
            if paragraph.startswith("Package: librust-")
            for provided in get_field(paragraph, "Provides").split(",")
            if provided
        }

    @cached_property
    def sources(self) -> dict[str, str]:
        """Those with a Python module, by their own name and by each module's."""
        by_source, by_module = {}, {}
        for paragraph in read_paragraphs(self.source_index, "Sources"):
            if "python3-" in paragraph:
                for module in re.findall(r"python3-([\w.+-]+)", get_field(paragraph, "Binary")):
                    by_module[module.replace(".", "-")] = paragraph
                    by_source[get_field(paragraph, "Package").replace(".", "-")] = paragraph
        return {**by_source, **by_module}

    def get_upstream_version(self, package: str) -> str:
        match = re.match(r"(?:\d+:)?(\d+(?:\.\d+)*)", self.binaries.get(package, ""))
        return match[1] if match else ""

    def list_build_dependencies(self, name: str, with_crates: bool) -> list[str]:
        """Returns the libraries and tools among those of Debian's own build of this project."""
        names = [name, f"python-{name}", re.sub("^(python-|py-?)|-(python|py|binary|cffi)$", "", name)]
        paragraph = next((self.sources[name] for name in names if name in self.sources), "")
        rules = load_table("new/starters.yaml")["debian_build_dependencies"]
        omitted = (
            rules["leave"] + load_table()["omitted_build_dependencies"] + ["librust-*"] * (not with_crates)
        )
        packages = []
        for (
            entry
        ) in f"{get_field(paragraph, 'Build-Depends')},{get_field(paragraph, 'Build-Depends-Arch')}".split(
            ","
        ):
            if re.search(r"<!no(check|doc)|\[(?!linux-any|!)", entry):
                continue
            choices = [
                self.provided_crates.get(choice, choice) if with_crates and "librust" in choice else choice
                for choice in re.findall(r"(?:^|\|)\s*([\w.+-]+)", entry)
            ]
            package = next((choice for choice in choices if choice in self.binaries), "")
            if matches_any(rules["take"], package) and not matches_any(omitted, package):
                packages.append(package)
        return packages

    def list_external_dependencies(self, project: Project) -> list[str]:
        """PEP 725."""
        table, packages = project.pyproject.get("external", {}), []
        for entry in table.get("build-requires", []) + table.get("host-requires", []):
            name = re.split(r"[@;]", entry)[0].strip().rpartition("/")[2].lower()
            packages += load_table()["external_dependencies"].get(name, self.guess_packages([name], True)[:1])
        return packages

    def guess_packages(self, stems: list[str], may_be_program: bool) -> list[str]:
        names = [
            pattern.format(stem.lower().removeprefix("lib").replace("_", "-"))
            for stem in stems
            for pattern in ["lib{}-dev", "{}-dev", "lib{}1-dev", "lib{}2-dev"] + ["{}"] * may_be_program
        ]
        return [name for name in names if name in self.binaries]

    def search_contents(self, pattern: str) -> list[str]:
        """The signed release has the Contents index's hash. A mirror need not serve it."""
        mirror, suite = Path(self.binary_index, "etc/apt/sources.list").read_text().split()[2:4]
        # apt names a list after its URL. Further repositories have lists of their own.
        location = "*".join(re.findall(r"[A-Za-z0-9]+", mirror.partition("//")[2]))
        release = "".join(read_paragraphs(self.binary_index, f"{location}_dists_{suite}_*Release"))
        architecture = next(
            get_field(paragraph, "Architecture")
            for paragraph in read_paragraphs(self.binary_index, "Packages")
            if paragraph.startswith("Package: libc6\n")
        )
        expression = re.compile(rf"(?mi)^{pattern}\s+(\S+)$".encode())
        packages: list[str] = []
        for digest, name in re.findall(
            rf" (\w{{64}}) +\d+ (main/Contents-(?:{architecture}|all)\.gz)", release
        ):
            try:
                file = self.client.download(File(f"{mirror.rstrip('/')}/dists/{suite}/{name}", digest))
            except ResolverError:
                continue
            with gzip.open(file) as stream:
                while not packages and (chunk := stream.read(1 << 24) + stream.readline()):
                    packages += [
                        entry.rpartition("/")[2]
                        for match in expression.findall(chunk)
                        for entry in match.decode().split(",")
                    ]
            if packages:
                break
        return sorted((name for name in packages if name in self.binaries), key=len)

    def find_package(self, kind: str, name: str) -> str:
        """Returns the package with this header, program, pkg-config file or library, if any."""
        if not self.binaries:
            return ""
        stems = [re.sub(r"[-_]config$|\.h\w*$|-[\d.]+$", "", part) for part in name.split("/")]
        known = [load_table()["files"].get(key) for key in (name, stems[0].lower())]
        packages = (
            [package for package in known if package in self.binaries]
            or self.search_contents(CONTENTS_PATTERNS[kind].format(re.escape(name)))
            or ([name] if kind == "program" and name in self.binaries else self.guess_packages(stems, False))
        )
        return str(packages[0]) if packages else ""
