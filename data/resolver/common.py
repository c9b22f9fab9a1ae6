"""Errors, URLs and data tables."""

from __future__ import annotations

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

Json = dict[str, Any]
STEP_FAILED, BAD_INPUT, MISSING_HOST_REQUIREMENT = 1, 2, 3


class ResolverError(Exception):
    """`location` is a file and a line number."""

    def __init__(
        self, message: str, hint: str = "", location: tuple[str, int] = ("", 0), code: int = BAD_INPUT
    ) -> None:
        super().__init__(message)
        self.hint, self.location, self.code = hint, location, code


@cache
def load_table(name: str = "wheelhouse.yaml") -> Json:
    return dict(yaml.load((Path(__file__).parent.parent / name).read_text(), yaml.CSafeLoader))


def get_public_url(url: str) -> str:
    """Returns it without credentials, query and fragment."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def encode_credentials(url: str) -> str:
    """A password may contain '/', '?' or '#', which would end the URL's authority."""
    match = re.fullmatch(r"([\w+]+://[^/?#@:]+:)(?!\d+/)([^@]*[/?#][^@]*)(@.*)", url)
    return match[1] + quote(match[2], safe="%") + match[3] if match else url


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def hash_file(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
