"""Recipe files in various encodings, and invalid or oversized ones."""

import resource
import subprocess

import pytest

RECIPE = """\
name: demo
version: 3.10
source: {path: "../sourcé with spaces"}
env: {FAST: ON, MODE: 010}
steps:
  - {name: one, run: make, env: {A: 1}}
  - name: two
    env: {A: 1, B: 2}
    run: |
      echo é
      make install
"""
WITH_ANCHORS = RECIPE.replace("env: {A: 1}", "env: &shared {A: 1}").replace("{A: 1, B", "{<<: *shared, B")


def get_plan(project, content):
    project.write("sourcé with spaces/file", "")
    project.write("recipes/demo.yaml", "").write_bytes(content)
    return project.run_with_profile("plan", "demo", "--json").steps


@pytest.mark.parametrize("content", [
    RECIPE.encode("utf-8-sig"), RECIPE.replace("\n", "\r\n").encode(), RECIPE.encode("utf-16"),
    ("\ufeff" + RECIPE.replace("\n", "\r\n")).encode("utf-16-be"), WITH_ANCHORS.encode(),
    f"---\n{RECIPE}...\n".encode()], ids=["BOM", "CRLF", "UTF-16", "UTF-16BE", "anchors", "markers"])
def test_the_plan_is_that_of_the_clean_file(project, content):
    clean = get_plan(project, RECIPE.encode())
    assert clean["demo/two"]["env"] == {"A": "1", "B": "2", "FAST": "ON", "MODE": "010"}
    assert get_plan(project, content) == clean


def make_alias_expansion():
    return "l0: &l0 [a, a]\n" + "".join(f"l{n}: &l{n} [*l{n - 1}, *l{n - 1}]\n" for n in range(1, 60))


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


@pytest.mark.parametrize("text, message", [
    ("env:\n\tA: 1\n", "a tab indents this line"),
    ("name: a\nname: b\n", "duplicate key 'name'"),
    ("name: a\n---\nname: b\n", "a second YAML document"),
    ("# padding\n" * 5_000_000, "larger than 256 KiB"),
    ("a: " + "[" * 100_000, "nested more than 64 levels"),
    (make_alias_expansion(), "with its aliases expanded"),
    ("name: a\nsource: {path: .}\nenv: {A: '${{ v39 }}'}\nvars:\n  v0: xxxxxxxx\n"
     + "".join(f"  v{n}: ${{{{ v{n - 1} }}}}${{{{ v{n - 1} }}}}\n" for n in range(1, 40)), "8 MiB"),
], ids=["tab", "duplicate", "documents", "size", "depth", "aliases", "variables"])
def test_the_cause_is_named_within_a_second_of_cpu_and_100_mb(project, text, message):
    check = subprocess.run([*project.command, "check", project.write("bad.yaml", text)], capture_output=True,
                           text=True, preexec_fn=set_resource_limits)
    assert check.returncode == 2 and message in check.stderr
