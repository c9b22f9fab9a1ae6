"""The examples in the README and in docs/."""

import re
from dataclasses import dataclass

from support import TOP

PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


@dataclass
class Example:
    language: str
    text: str

    @property
    def file(self):
        """What its first line says that it is."""
        named = re.match(r"# (\S+\.yaml)\n", self.text)
        return named and named[1]


def list_examples(page):
    return [Example(*found) for found in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)]
