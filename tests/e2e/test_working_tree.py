"""Wheels from a working tree have the version and the files that pip would give them."""

import zipfile

from support import git


def test_a_project_in_a_checkout_gets_its_version_and_files(native):
    checkout = native.directory / "checkout"
    native.write("checkout/.gitignore", "secret.py\n")
    native.write("checkout/python/pyproject.toml", """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        build-backend = "setuptools.build_meta"
        [project]
        name = "demo"
        dynamic = ["version"]
        [tool.setuptools_scm]
        root = ".."
        write_to = "python/demo/_version.py"
        """)
    for name in ("python/demo/__init__.py", "python/demo/tracked.json", "python/demo/secret.py", "shared.py"):
        native.write(f"checkout/{name}", "")
    (checkout / "python/demo/shared.py").symlink_to("../../shared.py")
    git(checkout, "init")
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", native.directory.name)
    git(checkout, "tag", "v3.1")
    git(checkout, "commit", "--allow-empty", "-m", "later")
    (native.directory / "profiles").rename(checkout / "python/profiles")
    native.directory = checkout / "python"
    native.run("new", "recipe", "--from-path", ".")

    native.build()
    [wheel] = native.dist.glob("*.whl")
    assert wheel.name.startswith(f"demo-3.2.dev1+g{git(checkout, 'rev-parse', '--short', 'HEAD')}")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("demo/")} == {
        "demo/__init__.py", "demo/_version.py", "demo/shared.py", "demo/tracked.json"}
    (checkout / "python/demo/__init__.py").touch()
    assert native.build().ran == []


def test_a_missing_version_plugin_is_named(native):
    native.write("src/setup.py", """
        from setuptools import setup
        setup(name="demo", py_modules=[], use_scm_version=True, setup_requires=["setuptools_scm", "wheel"])
        """)
    native.recipe()
    assert "these build requirements are not installed: setuptools_scm;" in native.build(code=1).err
