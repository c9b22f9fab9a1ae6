"""Resolves requirements for a board. t4p runs it on the host; src/resolver writes its request.

Usage: python3 resolver REQUEST RESPONSE
"""

from __future__ import annotations

import difflib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import requests
import urllib3
from candidates import Finder
from common import STEP_FAILED, Json, ResolverError, get_public_url
from facts import learn
from index import Client, File, split_git_url
from inputs import Inputs, Request, parse_line
from provider import Provider
from system_packages import Archive
from wheelhouse import Wheelhouse

FACT_KINDS = "metadata rejections build_requirements system_packages omitted_features compile_errors".split()
THREAD_COUNT = 8


def read_inputs(request: Json) -> Inputs:
    inputs = Inputs()
    inputs.requests += [parse_line(text, ("", 0)) for text in request["requirements"]]
    for file in request["requirement_files"]:
        inputs.add_file(Path(file), inputs.requests)
    for file in request["constraint_files"]:
        inputs.add_file(Path(file), inputs.constraints)
    if not inputs.requests:
        raise ResolverError("there are no requirements to build", "list some in the file, or as arguments")
    return inputs


def suggest_argument(name: str, argument: str, finder: Finder) -> str:
    if os.path.exists(argument):
        return f"did you mean '{'./' if os.path.isdir(argument) else '-r '}{argument}'?"
    similar = difflib.get_close_matches(name, finder.recipes, 1, 0.75)
    return f"did you mean '{similar[0]}'?" if similar else "check the name and the index's URL"


def prefetch(finder: Finder, arguments: list[str]) -> None:
    """Fetches in parallel what the resolution is likely to read. Fails if no requirement exists at all."""
    provider = Provider(finder, finder.inputs.constraints, {}, False)
    requested = [provider.register(each) for each in finder.inputs.requests if each.applies(finder.markers)]

    def is_available(request: Request) -> bool:
        with suppress(ResolverError):  # The resolution reports it, in a fixed order.
            return any(provider.list_matches(request.name, [request])) or bool(
                finder.list_files(request.name)
            )
        return True

    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        if requested and not any(list(pool.map(is_available, requested))):
            raise ResolverError(
                finder.describe_absence(requested[0], False),
                suggest_argument(requested[0].name, "".join(arguments[:1]), finder),
                requested[0].location,
            )


def download_packages(finder: Finder, packages: list[Json]) -> None:
    """A resolution has no credentials, so each file is looked up again where the requirements lead."""
    urls = {
        get_public_url(url): url
        for each in finder.inputs.requests
        if (url := split_git_url(each.url)[0] if each.url.startswith("git+") else each.url)
    }

    def download(package: Json) -> None:
        url, digest = urls.get(package["url"], package["url"]), package["sha256"]
        if package["origin"] == "git":
            finder.client.check_out(url, package["commit"])
        elif digest and not (finder.client.directory / digest).exists():
            listed = [] if package["url"] in urls else finder.list_files(package["name"])
            finder.client.download(
                next((file for file in listed if file.sha256 == digest), File(url, digest))
            )

    for each in finder.inputs.requests:
        if each.url and not each.url.startswith("git+"):
            finder.load_direct(each.url, each.name)
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        list(pool.map(download, packages))


def respond(request: Json) -> Json:
    inputs, previous = read_inputs(request), request["previous"]
    client = Client(Path(request["downloads"]), request["is_offline"], request["start_time"])
    archive = Archive(request.get("binary_index", ""), request.get("source_index", ""), client)
    facts = {kind: request["facts"].get(kind, {}) for kind in FACT_KINDS}
    if request["outcomes"]:
        learn(facts, previous["packages"], request["outcomes"], archive)
    finder = Finder(request, inputs, client, archive, facts)
    finder.pinned_commits = previous.get("commits", {})
    if request["only_downloads"]:
        download_packages(finder, previous["packages"])
        return {}
    prefetch(finder, request["requirements"])

    # Only now, so that an error in the requirements costs no download of Debian's index.
    if "binary_index" not in request:
        return {"needs_indexes": True}
    wheelhouse = Wheelhouse(
        finder,
        previous,
        {each["name"] for each in request["recipes"] if not each["amends"]} | {"system", "wheelhouse"},
    )
    wheelhouse.add_all()
    download_packages(finder, wheelhouse.packages)
    return {
        "facts": facts,
        "resolution": {
            "files": inputs.file_hashes,
            "variables": inputs.variable_hashes,
            "commits": finder.commits,
            "build_versions": wheelhouse.build_versions,
            "packages": wheelhouse.packages,
        },
    }


def respond_with_current_facts(request: Json) -> Json:
    """What a directory or a recipe required at its last build must not keep it from being built again."""
    known = request["facts"].get("metadata", {})
    suspects = {key for key in known if key.startswith(("path ", "recipe "))}
    if request["outcomes"] is not None or not suspects:
        return respond(request)
    with suppress(ResolverError):
        response = respond(request)
        packages = response.get("resolution", {}).get("packages", [])
        failed = {package["id"] for package in packages if package["error"]}
        suspects -= {
            package["key"]
            for package in packages
            if failed.isdisjoint([package["id"], *package.get("dependencies", [])])
        }
        if not failed or not suspects:
            return response
    kept = {key: value for key, value in known.items() if key not in suspects}
    return respond({**request, "facts": {**request["facts"], "metadata": kept}})


def main() -> None:
    try:
        try:
            response = respond_with_current_facts(json.loads(Path(sys.argv[1]).read_text()))
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            failed_request = getattr(error, "request", None)
            cause = getattr(error.args[0], "reason", error) if error.args else error
            raise ResolverError(
                f"cannot fetch {get_public_url(failed_request.url) if failed_request else 'a file'}: "
                + str(cause).rpartition(">: ")[2],
                "check the index's URL; for a private certificate authority, "
                "name its file in SSL_CERT_FILE",
                code=STEP_FAILED,
            ) from None
    except ResolverError as error:
        file, line = error.location if os.path.isfile(error.location[0]) else ("", 0)
        response = {
            "error": {
                "message": str(error),
                "hint": error.hint,
                "code": error.code,
                "file": file,
                "line": line,
            }
        }
    Path(sys.argv[2]).write_text(json.dumps(response))


if __name__ == "__main__":
    main()
