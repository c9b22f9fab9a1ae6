"""The versions of a project that could serve a requirement, best first."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from common import Json, ResolverError, get_public_url, load_table
from index import Client, File, get_local_path, parse_link, split_git_url
from inputs import ARCHIVE_SUFFIXES, PROJECT_FILES, Inputs, Request
from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version
from projects import Metadata, Project, parse_metadata, read_archive, read_directory
from system_packages import Archive

LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
NEWEST_GLIBC_MINOR = 50  # Where the root's is unknown. The audit checks the symbol versions.


@cache
def is_in_range(version: str, specifier: str) -> bool:
    """resolvelib checks all pins again in each round."""
    return SpecifierSet(specifier).contains(version, prereleases=True)


@dataclass(eq=False)
class Candidate:
    name: str
    version: str  # Empty if only a build can tell it.
    origin: str  # recipe, wheel, sdist, path, git, system or unavailable.
    file: File | None = None
    path: str = ""  # A directory; for git, the one in the checkout. A recipe's file.
    url: str = ""
    commit: str = ""
    is_direct: bool = False
    is_for_host: bool = False
    notes: list[str] = field(default_factory=list)
    project: Project | None = None
    declared_version: str = ""  # A recipe's, which its wheel may extend.

    @property
    def key(self) -> str:
        """Identifies it among the facts that builds have shown."""
        if self.file:
            return self.file.sha256 or get_public_url(self.file.url)
        path = os.path.abspath(self.path) if self.origin == "path" else self.path
        return f"{self.origin} {self.commit}{self.declared_version} {path}"

    def satisfies(self, specifier: SpecifierSet) -> bool:
        return not self.version or is_in_range(self.version, str(specifier))


def rank_tags(python: str, machine: str, glibc_minor: int, allows_abi3: bool = True) -> dict[tags.Tag, int]:
    """A lower rank is better."""
    version = tuple(map(int, python.split(".")[:2]))
    platforms = [
        f"{policy}_{machine}"
        for minor in range(glibc_minor, 4, -1)
        for policy in (f"manylinux_2_{minor}", LEGACY_MANYLINUX.get(minor))
        if policy
    ]
    platforms.append(f"linux_{machine}")
    interpreter = "cp%d%d" % version
    supported = [
        *tags.cpython_tags(version, [interpreter + "m" * (version < (3, 8))], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(supported) if allows_abi3 or tag.abi != "abi3"}


def parse_file_name(name: str, project: str = "") -> tuple[str, Version, Iterable[tags.Tag]] | None:
    """A source archive has no tags."""
    try:
        if name.endswith(".whl"):
            wheel_project, version, _, wheel_tags = parse_wheel_filename(name)
            return wheel_project, version, wheel_tags
        stem = next(name.removesuffix(suffix) for suffix in ARCHIVE_SUFFIXES if name.endswith(suffix))
        dash = next(
            (
                dash.start()
                for dash in re.finditer("-", stem)
                if canonicalize_name(stem[: dash.start()]) == project
            ),
            stem.rfind("-"),
        )
        return canonicalize_name(stem[:dash]), Version(stem[dash + 1:]), []
    except (ValueError, StopIteration):
        return None


class Finder:
    def __init__(self, request: Json, inputs: Inputs, client: Client, archive: Archive, facts: Json) -> None:
        self.inputs, self.client, self.archive, self.facts = inputs, client, archive, facts
        self.python = archive.get_upstream_version(f"python{request['python']}")
        self.markers: dict[str, str] = dict(request["markers"])
        if self.python:
            self.markers.update(python_full_version=self.python, implementation_version=self.python)
        self.python = self.python or f"{request['python']}.99"  # Distributions ship late patch levels.
        glibc_minor = int((archive.get_upstream_version("libc6") or f"2.{NEWEST_GLIBC_MINOR}").split(".")[1])
        self.board_tags = rank_tags(self.python, self.markers["platform_machine"], glibc_minor)
        # The target's Python would load a tool's abi3 extensions, which are for the host.
        self.host_tags = rank_tags(self.python, request["host_machine"], glibc_minor, False)
        self.recipes = {recipe["package"]: recipe for recipe in reversed(request["recipes"])}
        first_index = request["index_url"] or inputs.index_url or request["default_index_url"]
        self.index_urls = (
            []
            if "no_index" in inputs.flags
            else [first_index, *request["extra_index_urls"], *inputs.extra_index_urls]
        )
        for url in self.index_urls:
            client.register_credentials(url)
        self.pinned_commits: dict[str, str] = {}
        self.commits: dict[str, str] = {}
        self.list_files = cache(self.list_files_uncached)
        self.list_candidates = cache(self.list_candidates_uncached)
        self.load_direct = cache(self.load_direct_uncached)
        self.linked_files = [
            (canonicalize_name(file.name), file)
            for link in inputs.find_links
            for file in client.list_files(link)
        ]

    def supports_python(self, specifier: str) -> bool:
        try:
            return SpecifierSet(specifier).contains(self.python)
        except InvalidSpecifier:
            return True  # As in pip.

    def list_files_uncached(self, name: str) -> list[File]:
        files = [
            file
            for file_name, file in self.linked_files
            if file_name.startswith(name) and (parse_file_name(file.name, name) or [""])[0] == name
        ]
        # A pylock.toml names all files of its packages.
        if not (
            files and all(f"{file.url}#sha256={file.sha256}" in self.inputs.find_links for file in files)
        ):
            for url in self.index_urls:
                files += self.client.list_files(f"{url.rstrip('/')}/{name}/")
        return files

    def describe_wheel_ban(self, name: str) -> str:
        """Empty if a published wheel may be delivered."""
        inputs, recipe = self.inputs, self.recipes.get(name, {})
        if name in inputs.no_binary or (":all:" in inputs.no_binary and name not in inputs.only_binary):
            return "--no-binary excludes its wheels"
        if recipe.get("builds_from_source"):
            return f"the recipe {recipe['reference']} changes its build, which excludes its wheels"
        return ""

    def describe_source_ban(self, name: str) -> str:
        is_banned = {name, ":all:"} & self.inputs.only_binary and not self.describe_wheel_ban(name)
        return "--only-binary excludes its source archives" if is_banned else ""

    def list_candidates_uncached(
        self, name: str, for_build: bool, hashes: tuple[str, ...]
    ) -> list[Candidate]:
        """Those of the indexes, the newest first: for each version its best wheel, or else its source."""
        is_tool = for_build and name in load_table()["tools"]
        ranks = self.host_tags if is_tool else self.board_tags
        source_rank = len(ranks) + 1000
        no_binary = not for_build and self.describe_wheel_ban(name)
        only_binary = not for_build and self.describe_source_ban(name)
        may_build = not only_binary and (not is_tool or "env" in load_table()["tools"][name])
        by_version: dict[Version, list[tuple[bool, int, File]]] = {}
        for file in self.list_files(name):
            project, version, file_tags = parse_file_name(file.name, name) or ("", Version("0"), [])
            rank = min(
                (ranks[tag] for tag in file_tags if tag in ranks), default=None if file_tags else source_rank
            )
            if (
                project != name
                or rank is None
                or not self.supports_python(file.requires_python)
                or (no_binary if file_tags else not may_build)
            ):
                continue
            if not file.sha256 and (hashes or get_local_path(file.url)):
                self.client.download(file)
            if not hashes or file.sha256 in hashes:
                by_version.setdefault(version, []).append((file.is_yanked, rank, file))
        return [
            self.choose_file(name, str(version), files, is_tool)
            for version, files in sorted(by_version.items(), reverse=True, key=lambda entry: entry[0])
        ]

    def choose_file(
        self, name: str, version: str, files: list[tuple[bool, int, File]], is_tool: bool
    ) -> Candidate:
        notes = []
        ordered = [file for _, _, file in sorted(files, key=lambda entry: entry[:2])]
        for file in ordered:
            rejection = self.facts["rejections"].get(get_public_url(file.url))
            # The last one stays, so that its failure is reported.
            if not rejection or file is ordered[-1]:
                break
            notes.append(f"{file.name} was rejected: {rejection}")
        origin = "wheel" if file.name.endswith(".whl") else "sdist"
        return Candidate(name, version, origin, file, is_for_host=is_tool, notes=notes)

    def find_local(self, name: str, for_build: bool) -> Candidate | None:
        """Returns the recipe, or for a tool the system's package."""
        package = load_table()["tools"].get(name, {}).get("packages", [""])[0]
        if for_build and (version := self.archive.get_upstream_version(package)):
            return Candidate(name, version, "system", path=package)
        recipe = self.recipes.get(name)
        if not recipe or recipe["amends"]:
            return None
        candidate = Candidate(name, recipe["version"], "recipe", path=recipe["reference"])
        candidate.declared_version = recipe["version"]
        candidate.version = self.get_metadata(candidate).version or candidate.version
        return candidate

    def load_direct_uncached(self, url: str, name: str) -> Candidate:
        path = get_local_path(url)
        candidate = Candidate(name, "", "path", is_direct=True)
        if url.startswith("git+"):
            repository, revision, candidate.path = split_git_url(url)
            candidate.origin, candidate.url = "git", get_public_url(repository)
            pin_name = f"{candidate.url}@{revision}"
            candidate.commit, checkout = self.client.check_out(
                repository, self.pinned_commits.get(pin_name, revision)
            )
            self.commits[pin_name] = candidate.commit
            if not (checkout / candidate.path).resolve().is_relative_to(checkout.resolve()):
                raise ResolverError(f"the subdirectory '{candidate.path}' leaves the repository")
            candidate.project = read_directory(checkout / candidate.path)
        elif re.match(r"\w+\+", url):
            raise ResolverError(
                f"cannot fetch {get_public_url(url)}", "git is the only supported version control"
            )
        elif path and path.is_dir():
            candidate.path, candidate.project = os.path.relpath(path), read_directory(path)
            for file_name in PROJECT_FILES:
                self.inputs.track_file(path / file_name)
        elif path and not path.exists():
            raise ResolverError(f"there is no file or directory {path}")
        else:
            candidate.file = File(path.resolve().as_uri()) if path else parse_link(url)
            candidate.origin = "wheel" if candidate.file.name.endswith(".whl") else "sdist"
            self.read_project(candidate)
            if path:
                self.inputs.track_file(path)
        metadata = self.get_metadata(candidate)
        fallback = re.sub(
            r"[^a-z0-9]+", "-", (path.resolve().name if path else Path(candidate.url).stem).lower()
        )
        candidate.name = name or metadata.name or fallback.strip("-") or "project"
        if name and metadata.name not in ("", name):
            raise ResolverError(f"{get_public_url(url)} is the project {metadata.name}, not {name}")
        candidate.version = metadata.version
        return candidate

    def read_project(self, candidate: Candidate) -> Project:
        if candidate.project is None:
            file = candidate.file
            candidate.project = (
                read_archive(self.client.download(file), file.name) if file else Project(Metadata())
            )
        return candidate.project

    def get_metadata(self, candidate: Candidate) -> Metadata:
        learned = self.facts["metadata"].get(candidate.key)
        if learned:
            return Metadata(**learned)
        if (
            candidate.project is None
            and candidate.file
            and candidate.file.has_metadata
            and candidate.origin == "wheel"
        ):
            if text := self.client.read_page(f"{candidate.file.url}.metadata")[1]:
                candidate.project = Project(parse_metadata(text))
        metadata = self.read_project(candidate).metadata
        return Metadata(**self.facts["metadata"].get(candidate.key, vars(metadata)))

    def describe_absence(self, request: Request, for_build: bool) -> str:
        versions = [candidate.version for candidate in self.list_candidates(request.name, for_build, ())]
        exclusion = (
            ""
            if for_build
            else self.describe_wheel_ban(request.name) or self.describe_source_ban(request.name)
        )
        if not self.list_files(request.name):
            locations = [*self.index_urls, *self.inputs.find_links[:3]]
            searched = ", ".join(dict.fromkeys(map(get_public_url, locations))) or "any index"
            return f"there is no project {request.name} in {searched}"
        if request.hashes and any(request.specifier.filter(versions, True)):
            return f"no file of {request} for this board has one of its hashes"
        return (
            f"{request} has neither a usable source archive nor a wheel for "
            f"Python {self.markers['python_version']} on {self.markers['platform_machine']}"
            + (f"; {exclusion}" if exclusion else "")
            + (f"; the newest usable versions are {', '.join(versions[:5])}" if versions else "")
        )
