"""Assembles a substitute for Raspbian 12 that runs on an arm1176. It needs a Debian 12 host.

Debian's armhf code crashes on that CPU. So the substitute's programs are armel's, labeled armhf. Python,
and all that compiled code links and loads, has the layout of Debian's armhf packages and cross-built code.
"""

import fnmatch
import os
import re
import shutil
import subprocess
import sys
import zipfile

import raspbian
from support import TOP

sys.path.append(str(TOP / "bench"))
from make_index import Archive, run  # noqa: E402

SOFT, HARD = "arm-linux-gnueabi", "arm-linux-gnueabihf"
RUST_TRIPLE = "arm-unknown-linux-gnueabihf"
GCC_DIRECTORY = f"usr/lib/gcc/{SOFT}/12"
SOURCES = """
    bzip2 flatbuffers lapack libffi libjpeg-turbo libpng1.6 libwebp openblas protobuf python3.11 rustc
    xz-utils zlib
    """.split()
# What a root and the tested recipes install.
PACKAGES = """
    ?essential apt mawk python3 python3-pip python3-venv python3-dev python3-setuptools python3-wheel gcc
    g++ make patch git cmake ninja-build pkg-config flatbuffers-compiler-dev libeigen3-dev
    libflatbuffers-dev libfp16-dev libfxdiv-dev libprotobuf-dev libpsimd-dev libpthreadpool-dev
    nlohmann-json3-dev protobuf-compiler libjpeg-dev libpng-dev libwebp-dev libgfortran5 python3-yaml
    python3-filelock python3-fsspec python3-jinja2 python3-networkx python3-packaging python3-pkg-resources
    flit cargo rustc python3-setuptools-rust librust-pyo3-dev librust-pyo3-macros-dev
    """.split()
ONLY_IN_ARMHF = """
    libopenblas-dev libopenblas-openmp-dev libopenblas-pthread-dev libopenblas0 libopenblas0-openmp
    libopenblas0-pthread
    """.split()
# No armel program needs the files of these.
REPLACED = ["lib*-dev", "linux-libc-dev", "zlib1g-dev", "libopenblas*", "*python3*"]
# These get the hard-float library beside the soft-float one.
MERGED = """
    libatomic1 libbz2-1.0 libc6 libffi8 libflatbuffers2 libgcc-s1 libgomp1 libjpeg62-turbo liblzma5
    libpng16-16 libprotobuf32 libprotobuf-lite32 libstdc++6 libwebp7 libwebpdemux2 libwebpmux3 zlib1g
    """.split()
ALIASES = {"libblas.so": "libopenblas.so", "liblapack.so": "libopenblas.so"}

# The driver reads these after its own, instead of what it was configured with.
SPECS = f"""\
*self_spec:
%{{march=armv5te*:%<march=* %<mlibarch=* -march=armv6+fp}} \
%{{mfloat-abi=soft:%<mfloat-abi=* -mfloat-abi=hard}} %{{!mfpu=*:-mfpu=vfp}} %{{!mthumb:-marm}} \
%{{!fpic:%{{!fPIC:%{{!fpie:%{{!fPIE:-fno-PIE}}}}}}}} %{{!pie:%{{!shared:-no-pie}}}}

*multilib:
.::{HARD} ;

"""


def is_code(file):
    with file.open("rb") as stream:
        return stream.read(9).startswith((b"\177ELF", b"!<arch>\n/"))


def get_stem(file):
    """libz.so for libz.so.1.2.13."""
    stem = re.sub(r"\.so\.[\d.]+$", ".so", re.sub(r"^libopenblas.*so$", "libopenblas.so", file.name))
    return ALIASES.get(stem, stem)


def cross_build(directory):
    """Returns the built files by their stems."""
    scripts = TOP / "tests/slow/armv6"
    if not (directory / "runtime.done").exists():
        subprocess.run([scripts / "build-runtime.sh", directory], check=True)
        (directory / "runtime.done").touch()
    sources = directory / "sources"
    if missing := [name for name in SOURCES if not (sources / name).exists()]:
        archive = Archive(directory / "apt", "bookworm")
        sources.mkdir(exist_ok=True)
        for name in missing:
            archive.download("source", name, sources)
            run("dpkg-source", "-q", "--no-check", "-x", next(sources.glob(f"{name}_*.dsc")), sources / name)
    subprocess.run([scripts / "build-libraries.sh", directory], check=True)
    files = [file for part in ("out", "prefix/lib", "prefix/bin") for file in (directory / part).iterdir()]
    return {get_stem(file): file for file in files
            if file.is_file() and not file.is_symlink() and (is_code(file) or file.name == "c++config.h")}


def matches_any(patterns, name):
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


def download_packages(directory):
    """Returns the armel and the armhf packages, by name."""
    def list_downloads(architecture):
        return {deb.name.partition("_")[0]: deb for deb in (directory / architecture).glob("*.deb")}

    (directory / "armel/partial").mkdir(parents=True, exist_ok=True)
    run("apt-get", *Archive(directory / "apt-armel", "bookworm", "armel").options, "install",
        "--download-only", "--no-install-recommends", f"-oDir::Cache::archives={directory}/armel", *PACKAGES)
    armel = list_downloads("armel")
    names = [name for name, deb in armel.items()
             if matches_any(REPLACED + MERGED, name) and not deb.stem.endswith("_all")]
    (directory / "armhf").mkdir(exist_ok=True)
    run("apt-get", *Archive(directory / "apt-armhf", "bookworm", "armhf").options, "download", *names,
        *ONLY_IN_ARMHF, cwd=directory / "armhf")
    return armel, list_downloads("armhf")


