"""Calls the project's PEP 517 back end in this process: under emulation, each Python costs seconds."""

from __future__ import annotations

import concurrent.futures
import gc
import importlib
import importlib.util
import json
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

JOBS = os.environ["T4P_JOBS"]
# Set only in an isolated environment: the dynamic build requirements that it has.
KNOWN_REQUIREMENTS = os.environ.get("T4P_BUILD_REQUIREMENTS")
# A fixed build directory lets the compiler cache hit.
DEFAULT_SETTINGS = {
    "mesonpy": ["builddir=build/t4p", f"compile-args=-j{JOBS}"],
    "scikit_build_core.build": ["build-dir=build/t4p", "install.strip=false"],
}


def read_project() -> dict[str, Any]:
    project = Path("pyproject.toml")
    if not project.exists() and not Path("setup.py").exists():
        sys.exit(f"error: {Path.cwd()} has neither a pyproject.toml nor a setup.py")
    if not project.exists():
        return {}
    sys.path.append("/usr/lib/python3/dist-packages")  # An isolated environment has no toml.
    parser = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "toml")
    sys.path.pop()
    return dict(parser.loads(project.read_text(encoding="utf-8-sig")))


def load_backend(build_system: dict[str, Any]) -> Any:
    sys.path[:1] = [os.path.abspath(directory) for directory in build_system.get("backend-path", [])]
    module, _, attributes = str(build_system["build-backend"]).partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def parse_settings(defaults: list[str], words: list[str]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for word in defaults + words:
        key, _, value = word.partition("=")
        values.setdefault(key, []).append(value)
    return {key: items[0] if len(items) == 1 else items for key, items in values.items()}


def skip_compression() -> None:
    """t4p compresses the finished wheel natively."""
    setattr(zipfile, "_get_compressor", lambda kind, level=None: (
        zlib.compressobj(0, zlib.DEFLATED, -15) if kind == zipfile.ZIP_DEFLATED else None))


def compile_in_parallel() -> None:
    """setuptools compiles an extension's files one by one."""
    import setuptools  # noqa: F401  (It supplies distutils.)
    compiler = importlib.import_module("distutils.ccompiler").CCompiler
    compile_serially = compiler.compile
    pool = concurrent.futures.ThreadPoolExecutor(int(JOBS))

    def compile_sources(self: Any, sources: list[str], *args: Any, **kwargs: Any) -> list[str]:
        # A subclass's hooks may keep state between files.
        if "_compile" in vars(self) or type(self).__name__ not in ("UnixCCompiler", "Compiler"):
            return list(compile_serially(self, sources, *args, **kwargs))
        batches = [pool.submit(compile_serially, self, [source], *args, **kwargs) for source in sources]
        return [name for batch in batches for name in batch.result()]

    compiler.compile = compile_sources


def list_site_directories() -> list[str]:
    """Returns that of an isolated environment, which the host's Python does not search by itself."""
    return [path for path in sys.path if KNOWN_REQUIREMENTS is not None and path.endswith("/site-packages")]


def run_cython_natively() -> None:
    """cythonize() would translate in this process, which is emulated unless native_python.py started it."""
    if "IS_NATIVE" in globals() or not list_site_directories() or importlib.util.find_spec("Cython") is None:
        return
    dependencies = importlib.import_module("Cython.Build.Dependencies")
    translate_here = dependencies.cythonize_one
    options = importlib.import_module("Cython.Compiler.Options")
    program = ("import pickle, sys; sys.path[:0] = pickle.load(sys.stdin.buffer); "
               "from Cython.Build import Dependencies; from Cython.Compiler import Options; "
               "options, directives, args, kwargs = pickle.load(sys.stdin.buffer); "
               "vars(Options).update(options); Options.get_directive_defaults().update(directives); "
               "Dependencies.cythonize_one(*args, **kwargs)")

    def translate(*args: Any, **kwargs: Any) -> None:
        # A setup.py may have changed these.
        values = {name: value for name, value in vars(options).items()
                  if not name.startswith("_") and isinstance(value, (int, str, type(None)))}
        paths = [path for path in sys.path if not path.startswith(sys.base_prefix + "/lib")]
        try:
            state = (values, options.get_directive_defaults(), args, kwargs)
            data = pickle.dumps(paths) + pickle.dumps(state)
        except (pickle.PicklingError, AttributeError, TypeError):
            data = b""
        # An error is raised in this process, where setup.py may catch it.
        if not data or subprocess.run(["t4p-host-python", "-c", program], input=data).returncode != 0:
            translate_here(*args, **kwargs)

    setattr(dependencies, "cythonize_one", translate)


def require_dynamic_requirements(backend: Any, settings: dict[str, Any], declared: list[str]) -> None:
    """t4p reads the message, adds them and builds again. PEP 517 gives each hook a new process."""
    if KNOWN_REQUIREMENTS is None or not hasattr(backend, "get_requires_for_build_wheel"):
        return
    process = os.fork()
    if process != 0:
        if os.waitpid(process, 0)[1] != 0:
            sys.exit(1)
        return
    known = declared + KNOWN_REQUIREMENTS.splitlines()
    further = [line for line in backend.get_requires_for_build_wheel(settings or None)
               if line not in known and not (re.fullmatch(r"[\w.-]+", line) and is_installed(line))]
    if further:
        print(f"t4p: further build requirements: {json.dumps(further)}", flush=True)
    os._exit(1 if further else 0)


def run_meson_natively(project: dict[str, Any]) -> None:
    """Only meson itself: it runs the project's scripts with sys.executable, the target's Python."""
    vendored_meson = project.get("tool", {}).get("meson-python", {}).get("meson")
    meson = vendored_meson or shutil.which("meson")
    if meson is None or "MESON" in os.environ:
        return
    wrapper = Path("/tmp/t4p-meson/meson")
    wrapper.parent.mkdir(exist_ok=True)
    script = os.path.abspath(meson)
    # meson starts its helpers, such as `--internal copy`, by the path in argv[0]. A vendored meson also
    # finds its own modules by that path, so it gets the real one.
    program = script if vendored_meson else str(wrapper)
    start = (f"import sys; sys.executable = {sys.executable!r}; sys.argv[0] = {program!r}; "
             f"sys.path[:1] = {[os.path.dirname(script), *list_site_directories()]!r}; "
             f"__file__ = {script!r}; exec(open(__file__, 'rb').read())")
    command = " ".join(map(shlex.quote, ["t4p-host-python", "-c", start]))
    wrapper.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    wrapper.chmod(0o755)
    os.environ["MESON"] = str(wrapper)
    if not vendored_meson:  # meson-python before 0.14 ignores that variable.
        os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"


def add_numpy_constraint(wheel: Path) -> None:
    """An extension built against NumPy 1 crashes under NumPy 2; t4p adds this line to its metadata."""
    numpy = importlib.util.find_spec("numpy")
    if wheel.name.startswith("numpy-") or numpy is None or numpy.origin is None:
        return
    # NumPy 2 has its extensions in _core.
    if not any(Path(numpy.origin).parent.glob("core/*.so")):
        return
    with zipfile.ZipFile(wheel) as archive:
        if any(b"_ARRAY_API" in archive.read(name) for name in archive.namelist() if name.endswith(".so")):
            Path(f"{wheel}.requires").write_text("numpy<2\n")


def prepare_repository() -> bool:
    """Returns whether t4p gave the source git metadata.

    If the source is a subdirectory of its checkout, links make the checkout's root resolve as it does there,
    for settings such as setuptools-scm's root = "..".
    """
    marker = ".git/t4p-prefix"
    source = next((path for path in [Path.cwd(), *Path.cwd().parents] if (path / marker).exists()), None)
    if source is None:
        return False
    if shutil.which("git") is None:
        sys.exit("error: the build runs git, which is not in the build root; add git to packages.build")
    prefix = Path((source / marker).read_text())
    root = source.joinpath(*[".."] * len(prefix.parts)).resolve()
    for link, target in [(root / ".git", source / ".git"), (root / prefix, source)]:
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    return True


def is_installed(name: str) -> bool:
    if sys.version_info >= (3, 8):
        from importlib.metadata import distributions
        return any(True for _ in distributions(name=name.replace("-", "_")))
    return name.lower().replace("_", "-") in importlib.import_module("pkg_resources").working_set.by_key


def require_installed(requirements: list[str], consequence: str) -> None:
    """Skips requirements with an environment marker."""
    names = {re.split(r"[^\w.-]", line.strip())[0] for line in requirements if ";" not in line}
    missing = ", ".join(sorted(name for name in names if not is_installed(name)))
    if missing:
        sys.exit(f"error: {consequence}, because these build requirements are not installed: {missing}; "
                 "add them to packages.build or packages.pip")


def main() -> None:
    # The back end's objects live until it exits, so garbage collection only costs time.
    gc.set_threshold(100_000)
    project = read_project()
    build_system = {"build-backend": "setuptools.build_meta:__legacy__", **project.get("build-system", {})}
    name = build_system["build-backend"]
    settings = parse_settings(DEFAULT_SETTINGS.get(name, []), shlex.split(
        f"{sys.argv[1]} {os.environ.get('T4P_CONFIG_SETTINGS', '')}"))
    skip_compression()
    if name == "mesonpy":
        run_meson_natively(project)
    if name not in DEFAULT_SETTINGS and importlib.util.find_spec("setuptools"):
        compile_in_parallel()
        run_cython_natively()
        # Files from an earlier bdist_wheel in the source would end up in the wheel.
        for leftover in Path("build").glob("bdist.*"):
            shutil.rmtree(leftover)
    output = Path("dist").resolve()
    requirements: list[str] = list(build_system.get("requires", []))
    if prepare_repository():
        require_installed([line for line in requirements if re.match("setuptools.scm", line, re.IGNORECASE)],
                          "the wheel would lack the version or the data files that git provides")
    backend = load_backend(build_system)
    require_dynamic_requirements(backend, settings, requirements)
    # Before release 41.0.1, setuptools deletes its output directory and then copies dist/ there.
    temporary = Path("/tmp/t4p-wheel")
    temporary.mkdir(exist_ok=True)
    wheel = output / backend.build_wheel(str(temporary), settings or None)
    output.mkdir(exist_ok=True)
    shutil.move(str(temporary / wheel.name), wheel)
    # setuptools ignores the settings of a missing plugin, and falls back to this version.
    if wheel.name.split("-")[1] == "0.0.0" and name.startswith("setuptools."):
        require_installed(requirements + backend.get_requires_for_build_wheel(settings or None),
                          "the wheel has the default version 0.0.0")
    add_numpy_constraint(wheel)
    gc.freeze()  # Skips the garbage collection at exit.


if __name__ == "__main__":
    main()
