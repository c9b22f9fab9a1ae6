"""`cmake --install`, and the .deb."""

import gzip
import json
import re
import subprocess

from support import BINARY, TOP


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_an_installed_t4p_needs_no_checkout(project):
    prefix = project.directory / "prefix"
    output("cmake", "--install", BINARY.parent, "--prefix", prefix)
    project.command = [prefix / "bin/t4p"]
    listing = project.run("list", "--json").json
    assert all(entry["file"].startswith(str(prefix)) for entry in listing["profiles"] + listing["recipes"])
    assert str(TOP) not in project.run_with_profile("plan").out
    assert b"t4p new recipe" in gzip.decompress((prefix / "share/man/man1/t4p.1.gz").read_bytes())
    assert "source" in json.loads((prefix / "share/t4p/recipe.schema.json").read_text())["properties"]


def test_the_package_depends_on_what_t4p_loads_and_runs(tmp_path):
    output("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", tmp_path)
    package = next(tmp_path.glob("t4p_*.deb"))
    needed = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in needed for name in ("bubblewrap", "libllvm", "qemu-user-static"))
    files = output("dpkg-deb", "--contents", package)
    assert "libgit2" not in needed
    assert all(name in files for name in ("./usr/bin/t4p", "libexec/t4p/native_shim.so", "man1/t4p.1.gz",
                                          "completions/_t4p"))
    lintian = subprocess.run(["lintian", "--fail-on=error", package], capture_output=True, text=True)
    assert lintian.returncode == 0, lintian.stdout


def test_the_program_needs_no_newer_gcc_libraries_than_the_distribution_has():
    symbols = output("objdump", "--dynamic-syms", BINARY)
    assert "GLIBCXX_" not in symbols and max(map(int, re.findall(r"GCC_(\d+)", symbols))) <= 12
