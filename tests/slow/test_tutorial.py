"""Types docs/tutorial.md into a shell. This machine, behind sshd, is the board."""

import subprocess

from manual import list_examples
from support import BINARY, TOP


def test_the_tutorial_runs_as_it_is_written(pi3, board):
    pi3.env["PATH"] = f"{board.path}:{BINARY.parent}:{pi3.env['PATH']}"
    pi3.extension(name="example")
    for example in list_examples(TOP / "docs/tutorial.md"):
        if example.file:
            pi3.write(example.file, example.text)
            continue
        lines = example.text.splitlines()
        typed = [line[2:] for line in lines
                 if line.startswith("$ ")] if example.language == "console" else lines
        shell = subprocess.run(["bash", "-ec", "\n".join(typed)], cwd=pi3.directory, env=pi3.env,
                               capture_output=True, text=True)
        assert shell.returncode == 0, example.text + shell.stderr
        for line in lines if example.language == "console" else []:
            assert line.startswith(("$ ", "...")) or line in shell.stdout.splitlines()
    assert len(list(pi3.directory.glob("dist/*/example-1.0-*.whl"))) == 2