def replace_code(tree, built):
    """Leaves an armhf package its layout, links and headers."""
    for file in [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]:
        if is_code(file) or file.name == "c++config.h":
            file.unlink()
            if get_stem(file) in built:
                shutil.copy(built[get_stem(file)], file)
    if (tree / f"usr/lib/gcc/{HARD}").exists():
        (tree / f"usr/lib/gcc/{HARD}").rename(tree / f"usr/lib/gcc/{SOFT}")


def merge_tree(source, tree):
    for file in [path for path in source.rglob("*") if path.is_symlink() or path.is_file()]:
        destination = tree / file.relative_to(source)
        if not os.path.lexists(destination):
            destination.parent.mkdir(parents=True, exist_ok=True)
            file.rename(destination)
    shutil.rmtree(source)


def relabel(tree):
    for file in (tree / "DEBIAN").iterdir():
        file.write_bytes(re.sub(rb"(:|Architecture: )armel\b", rb"\1armhf", file.read_bytes()))
    (tree / "DEBIAN/md5sums").unlink(missing_ok=True)
    for file in [*tree.glob("usr/bin/dpkg*"), *tree.glob("usr/lib/*/libapt-pkg.so.*.*.*")]:
        file.write_bytes(file.read_bytes().replace(b"armel\0", b"armhf\0"))
    for file in [*tree.glob("usr/bin/*")]:
        if file.is_symlink() and os.readlink(file).startswith(SOFT + "-"):
            destination = os.readlink(file).replace(SOFT, HARD)
            file.unlink()
            file.symlink_to(destination)
        if file.name.startswith(SOFT + "-"):
            file.rename(file.with_name(file.name.replace(SOFT, HARD)))
    for program in [*tree.glob("usr/bin/*-g[c+][c+]-12"), *tree.glob(f"{GCC_DIRECTORY}/cc1*")]:
        raspbian.set_raspbian_version(program)


def dump_specs(armel, root):
    for name in ("libc6", "gcc-12"):
        raspbian.dpkg_deb("--extract", armel[name], root)
    return run("qemu-arm-static", "-L", root, root / f"usr/bin/{SOFT}-gcc-12", "-dumpspecs")


def make_pool(directory):
    """Returns the directory of the packages. What an earlier run has built is kept."""
    pool = directory / "pool"
    built = cross_build(directory)
    if pool.exists():
        return pool
    armel, armhf = download_packages(directory)
    specs = dump_specs(armel, directory / "gcc-root") + SPECS

    def change(tree, name):
        if name in MERGED:
            donor = tree.with_suffix(".armhf")
            raspbian.dpkg_deb("--extract", armhf[name], donor)
            replace_code(donor, built)
            merge_tree(donor, tree)
        elif name in armhf:
            replace_code(tree, built)
        if name == "gcc-12":
            (tree / GCC_DIRECTORY / "specs").write_text(specs)
        if name == "libc6":
            # The soft-float programs cannot load t4p's own, and would complain.
            (tree / ".t4p/lib" / SOFT).mkdir(parents=True)
            (tree / ".t4p/lib" / SOFT / "preload.so").symlink_to(f"/lib/{SOFT}/libdl.so.2")
            # Their loader knows its directories, and nothing else may find a library there.
            (tree / f"etc/ld.so.conf.d/{SOFT}.conf").write_text("")
        if name == "pkgconf-bin":
            (tree / "usr/lib" / SOFT).mkdir(parents=True, exist_ok=True)
            (tree / "usr/lib" / SOFT / "pkgconfig").symlink_to(f"../{HARD}/pkgconfig")
        if name == "libstd-rust-dev":
            shutil.rmtree(tree / "usr/lib/rustlib")
            shutil.copytree(directory / "prefix/rust", tree / "usr/lib/rustlib" / RUST_TRIPLE / "lib")
        if name == "rustc":
            (tree / "usr/bin/rustc").rename(tree / "usr/bin/rustc.armel")
            shutil.copy(built["rustc"], tree / "usr/bin")
        relabel(tree)

    staging = directory / "pool.partial"
    shutil.rmtree(staging, ignore_errors=True)
    raspbian.repackage({**armel, **armhf, **{name: armel[name] for name in MERGED}}, staging, change)
    return staging.rename(pool)


def add_python_package(pool, name, wheel):
    """Publishes a wheel as the system's package `name`."""
    tree = pool / name
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tree / "usr/lib/python3/dist-packages")
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(
        f"Package: {name}\nVersion: {wheel.name.split('-')[1]}\nArchitecture: armhf\nDepends: python3\n"
        "Maintainer: t4p\nDescription: built for ARMv6\n")
    raspbian.dpkg_deb("--build", "--root-owner-group", "-Znone", tree, pool)
    shutil.rmtree(tree)
