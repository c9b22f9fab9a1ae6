"""Runs a program of the target's Python on the host's build of the same Python, until it needs target code.

Usage: native_python.py MULTIARCH BITS PYTHON (SCRIPT | -m MODULE) [ARGUMENT...]

The program gets the target's library, paths, sysconfig data, word size and sys.executable.
Where that is not enough, this creates MARKER_FILE and exits, and t4p repeats the step under emulation.
"""

from __future__ import annotations

import _imp
import functools
import os
import re
import signal
import sys
from importlib import machinery
from typing import Any, Callable, NoReturn

MARKER_FILE = "/.t4p/needs-target-python"
MAIN_PID = os.getpid()
HOST_SUFFIX = _imp.extension_suffixes()[0]
VERSION = "%d.%d" % sys.version_info[:2]
HOST_MODULES = f"/.t4p/host/usr/lib/python{VERSION}/lib-dynload"
TARGET_MODULES = f"/usr/lib/python{VERSION}/lib-dynload"
# What would show the host's word size, and cannot be replaced.
WORD_SIZE_QUERY = re.compile(
    rb"__itemsize__|__basicsize__|getsizeof|hash_info|array\(\s*.[lL]\b|cast\(\s*.[lLnNP]\b")


def require_target_python(reason: str) -> NoReturn:
    with open(MARKER_FILE, "w") as marker:
        marker.write(reason)
    if os.getpid() != MAIN_PID:
        os.kill(MAIN_PID, signal.SIGUSR2)
    os._exit(1)


def is_same_python(program: str) -> bool:
    """Before 3.8 there are no audit hooks."""
    if sys.version_info < (3, 8) or os.path.realpath(program) != f"/usr/bin/python{VERSION}":
        return False
    pattern = rf"^Package: python{VERSION}-minimal\n(?:.+\n)*?Version: {VERSION}\.{sys.version_info[2]}-"
    try:
        with open("/var/lib/dpkg/status", errors="replace") as status:
            return re.search(pattern, status.read(), re.MULTILINE) is not None
    except FileNotFoundError:
        return False


def replace_extension_modules(multiarch: str) -> None:
    """The standard library's and those of native tools load from the host's builds. No other can."""
    host_multiarch = sys.implementation._multiarch
    suffixes = [suffix.replace(host_multiarch, multiarch) for suffix in _imp.extension_suffixes()]
    machinery.EXTENSION_SUFFIXES[:] = suffixes
    setattr(_imp, "extension_suffixes", suffixes.copy)
    setattr(sys.implementation, "_multiarch", multiarch)
    # A source tree may contain extensions that its developer has built for the host.
    sys.path_hooks[-1] = lambda path: machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, [*suffixes, HOST_SUFFIX] if "/site-packages" in path else suffixes),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES))(path)
    sys.path_importer_cache.clear()
    create_module = _imp.create_dynamic

    def create_host_module(spec: Any, *arguments: Any) -> Any:
        origin = spec.origin
        if os.path.dirname(origin) == TARGET_MODULES and spec.name != "_ctypes":
            origin = f"{HOST_MODULES}/{spec.name}{HOST_SUFFIX}"
        if not origin.endswith(HOST_SUFFIX) or not os.path.exists(origin):
            require_target_python(f"it imports {spec.name}")
        return create_module(machinery.ModuleSpec(spec.name, spec.loader, origin=origin), *arguments)

    class BuiltinModuleFinder:
        """The target's Python may have a module built in that the host's has as a file."""

        @staticmethod
        def find_spec(name: str, *_: Any) -> machinery.ModuleSpec | None:
            if not os.path.exists(f"{HOST_MODULES}/{name}{HOST_SUFFIX}"):
                return None
            origin = f"{TARGET_MODULES}/{name}{suffixes[0]}"
            return machinery.ModuleSpec(name, machinery.ExtensionFileLoader(name, origin), origin=origin)

    sys.meta_path.append(BuiltinModuleFinder)
    setattr(_imp, "create_dynamic", create_host_module)
    # Before release 0.44, wheel imports ctypes for this module, which only macOS uses.
    unused = sys.modules["wheel.macosx_libfile"] = type(sys)("wheel.macosx_libfile")
    setattr(unused, "calculate_macosx_platform_tag", None)


def use_32_bit_words() -> None:
    struct: Any = __import__("_struct")
    sizes = str.maketrans("lLnNP", "iIiII")

    def translate(layout: str | bytes) -> str:
        text = layout.decode() if isinstance(layout, bytes) else layout
        return text if text.startswith(("<", ">", "!", "=")) else text.translate(sizes)

    def wrap(function: Callable[..., Any]) -> Any:
        # As a class attribute, a partial binds no instance, like the built-in function that it replaces.
        return functools.partial(lambda layout, *args, **kwargs: function(translate(layout), *args, **kwargs))

    class Struct(struct.Struct):  # type: ignore[misc]
        def __init__(self, format: str | bytes) -> None:
            super().__init__(translate(format))

    def check_source(event: str, arguments: tuple[Any, ...]) -> None:
        if (event == "compile" and isinstance(arguments[0], (bytes, str))
                and not str(arguments[1]).startswith("/usr/lib/")):
            source = arguments[0].encode(errors="replace") if isinstance(arguments[0], str) else arguments[0]
            query = WORD_SIZE_QUERY.search(source)
            if query:
                require_target_python(f"{arguments[1]} uses {query[0].decode(errors='replace')}")

    for name in ("calcsize", "iter_unpack", "pack", "pack_into", "unpack", "unpack_from"):
        setattr(struct, name, wrap(getattr(struct, name)))
    struct.Struct = Struct
    sys.maxsize = 2**31 - 1
    sys.addaudithook(check_source)


def run_program(arguments: list[str]) -> None:
    import runpy
    import site
    site.main()
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.path.insert(0, os.getcwd())
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        sys.path.insert(0, os.path.dirname(os.path.abspath(arguments[0])))
        runpy.run_path(arguments[0], {"IS_NATIVE": True}, "__main__")


def main() -> None:
    multiarch, bits, python, *arguments = sys.argv[1:]
    if sys.flags.isolated:
        candidates = (os.path.join(directory, python) for directory in os.get_exec_path())
        program = next((path for path in candidates if os.access(path, os.X_OK)), python)
        if not is_same_python(program):
            os.execv(program, [program, *arguments])
        # Python derives its prefix, its library and its virtual environment from argv[0].
        os.execv(sys.executable, [program, "-S", *sys.argv])
    del sys.path[0]
    signal.signal(signal.SIGUSR2, lambda *_: os._exit(1))
    replace_extension_modules(multiarch)
    if int(bits) < sys.maxsize.bit_length():
        use_32_bit_words()
    run_program(arguments)


if __name__ == "__main__":
    main()
