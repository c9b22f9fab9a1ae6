"""The steps of recipes that have not been built, on small substitutes for their sources."""

from archive import run
from support import ANSWERS, Project

TRANSLATOR = "src/cpu/aarch64/xbyak_translator_aarch64"


def commit(directory, *name):
    git = ["git", "-C", directory, "-c", "user.name=-", "-c", "user.email=-"]
    for command in ["init"], ["add", "."], ["commit", "--message=-"], name:
        run(*git, *command)


def test_torch_fujitsu_carries_libxed(directory, store):
    project = Project(directory, store, "pi4-py313")
    kit = f"third_party/ideep/mkl-dnn/{TRANSLATOR}/translator/third_party/build_xed_aarch64/kits/xed/lib"
    project.extension("return xed();", "int xed(void);",
                      extension=f"libraries=['xed'], library_dirs=['{kit}']")
    project.write("src/third_party/ideep/mkl-dnn/replaced", "")
    commit(directory / "src", "branch", "for_a64fx")
    project.write(f"onednn/{TRANSLATOR}/Makefile", "all: ; test ! -e ../../../../replaced")
    project.write(f"onednn/{TRANSLATOR}/translator/third_party/xed/mfile.py", """
        import subprocess
        subprocess.run("mkdir -p kits/xed-install-base-1/lib && echo 'int xed(void) { return 42; }' | "
                       "gcc -shared -xc - -o kits/xed-install-base-1/lib/libxed.so", shell=True, check=True)
        """)
    commit(directory / "onednn", "tag", "v2")
    sources = [{"git": "../src", "branch": "for_a64fx"},
               {"git": "../onednn", "tag": "v2", "into": "third_party/ideep/mkl-dnn"}]
    project.recipe(extends="torch-fujitsu", source=sources, test=ANSWERS,
                   packages={"build": [], "pip": [], "pip_run": []})
    result = project.build()
    assert result.steps["demo/bundle"]["note"] == "1 libraries bundled"
    assert result.steps["demo/test"]["note"] == "1 test(s) passed"


def test_the_rocm_recipe_makes_both_arch_packages(directory, store):
    project = Project(directory, store, "rocm-py313")
    project.extension(setup="packages=['torch'], package_data={'torch': ['include/*']},")
    for name in ("torch/__init__.py", "torch/include/torch.h", "tools/amd_build/build_amd.py"):
        project.write(f"src/{name}", "")
    project.recipe(extends="python-pytorch-rocm", patches=[], packages={"build": [], "run": []}, test=ANSWERS)
    project.build()
    for variant, name in ("plain", "python-pytorch-rocm"), ("haswell", "python-pytorch-opt-rocm"):
        package = project.dist / variant / f"{name}-1.6.0-2-x86_64.pkg.tar.zst"
        description = run("tar", "-xOf", package, ".PKGINFO").splitlines()
        assert {"conflict = python-pytorch", "provides = python-pytorch", "depend = rocm"} <= set(description)
        assert ("provides = python-pytorch-rocm" in description) == (variant == "haswell")
        assert "usr/include/torch.h" in run("tar", "-tf", package).splitlines()
