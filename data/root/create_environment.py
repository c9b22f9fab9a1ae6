"""Makes a virtual environment of the target's Python from wheels. The host's Python runs it.

Usage: create_environment.py DIRECTORY [--system-site-packages] [MODULE...]

The wheels are in $T4P_FILES, and those of native tools in its directory tools. Each MODULE is linked from the
system's packages. With an existing DIRECTORY it only compiles the modules.
"""

from __future__ import annotations

import concurrent.futures
import configparser
import hashlib
import marshal
import os
import re
import shlex
import shutil
import struct
import sys
import warnings
import zipfile
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

DIRECTORY = Path(sys.argv[1])
PYTHON_NAME = "python%d.%d" % sys.version_info[:2]
SITE = DIRECTORY / "lib" / PYTHON_NAME / "site-packages"
SCRIPTS = DIRECTORY / "bin"
BYTECODE_CACHE = Path("/.t4p/bytecode")
MIN_PARALLEL_FILE_COUNT = 64  # Fewer take less time than starting the processes.


def write_program(file: Path, content: bytes) -> None:
    file.write_bytes(content)
    file.chmod(0o755)


def write_entry_points(text: str, is_tool: bool) -> None:
    sections = configparser.RawConfigParser(delimiters=["="], strict=False)
    setattr(sections, "optionxform", str)
    sections.read_string(text)
    for section in {"console_scripts", "gui_scripts"} & set(sections):
        for name, target in sections[section].items():
            module, _, function = target.partition("[")[0].replace(" ", "").partition(":")
            code = f"from {module} import {function.partition('.')[0]}\nsys.exit({function}())\n"
            native_code = f"import sys\nsys.path[0] = {str(SITE)!r}\nsys.argv[0] = {name!r}\n{code}"
            write_program(
                SCRIPTS / Path(name).name,
                (
                    f'#!/bin/sh\nexec t4p-host-python -c {shlex.quote(native_code)} "$@"\n'
                    if is_tool
                    else f"#!{SCRIPTS}/python\nimport sys\n{code}"
                ).encode(),
            )


def install_wheel(file: Path, is_tool: bool) -> None:
    directories = {
        "purelib": SITE,
        "platlib": SITE,
        "scripts": SCRIPTS,
        "data": DIRECTORY,
        "headers": DIRECTORY / "include/site" / PYTHON_NAME / file.name.partition("-")[0],
    }
    with zipfile.ZipFile(file) as wheel:
        for member in wheel.infolist():
            data = re.fullmatch(r"[^/]+\.data/(\w+)/(.*)", member.filename)
            destination = directories[data[1]] / data[2] if data else SITE / member.filename
            if member.is_dir():
                continue
            destination.parent.mkdir(parents=True, exist_ok=True)
            with wheel.open(member) as source, destination.open("wb") as stream:
                shutil.copyfileobj(source, stream)
            destination.chmod(0o755 if member.external_attr >> 16 & 0o111 else 0o644)
            if destination.parent == SCRIPTS:
                write_program(
                    destination,
                    re.sub(rb"\A#!pythonw?", f"#!{SCRIPTS}/python".encode(), destination.read_bytes()),
                )
            if re.fullmatch(r"[^/]+\.dist-info/entry_points\.txt", member.filename):
                write_entry_points(destination.read_text(), is_tool)


def create_environment(options: list[str]) -> None:
    python = Path(shutil.which("python3") or "/usr/bin/python3")
    SITE.mkdir(parents=True)
    SCRIPTS.mkdir()
    (DIRECTORY / "lib64").symlink_to("lib")
    for name in ("python", "python3", PYTHON_NAME):
        (SCRIPTS / name).symlink_to(python)
    (DIRECTORY / "pyvenv.cfg").write_text(
        f"home = {python.parent}\n"
        f"include-system-site-packages = {str('--system-site-packages' in options).lower()}\n"
    )
    for module in (option for option in options if not option.startswith("-")):
        (SITE / module).symlink_to(f"/usr/lib/python3/dist-packages/{module}")
    for file in sorted(Path(os.environ["T4P_FILES"]).rglob("*.whl")):
        install_wheel(file, file.parent.name == "tools")


def compile_module(file: Path) -> None:
    """Writes what py_compile would. The import system corrects the file name in a shared code object."""
    source = file.read_bytes()
    entry = BYTECODE_CACHE / hashlib.sha256(MAGIC_NUMBER + source).hexdigest()
    if not entry.exists():
        try:
            code = compile(source, str(file), "exec", dont_inherit=True)
        except Exception:  # Some packages have files that do not compile.
            return
        temporary_file = BYTECODE_CACHE / os.urandom(16).hex()
        temporary_file.write_bytes(marshal.dumps(code))
        temporary_file.replace(entry)
    destination = Path(cache_from_source(str(file)))
    destination.parent.mkdir(exist_ok=True)
    header = MAGIC_NUMBER + struct.pack("<III", 0, int(file.stat().st_mtime), len(source))
    destination.write_bytes(header + entry.read_bytes())


def main() -> None:
    if not DIRECTORY.exists():
        create_environment(sys.argv[2:])
    files = [
        Path(directory, name)
        for directory, _, names in os.walk(SITE)
        if not re.search("/tests?(/|$)", directory)
        for name in names
        if name.endswith(".py")
    ]
    warnings.simplefilter("ignore")
    if len(files) < MIN_PARALLEL_FILE_COUNT:
        list(map(compile_module, files))
        return
    with concurrent.futures.ProcessPoolExecutor(int(os.environ["T4P_JOBS"])) as pool:
        list(pool.map(compile_module, files, chunksize=16))


if __name__ == "__main__":
    main()
