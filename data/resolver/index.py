"""Package indexes (PEP 503 and PEP 691), downloads and git checkouts."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

import requests
from common import MISSING_HOST_REQUIREMENT, STEP_FAILED, ResolverError, get_public_url, hash_file, hash_text
from inputs import ARCHIVE_SUFFIXES
from urllib3.util import Retry

JSON_TYPE = "application/vnd.pypi.simple.v1+json"
TIMEOUT_SECONDS = 60


@dataclass
class File:
    url: str
    sha256: str = ""  # If the index gives none, the download sets it.
    requires_python: str = ""
    is_yanked: bool = False
    has_metadata: bool = False  # PEP 658.

    @property
    def name(self) -> str:
        return unquote(urlsplit(self.url).path).rpartition("/")[2]


def parse_link(url: str) -> File:
    digest = parse_qs(urlsplit(url).fragment).get("sha256", [""])[0]
    return File(url.partition("#")[0], digest)


class LinkParser(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.url = url
        self.files: list[File] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == "base" and "href" in values:
            self.url = urljoin(self.url, values["href"])
        if tag == "a" and "href" in values:
            file = parse_link(urljoin(self.url, values["href"]))
            file.requires_python, file.is_yanked = (
                values.get("data-requires-python", ""),
                "data-yanked" in values,
            )
            file.has_metadata = "data-core-metadata" in values
            self.files.append(file)


def parse_page(url: str, text: str) -> list[File]:
    if not text.lstrip().startswith("{"):
        parser = LinkParser(url)
        parser.feed(text)
        return parser.files
    return [
        File(
            urljoin(url, entry["url"]).partition("#")[0],
            entry["hashes"].get("sha256", ""),
            entry.get("requires-python") or "",
            bool(entry.get("yanked")),
            bool(entry.get("core-metadata")),
        )
        for entry in json.loads(text)["files"]
    ]


def get_local_path(url: str) -> Path | None:
    if url.startswith("file:"):
        return Path(unquote(urlsplit(url).path))
    return None if re.match(r"[\w+]+://", url) else Path(url).expanduser()


class Client:
    """`directory` has files by their hash. A page that was stored after `start_time` is not fetched again."""

    def __init__(self, directory: Path, is_offline: bool, start_time: float) -> None:
        self.directory, self.is_offline, self.start_time = directory, is_offline, start_time
        self.credentials: dict[str, tuple[str, str]] = {}
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "t4p"
        retry = Retry(3, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))

    def get(self, url: str, accept: str = "*/*") -> requests.Response | None:
        """Returns None for a 404. The credentials of one URL serve the later ones of its origin."""
        if self.is_offline:
            raise ResolverError(
                f"--offline forbids fetching {get_public_url(url)}",
                "run `t4p fetch` with the same arguments first",
                code=MISSING_HOST_REQUIREMENT,
            )
        response = self.session.get(
            url,
            headers={"Accept": accept},
            auth=self.credentials.get(self.register_credentials(url)),
            verify=os.environ.get("SSL_CERT_FILE") or True,
            timeout=TIMEOUT_SECONDS,
            stream=True,
        )
        if response.status_code in (401, 403):
            raise ResolverError(
                f"{get_public_url(url)} refuses access with HTTP {response.status_code}",
                "put the user name and password into the URL or into ~/.netrc",
                code=STEP_FAILED,
            )
        if response.status_code == 404:
            return None
        response.raise_for_status()
        return response

    def register_credentials(self, url: str) -> str:
        """Returns the URL's origin."""
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        if parts.username:
            self.credentials[origin] = (unquote(parts.username), unquote(parts.password or ""))
        return origin

    def read_page(self, url: str) -> tuple[str, str]:
        """Returns the URL after redirects, and the text, which is empty if there is no such page."""
        self.register_credentials(url)
        stored = self.directory / hash_text(f"resolver page {get_public_url(url)}")
        if not (stored.exists() and (self.is_offline or stored.stat().st_mtime >= self.start_time)):
            response = self.get(url, f"{JSON_TYPE}, text/html;q=0.5, */*;q=0.1")
            page = (
                [get_public_url(response.url), response.content.decode(errors="replace")]
                if response
                else ["", ""]
            )
            with tempfile.NamedTemporaryFile("w", dir=self.directory, delete=False) as temporary:
                json.dump(page, temporary)
            os.replace(temporary.name, stored)
        final_url, text = json.loads(stored.read_text())
        return final_url, text

    def list_files(self, url: str) -> list[File]:
        """`url` is a page, a directory or one file."""
        path = get_local_path(url)
        if urlsplit(url).path.endswith((".whl", *ARCHIVE_SUFFIXES)):
            return [parse_link(url)]
        if path is None:
            try:
                files = parse_page(*self.read_page(url))
            except (ValueError, KeyError, TypeError) as error:
                raise ResolverError(
                    f"{get_public_url(url)} is not a page of a package index: {error}"
                ) from None
            # A server's page must not lead to this machine's files.
            return [file for file in files if file.url.startswith(("http://", "https://"))]
        page = (path / "index.html" if path.is_dir() else path).resolve()
        if page.is_file():
            return parse_page(page.as_uri(), page.read_text(errors="replace"))
        return [File(file.resolve().as_uri()) for file in sorted(path.glob("*"))]

    def download(self, file: File) -> Path:
        if file.sha256 and not re.fullmatch("[0-9a-f]{64}", file.sha256):
            raise ResolverError(
                f"the sha256 of {file.name} is '{file.sha256}'; expected 64 hexadecimal digits"
            )
        stored = self.directory / file.sha256
        if stored.is_file() and hash_file(stored) == file.sha256:
            return stored
        path = get_local_path(file.url)
        with tempfile.TemporaryDirectory(dir=self.directory) as temporary:
            partial = Path(temporary) / "file"
            response = self.get(file.url) if path is None else None
            if response:
                with partial.open("wb") as stream:
                    # Not decoded: some servers declare a .tar.gz as gzip-encoded.
                    shutil.copyfileobj(response.raw, stream)
            elif path and path.is_file():
                shutil.copyfile(path, partial)
            else:
                raise ResolverError(f"there is no file {get_public_url(file.url)}")
            digest = hash_file(partial)
            if file.sha256 not in ("", digest):
                raise ResolverError(
                    f"the sha256 of {get_public_url(file.url)} is {digest}, not {file.sha256}",
                    code=STEP_FAILED,
                )
            file.sha256 = digest
            return partial.replace(self.directory / digest)

    def check_out(self, url: str, revision: str) -> tuple[str, Path]:
        """Returns the commit and its checkout. git's own configuration supplies SSH keys and credentials."""
        if (stored := self.directory / f"git-{revision}").is_dir():
            return revision, stored
        if self.is_offline and not url.startswith("file:"):
            self.get(url)
        # In the environment, since other users can read a command line.
        env = {
            **os.environ,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{url}.insteadOf",
            "GIT_CONFIG_VALUE_0": get_public_url(url),
        }
        with tempfile.TemporaryDirectory(dir=self.directory) as temporary:
            checkout = Path(temporary) / "checkout"
            checkout.mkdir()

            def run_git(*arguments: str) -> str:
                result = subprocess.run(
                    ["git", *arguments], cwd=checkout, env=env, capture_output=True, text=True
                )
                if result.returncode != 0:
                    raise ResolverError(
                        f"cannot fetch {revision or 'HEAD'} of {get_public_url(url)}: "
                        f"{result.stderr.strip()}",
                        code=STEP_FAILED,
                    )
                return result.stdout.strip()

            run_git("clone", "--quiet", "--no-checkout", "--", get_public_url(url), ".")
            if not re.fullmatch("[0-9a-f]{7,40}", revision):
                run_git("fetch", "--quiet", "--", "origin", revision or "HEAD")
            run_git(
                "checkout",
                "--quiet",
                "--detach",
                revision if re.fullmatch("[0-9a-f]{7,40}", revision) else "FETCH_HEAD",
            )
            run_git("submodule", "--quiet", "update", "--init", "--recursive")
            commit = run_git("rev-parse", "HEAD")
            stored = self.directory / f"git-{commit}"
            return commit, stored if stored.is_dir() else checkout.rename(stored)


def split_git_url(url: str) -> tuple[str, str, str]:
    """Returns the three parts of git+URL@REVISION#subdirectory=PATH."""
    parts = urlsplit(url.removeprefix("git+"))
    path, _, revision = parts.path.partition("@")
    return (
        parts._replace(path=path, fragment="").geturl(),
        unquote(revision),
        parse_qs(parts.fragment).get("subdirectory", [""])[0],
    )
