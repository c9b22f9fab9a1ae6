"""Schemas, completions, the man page and the package index."""

import contextlib
import os
import pty
import select
import subprocess
import sys

import jsonschema
import pytest
import yaml
from pip_index import publish_wheel
from support import BINARY, TOP, Directory


@pytest.mark.parametrize("kind", ["profile", "recipe"])
def test_the_schema_accepts_all_that_is_shipped_and_no_unknown_key(project, kind):
    validator = jsonschema.Draft7Validator(project.run("schema", kind).json)
    for file in (TOP / f"{kind}s").rglob("*.yaml"):
        validator.validate(yaml.safe_load(file.read_text()))
    for wrong in ({"descripton": ""}, {"overrides": [{"when": {"arch": "z80"}}]},
                  {"packages": {"run": ["a b"]}}):
        assert not validator.is_valid(wrong)


COMPLETIONS = {"bu": "build", "build --ca": "--cache", "build -p pi4-py": "pi4-py313", "plan num": "numpy",
               "store ex": "export", "new recipe --from-py": "--from-pypi", "build --accel of": "off",
               "plan torch@2": "torch@2.1.2", "audit some": "some.whl"}
SHELLS = {"bash": (["--norc"], "source <(t4p completion bash)"),
          "fish": ([], "t4p completion fish | source"),
          "zsh": (["-f"], "autoload compinit; compinit -u; source <(t4p completion zsh)")}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(tmp_path, shell):
    project = Directory(tmp_path)
    project.write("some.whl", "")
    project.write(".local/share/fish/generated_completions/none", "")  # Or fish reads all man pages first.
    options, setup = SHELLS[shell]
    ours, theirs = pty.openpty()
    process = subprocess.Popen(["setsid", "--ctty", shell, *options, "-i"], stdin=theirs, stdout=theirs,
                               stderr=theirs, cwd=project.directory, env={
                                   "PATH": f"{BINARY.parent}:/usr/bin",
                                   "HOME": project.directory,
                                   "TERM": "xterm"})
    os.close(theirs)
    # Ctrl-A goes to the line's start.
    keys = "".join(f"t4p {line}\t\x01echo >>lines \r" for line in COMPLETIONS)
    with contextlib.suppress(OSError):
        os.write(ours, f"{setup}\r{keys}exit\r".encode())
        while select.select([ours], [], [], 60)[0]:
            os.read(ours, 1 << 16)
    os.close(ours)
    process.wait()
    assert [line.split()[-1] for line in (project.directory / "lines").open()] == list(COMPLETIONS.values())


def test_the_man_page_has_every_command_and_help_has_examples(project):
    page = project.run("manual").out
    assert ".SS \\&t4p store export" in page and "\\-\\-time\\-limit" in page
    assert "Examples:\n  t4p build --profile" in project.run("build", "--help").out


def test_pip_installs_from_the_index_and_text_stays_text(project, server):
    publish_wheel(server, "tool", "1.0+local", requires=["base"])
    publish_wheel(server, "base", "1.0")
    board = server.directory / "dist/<b>board"
    board.mkdir(parents=True)
    for wheel in list(server.directory.glob("simple/*/*.whl")):
        wheel.rename(board / wheel.name)
    (board / "timeline.json").write_text('{"steps": [{"id": "<script>", "seconds": 1, "note": "\\"<i>"}]}')
    project.run("index", board.parent)
    pip = subprocess.run([sys.executable, "-m", "pip", "install", "--isolated", "--no-cache-dir", "tool",
                          "--disable-pip-version-check", f"--target={project.directory}/site",
                          f"--index-url={server.url}/dist/%3Cb%3Eboard/simple"],
                         capture_output=True, text=True)
    assert (project.directory / "site/base.py").exists() and ".whl.metadata" in pip.stdout, pip.stderr
    for page in (board / "index.html", board.parent / "index.html"):
        assert "&#60;b&#62;board" in page.read_text() and "<script" not in page.read_text()

    (board / "index.html").write_text("mine")
    assert "t4p did not write this page" in project.run("index", board.parent, code=2).err
    assert "there is no wheel in this directory" in project.run("index", "src", code=2).err
