"""Appends the Requires-Dist lines of the project in the current directory to a file, without building it.

Exits with a non-zero status if only a build can tell them.
"""

from __future__ import annotations

import email
import importlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any


def read_pyproject() -> dict[str, Any]:
    file = Path("pyproject.toml")
    if not file.exists():
        return {}
    parser = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "toml")
    return dict(parser.loads(file.read_text(encoding="utf-8-sig")))


def query_backend(build_system: dict[str, Any]) -> list[str]:
    sys.path[:1] = [os.path.abspath(directory) for directory in build_system.get("backend-path", [])]
    backend_name: str = build_system.get("build-backend", "setuptools.build_meta:__legacy__")
    module, _, attributes = backend_name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    directory = tempfile.mkdtemp()
    metadata = Path(directory, backend.prepare_metadata_for_build_wheel(directory), "METADATA")
    return email.message_from_string(metadata.read_text(encoding="utf-8")).get_all("Requires-Dist", [])


def main() -> None:
    output = Path(sys.argv[1])
    if not any(Path(name).exists() for name in ("pyproject.toml", "setup.py", "setup.cfg")):
        sys.exit("the source has no project file yet")
    pyproject = read_pyproject()
    project = pyproject.get("project")
    if project is not None and "dependencies" not in project.get("dynamic", []):
        requirements = project.get("dependencies", [])
    else:
        requirements = query_backend(pyproject.get("build-system", {}))
    with output.open("a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in requirements)


if __name__ == "__main__":
    main()
