"""Turns a solution into packages to build, each after those of its build environment."""

from __future__ import annotations

import shlex
from dataclasses import replace

from candidates import Candidate, Finder
from common import Json, ResolverError, get_public_url, load_table
from inputs import Request, parse_requirement
from packaging.utils import canonicalize_name
from projects import Project
from provider import Provider, Solution, solve

DEFAULT_BUILD_REQUIREMENTS = ["setuptools>=40.8.0", "wheel"]


def list_closure(solution: Solution, name: str) -> list[str]:
    """Returns all that it depends on, each after its own dependencies where there is no cycle."""
    ordered: list[str] = []
    seen = {name}

    def visit(parent: str) -> None:
        for child in sorted(solution.dependencies[parent]):
            if child not in seen:
                seen.add(child)
                visit(child)
                ordered.append(child)

    visit(name)
    return ordered


def has_only_cython_sources(project: Project) -> bool:
    stems = [name.removesuffix(".pyx") for name in project.file_names if name.endswith(".pyx")]
    return bool(stems) and not any(
        stem + suffix in project.file_names for stem in stems for suffix in (".c", ".cpp")
    )


def get_cibuildwheel_option(project: Project, name: str) -> list[str]:
    table = project.pyproject.get("tool", {}).get("cibuildwheel", {})
    value = table.get("linux", {}).get(name, table.get(name, []))
    return (
        list(value)
        if isinstance(value, list)
        else [value]
        if name == "test-command"
        else shlex.split(value.replace(",", " ") if name == "test-extras" else value)
    )


