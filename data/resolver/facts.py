"""Turns the outcomes of a build into facts for the next resolution."""

from __future__ import annotations

import json
import re
from pathlib import Path

from common import Json, load_table
from system_packages import Archive

WHEEL_REJECTED = 4
MAX_INFERRED_PACKAGES = 12  # For one source.
MAX_LOG_BYTES = 4 << 20


def read_log(file: str) -> str:
    if not file or not Path(file).is_file():
        return ""
    with open(file, "rb") as stream:
        stream.seek(max(0, Path(file).stat().st_size - MAX_LOG_BYTES))
        return stream.read().decode(errors="replace")


def learn_from_failed_build(facts: Json, package: Json, log: str, archive: Archive) -> None:
    requirements = facts["build_requirements"].setdefault(package["key"], [])
    if reported := re.findall(r"t4p: further build requirements: (\[.*\])", log):
        requirements += [str(line) for line in json.loads(reported[-1]) if line not in requirements]
        return
    inferred = facts["system_packages"].setdefault(package["key"], {})
    # The last one is the likeliest cause: a configuration check may miss a file and continue.
    missing = sorted(
        (match.start(), kind, match[1])
        for kind, patterns in load_table()["missing"].items()
        for pattern in patterns
        for match in re.finditer(pattern, log)
    )
    for kind, name in list(dict.fromkeys(entry[1:] for entry in reversed(missing)))[:3]:
        if kind == "module":
            if (requirement := load_table()["modules"].get(name)) and requirement not in requirements:
                requirements.append(requirement)
                return
        elif len(inferred) < MAX_INFERRED_PACKAGES:
            found = archive.find_package(kind, name)
            if found and found not in package["system_packages"]:
                inferred[found] = f"the missing {kind} {name}"
                return


def learn(facts: Json, packages: list[Json], outcomes: Json, archive: Archive) -> None:
    # A test may have failed only because these dependencies were unknown.
    incomplete = {
        package["id"]
        for package in packages
        if package["origin"] != "wheel"
        and package["key"] not in facts["metadata"]
        and outcomes.get(package["id"], {}).get("metadata", {}).get("requires_dist")
    }
    for package in packages:
        outcome = outcomes.get(package["id"], {})
        failure = outcome.get("failure", {})
        if "metadata" in outcome:
            facts["metadata"][package["key"]] = outcome["metadata"]
            log = read_log(outcome.get("build_log", ""))
            facts["omitted_features"][package["key"]] = sorted(
                {name for pattern in load_table()["omitted_features"] for name in re.findall(pattern, log)}
            )
            error = re.search(r"\S+:\d+:\d+: error: .{0,160}", log)
            facts["compile_errors"][package["key"]] = error[0] if error else ""
        if failure.get("kind") == "run" and package["origin"] != "recipe":
            learn_from_failed_build(facts, package, read_log(failure["log"]), archive)
        # Building a pure wheel again would not change its test.
        trusts_test = not package["file"].endswith("-any.whl") and incomplete.isdisjoint(
            package.get("dependencies", [])
        )
        if (
            failure.get("code") == WHEEL_REJECTED
            and package["origin"] == "wheel"
            and (failure["kind"] == "audit" or trusts_test)
        ):
            causes = re.findall(r"cause: (.*)", read_log(failure["log"]) + failure["message"])
            facts["rejections"][package["url"]] = causes[0] if causes else failure["message"].splitlines()[0]
