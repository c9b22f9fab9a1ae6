"""Connects the candidates to resolvelib."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import resolvelib
from candidates import Candidate, Finder
from common import ResolverError
from inputs import Request, parse_requirement
from packaging.specifiers import SpecifierSet

MAX_ROUNDS = 20_000


@dataclass(frozen=True)
class Choice:
    """A project with extras is a node of its own, which depends on the same candidate without them."""

    candidate: Candidate
    extras: frozenset[str]


@dataclass
class Solution:
    candidates: dict[str, Candidate]
    dependencies: dict[str, set[str]]  # The direct ones, by name.
    errors: dict[str, str]  # For each that has a requirement which cannot be met.


class Provider:
    """It implements resolvelib.AbstractProvider, whose signatures differ between releases."""

    def __init__(
        self, finder: Finder, constraints: list[Request], preferred: dict[str, str], for_build: bool
    ) -> None:
        self.finder, self.preferred, self.for_build = finder, preferred, for_build
        self.constraints = [request for request in constraints if request.applies(finder.markers)]
        self.direct: dict[str, Candidate] = {}
        self.local: dict[str, Candidate | None] = {}
        self.unavailable: dict[str, Candidate] = {}
        self.hashes: dict[str, tuple[str, ...]] = {}
        # For each candidate, its requirements that no file meets, with the cause.
        self.unmet: dict[Candidate, dict[str, str]] = {}

    def register(self, request: Request) -> Request:
        """Returns it with its name."""
        if request.url:
            try:
                candidate = self.finder.load_direct(request.url, request.name)
            except ResolverError as error:
                error.location = request.location
                raise
            if self.direct.setdefault(candidate.name, candidate).key != candidate.key:
                raise ResolverError(f"{candidate.name} is requested from two locations", "", request.location)
            if request.hashes and (not candidate.file or candidate.file.sha256 not in request.hashes):
                raise ResolverError(f"{request} has none of its hashes", "", request.location)
            request = replace(request, name=candidate.name)
        if request.hashes:
            self.hashes[request.name] = tuple(request.hashes)
        return request

    def identify(self, requirement_or_candidate: Request | Choice) -> tuple[str, frozenset[str]]:
        item = requirement_or_candidate
        return item.name if isinstance(item, Request) else item.candidate.name, item.extras

    def narrow_requirement_selection(self, identifiers: Any, **state: Any) -> Any:
        return identifiers

    def get_preference(self, identifier: tuple[str, frozenset[str]], **state: Any) -> Any:
        requests = [entry.requirement for entry in state["information"][identifier]]
        is_exact = any(str(request.specifier).startswith("==") for request in requests)
        is_conflicting = any(cause.requirement.name == identifier[0] for cause in state["backtrack_causes"])
        return (
            identifier[0] not in self.direct,
            not is_exact,
            not is_conflicting,
            identifier[0],
            len(identifier[1]),
        )

    def list_matches(self, name: str, requests: Iterable[Request]) -> Iterator[Candidate]:
        """Lazily, so that a recipe that fits needs no index."""
        specifier = SpecifierSet()
        for request in [*requests, *self.constraints]:
            specifier &= request.specifier if request.name == name else SpecifierSet()
        if name not in self.local:
            self.local[name] = self.finder.find_local(name, self.for_build)
        fixed = self.unavailable.get(name) or self.direct.get(name)
        first = fixed or (None if name in self.hashes else self.local[name])
        if first and first.satisfies(specifier):
            yield first
        if fixed:
            return
        candidates = {
            candidate.version: candidate
            for candidate in self.finder.list_candidates(name, self.for_build, self.hashes.get(name, ()))
        }
        allows_pre = "pre" in self.finder.inputs.flags
        versions = list(specifier.filter(candidates, allows_pre or None)) or list(
            specifier.filter(candidates, True)
        )
        is_exact = any(clause.operator in ("==", "===") and "*" not in clause.version for clause in specifier)
        prefers_wheels = "prefer_binary" in self.finder.inputs.flags
        for version in sorted(
            versions,
            key=lambda version: (
                version != self.preferred.get(name),
                prefers_wheels and candidates[version].origin != "wheel",
            ),
        ):
            candidate = candidates[version]
            if (
                is_exact or not (candidate.file and candidate.file.is_yanked)
            ) and self.finder.supports_python(self.finder.get_metadata(candidate).requires_python):
                yield candidate

    def find_matches(
        self,
        identifier: tuple[str, frozenset[str]],
        requirements: Mapping[Any, Iterable[Request]],
        incompatibilities: Mapping[Any, Iterable[Choice]],
    ) -> Any:
        requests, excluded = list(requirements[identifier]), set(incompatibilities[identifier])
        return lambda: (
            choice
            for candidate in self.list_matches(identifier[0], requests)
            if (choice := Choice(candidate, identifier[1])) not in excluded
        )

    def is_satisfied_by(self, requirement: Request, candidate: Choice) -> bool:
        is_same_location = not requirement.url or candidate.candidate is self.direct.get(requirement.name)
        return is_same_location and candidate.candidate.satisfies(requirement.specifier)

    def get_dependencies(self, candidate: Choice) -> list[Request]:
        base, markers = candidate.candidate, self.finder.markers
        requests = []
        if candidate.extras:
            requests.append(Request(base.name, SpecifierSet(f"=={base.version}" if base.version else "")))
        for line in self.finder.get_metadata(base).requires_dist:
            try:
                request = parse_requirement(line)
            except ResolverError as error:
                if "extra" in line and not candidate.extras:
                    continue
                raise ResolverError(f"{base.name} {base.version} has an {error}") from None
            if not any(request.applies(markers, extra) for extra in candidate.extras or [""]):
                continue
            if request.url and not base.is_direct and not request.url.startswith(("http", "git+http")):
                raise ResolverError(
                    f"{base.name} {base.version} is from an index, and cannot depend on {request}"
                )
            if str(request) not in self.unmet.get(base, {}):
                requests.append(self.register(request))
        return requests


def describe_cause(request: Request, parent: Choice | None) -> str:
    file, line = request.location
    origin = (
        f"{parent.candidate.name} {parent.candidate.version}".strip()
        if parent
        else f"{file}:{line}"
        if line
        else file or "the command line"
    )
    return f"{origin} requires {request}"


def solve(provider: Provider, requests: list[Request]) -> Solution:
    """A requirement that no file meets fails only its own package, so that the others are built."""
    finder = provider.finder
    requests = [provider.register(request) for request in requests if request.applies(finder.markers)]
    resolver: Any = resolvelib.Resolver(cast(Any, provider), resolvelib.BaseReporter())
    while True:
        try:
            result = resolver.resolve(requests, MAX_ROUNDS)
            break
        except resolvelib.ResolutionTooDeep:
            raise ResolverError(
                f"no solution was found in {MAX_ROUNDS} rounds", "give the requirements lower bounds"
            ) from None
        except resolvelib.ResolutionImpossible as error:
            causes = list(error.causes)
        names = {request.name for request, _ in causes}
        constraints = [request for request in provider.constraints if request.name in names]
        absent = [
            (request, parent)
            for request, parent in causes
            if not constraints
            and request.name not in provider.direct
            and not any(provider.list_matches(request.name, [request]))
        ]
        # Two requirements on one project that contradict each other, whatever the index has.
        is_contradiction = any(
            first.name == second.name
            and clause.operator == "=="
            and "*" not in clause.version
            and not second.specifier.contains(clause.version, prereleases=True)
            for first, _ in causes
            for second, _ in causes
            for clause in first.specifier
        )
        if not absent or is_contradiction:
            lines = dict.fromkeys(
                describe_cause(*cause) for cause in [*causes, *((each, None) for each in constraints)]
            )
            offers = [
                f"{name} is version {provider.direct[name].version}" for name in names & set(provider.direct)
            ]
            raise ResolverError(
                "the requirements conflict:\n  " + "\n  ".join([*lines, *offers]),
                "relax or remove one of them",
            )
        request, parent = absent[0]
        cause = f"{finder.describe_absence(request, provider.for_build)} ({describe_cause(request, parent)})"
        if parent:
            provider.unmet.setdefault(parent.candidate, {})[str(request)] = cause
        else:
            provider.unavailable[request.name] = Candidate(
                request.name, "", "unavailable", path=request.name, notes=[cause]
            )
    solution = Solution({}, {}, {})
    for identifier, choice in sorted(result.mapping.items(), key=lambda entry: -len(entry[0][1])):
        solution.candidates[identifier[0]] = choice.candidate
        if unmet := provider.unmet.get(choice.candidate):
            solution.errors[identifier[0]] = "; ".join(unmet.values())
        solution.dependencies.setdefault(identifier[0], set()).update(
            child[0] for child in result.graph.iter_children(identifier)
        )
    return solution