class Wheelhouse:
    def __init__(self, finder: Finder, previous: Json, reserved_ids: set[str]) -> None:
        self.finder, self.previous = finder, previous
        self.packages: list[Json] = []
        self.by_key: dict[tuple[str, bool], Json] = {}
        self.in_progress: list[Candidate] = []
        self.ids = set(reserved_ids)
        self.delivered_ids: dict[str, str] = {}
        self.build_versions: dict[str, dict[str, str]] = {}
        provider = Provider(
            finder,
            finder.inputs.constraints,
            {
                package["name"]: package["version"]
                for package in previous.get("packages", [])
                if package["is_delivered"]
            },
            False,
        )
        for constraint in provider.constraints:
            provider.register(constraint)
        self.solution = solve(provider, finder.inputs.requests)
        self.direct = provider.direct
        self.settings = {
            provider.register(request).name: request.settings
            for request in finder.inputs.requests
            if request.settings
        }
        self.versions = {name: candidate.version for name, candidate in self.solution.candidates.items()}
        self.require_hashes(provider)

    def require_hashes(self, provider: Provider) -> None:
        """As in pip, one hash makes all mandatory."""
        unhashed = sorted(
            name
            for name, candidate in self.solution.candidates.items()
            if name not in provider.hashes and candidate.origin not in ("path", "git", "unavailable")
        )
        if unhashed and (provider.hashes or "require_hashes" in self.finder.inputs.flags):
            raise ResolverError(
                f"the requirements have hashes, but not for {', '.join(unhashed)}",
                "pin each with == and --hash",
            )

    def allocate_id(self, candidate: Candidate) -> str:
        if candidate.origin == "recipe":
            return str(self.finder.recipes[candidate.name]["name"])
        versioned = f"{candidate.name}@{candidate.version.replace('!', '.') or candidate.origin}"
        identifier = next(
            name
            for name in [
                candidate.name,
                versioned,
                *(f"{versioned}-{number}" for number in range(2, len(self.ids) + 3)),
            ]
            if name not in self.ids
        )
        self.ids.add(identifier)
        return identifier

    def add_all(self) -> None:
        candidates = dict(sorted(self.solution.candidates.items()))
        self.delivered_ids = {name: self.allocate_id(candidate) for name, candidate in candidates.items()}
        for name in candidates:
            closure = list_closure(self.solution, name)
            package = [self.add(candidates[each]) for each in [*closure, name]][-1]
            package.update(is_delivered=True, dependencies=[self.delivered_ids[each] for each in closure])
        for request in self.finder.inputs.requests:
            if request.name in candidates and candidates[request.name].origin == "wheel":
                candidate = candidates[request.name]
                declared = canonicalize_name(" ".join(self.finder.get_metadata(candidate).requires_dist))
                self.add(candidate)["notes"] += [
                    f"the extra '{extra}' adds no requirement"
                    for extra in sorted(request.extras)
                    if extra not in declared
                ]
        for candidate in candidates.values():
            if candidate.origin == "path":
                self.add_tests(candidate)

    def add(self, candidate: Candidate) -> Json:
        if candidate.file and not candidate.file.sha256:
            self.finder.client.download(candidate.file)
        key = (candidate.key, candidate.is_for_host)
        if key in self.by_key:
            return self.by_key[key]
        if any(other.key == candidate.key for other in self.in_progress):
            raise ResolverError(
                "the build requirements form a cycle: "
                + " -> ".join(other.name for other in [*self.in_progress, candidate])
            )
        delivered = self.solution.candidates.get(candidate.name)
        is_delivered = delivered is not None and (delivered.key, False) == key
        file, recipe = candidate.file, self.finder.recipes.get(candidate.name, {})
        package: Json = {
            "id": self.delivered_ids[candidate.name] if is_delivered else self.allocate_id(candidate),
            "name": candidate.name,
            "version": candidate.version,
            "origin": candidate.origin,
            "key": candidate.key,
            "url": get_public_url(file.url) if file else candidate.url,
            "file": file.name if file else "",
            "sha256": file.sha256 if file else "",
            "path": candidate.path,
            "commit": candidate.commit,
            "amendment": recipe["reference"] if recipe.get("amends") else "",
            "is_tool": candidate.is_for_host,
            "is_delivered": False,
            "build_environment": [],
            "system_packages": [],
            "host_packages": [],
            "system_modules": [],
            "env": {},
            "notes": list(candidate.notes),
            "error": "",
        }
        self.in_progress.append(candidate)
        try:
            if candidate.origin == "unavailable":
                raise ResolverError(package["notes"].pop())
            if is_delivered and candidate.name in self.solution.errors:
                raise ResolverError(self.solution.errors[candidate.name])
            if candidate.origin in ("sdist", "path", "git"):
                self.add_build(candidate, package)
        except ResolverError as error:
            if error.code != 2:
                raise
            package["error"] = str(error)
        self.in_progress.pop()
        self.packages.append(package)
        return self.by_key.setdefault(key, package)

    def solve_environment(self, owner: str, requests: list[Request], for_build: bool) -> list[Candidate]:
        """Prefers its earlier versions, and then those that are built anyway."""
        preferred = {**self.versions, **self.previous.get("build_versions", {}).get(owner, {})}
        provider = Provider(self.finder, [], preferred, for_build)
        provider.direct.update(
            {name: each for name, each in self.direct.items() if each not in self.in_progress}
        )
        solution = solve(provider, requests)
        if solution.errors:
            raise ResolverError("; ".join(solution.errors.values()))
        candidates = solution.candidates
        for candidate in candidates.values():
            if candidate.origin == "unavailable":
                raise ResolverError(candidate.notes[0])
        self.build_versions[owner] = {name: each.version for name, each in candidates.items()}
        return [candidates[name] for name in sorted(candidates)]

    def add_build(self, candidate: Candidate, package: Json) -> None:
        finder, table = self.finder, load_table()
        project = finder.read_project(candidate)
        requires_python = finder.get_metadata(candidate).requires_python
        if not finder.supports_python(requires_python):
            raise ResolverError(f"it requires Python {requires_python}, and the board has {finder.python}")
        learned = finder.facts["build_requirements"].get(candidate.key, [])
        lines = [
            *project.pyproject.get("build-system", {}).get("requires", DEFAULT_BUILD_REQUIREMENTS),
            *learned,
        ]
        lines += finder.recipes[candidate.name]["build_requirements"] if package["amendment"] else []
        lines += ["cython"] * (has_only_cython_sources(project) and candidate.name != "cython")
        location = (f"the build of {candidate.name}", 0)
        requests = [parse_requirement(line, location) for line in lines]
        requests += [
            parse_requirement(line, location)
            for request in requests
            for line in table["implied_requirements"].get(request.name, [])
            if finder.archive.binaries
        ]
        implied: list[str] = []
        for member in self.solve_environment(package["id"], requests, True):
            tool = table["tools"].get(member.name, {})
            implied += table["implied_packages"].get(member.name, [])
            if member.origin != "system":
                package["build_environment"].append(self.add(member)["id"])
                package["host_packages"] += tool.get("host_packages", [])
            elif tool.get("runs_from_host_layer"):
                package["host_packages"] += tool["packages"]
            else:
                implied += tool["packages"]
                package["system_modules"] += tool.get("modules", [])
        package["env"] = {
            "T4P_BUILD_REQUIREMENTS": "\n".join(learned),
            "T4P_CONFIG_SETTINGS": shlex.join(self.settings.get(candidate.name, [])),
            **(table["tools"][candidate.name].get("env", {}) if candidate.is_for_host else {}),
        }
        self.add_system_packages(candidate, package, implied)

    def add_system_packages(self, candidate: Candidate, package: Json, implied: list[str]) -> None:
        archive, project = self.finder.archive, self.finder.read_project(candidate)
        has_locked_crates = any(name.endswith("Cargo.lock") for name in project.file_names)
        by_reason = {
            "its [external] table": archive.list_external_dependencies(project),
            # A local project may only share its name with Debian's.
            "Debian's build of it": []
            if candidate.origin == "path" or candidate.is_for_host
            else archive.list_build_dependencies(candidate.name, not has_locked_crates),
        }
        for name, reason in self.finder.facts["system_packages"].get(candidate.key, {}).items():
            by_reason[reason] = [name]
        package["notes"] += [
            f"system packages for {reason}: {' '.join(names)}" for reason, names in by_reason.items() if names
        ]
        implied += ["pkg-config"] * any(by_reason.values())
        package["system_packages"] = sorted(archive.binaries.keys() & set(implied).union(*by_reason.values()))
        if error := self.finder.facts["compile_errors"].get(candidate.key):
            package["notes"].append(f"its build continued after {error}")
        if omitted := self.finder.facts["omitted_features"].get(candidate.key):
            package["notes"].append(f"its build did not find, and continued without: {', '.join(omitted)}")

    def add_tests(self, candidate: Candidate) -> None:
        package, project = self.by_key[candidate.key, False], self.finder.read_project(candidate)
        commands = get_cibuildwheel_option(project, "test-command")
        if not commands or package["error"]:
            return
        location = (f"the tests of {candidate.name}", 0)
        requests = [
            parse_requirement(line, location) for line in get_cibuildwheel_option(project, "test-requires")
        ]
        requests.append(
            replace(
                parse_requirement(candidate.name, location),
                extras=frozenset(get_cibuildwheel_option(project, "test-extras")),
            )
        )
        try:
            members = self.solve_environment(f"{package['id']} tests", requests, False)
            package["test_environment"] = [
                self.add(member)["id"] for member in members if member is not candidate
            ]
            package["test_command"] = " && ".join(commands)
        except ResolverError as error:
            package["error"] = str(error)
