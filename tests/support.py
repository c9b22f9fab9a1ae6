"""Runs the real binary in a project directory of the test's own."""

import json
import os
import platform
import subprocess
import sys
import textwrap
import time
import uuid
import zipfile
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("T4P_BINARY", TOP / "build/t4p"))
# Roots hold files of subordinate ids.
AS_STORE_OWNER = [] if os.getuid() == 0 else ["unshare", "--map-auto", "--map-root-user"]
UNSHARE = AS_STORE_OWNER or ["unshare"]


def list_member_names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return archive.namelist()


class CommandResult:
    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def steps(self):
        return {step["id"]: step for step in self.json["steps"]}

    @property
    def ran(self):
        return [name for name, step in self.steps.items() if step["status"] == "ran"]

    def log(self, step):
        """Its lines, without their timestamps."""
        return [line.partition(" ")[2] for line in Path(self.steps[step]["log"]).read_text().splitlines()]


class Directory:
    def __init__(self, directory):
        self.directory, self.url = directory, directory.as_uri()
        directory.mkdir(parents=True, exist_ok=True)

    def write(self, name, text):
        file = self.directory / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file


class Project(Directory):
    def __init__(self, directory, store, profile="pi3-py313", command=(BINARY,)):
        super().__init__(directory)
        self.store, self.profile, self.command = store, profile, list(command)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        self.env["T4P_HOME"] = str(store)
        self.timeout = 900
        # Tests share a store, and must not share their own steps.
        self.write("src/unique", str(uuid.uuid4()))

    def extend_profile(self, text=""):
        """Goes on with a profile of its own, whose status and logs no other test writes."""
        name = uuid.uuid4().hex
        self.write(f"profiles/{name}.yaml", f"extends: {self.profile}\n{textwrap.dedent(text)}")
        self.profile = name

    def use_profile(self, **keys):
        self.extend_profile("".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))

    def use_host(self):
        python = "%d.%d" % sys.version_info[:2]
        self.profile = "board"
        self.use_profile(target={"arch": platform.machine(), "cpu": "host", "python": python},
                         system={"host": True, "path": ["/usr/bin"]})
        return self

    def recipe(self, name="demo", **keys):
        """JSON is YAML too."""
        recipe = {"name": name, "source": {"path": "../src"}, **keys}
        return self.write(f"recipes/{name}.yaml", json.dumps(recipe, indent=1))

    def script(self, script, **keys):
        """A recipe of one step, `demo/script`."""
        steps = [{"name": "script", "run": textwrap.dedent(script), **keys.pop("step", {})}]
        return self.recipe(**{"steps": steps, "artifacts": [], **keys})

    def pure_wheel(self, version="1.0", code="", tag="py3-none-any", before="", **keys):
        """A recipe whose step packs demo.py into a wheel, which is quicker than a build back end."""
        self.write("src/demo.py", code)
        info = f"demo-{version}.dist-info"
        self.write(f"src/{info}/METADATA", f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n")
        self.write(f"src/{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        self.write(f"src/{info}/RECORD", "")
        pack = f"mkdir -p dist; python3 -S -m zipfile -c dist/demo-{version}-{tag}.whl demo.py {info}"
        return self.recipe(steps=[{"name": "pack", "run": f"{before}\n{pack}"}], **keys)

    def run(self, *arguments, code=0):
        result = CommandResult(
            subprocess.run([*self.command, *arguments], cwd=self.directory, env=self.env, capture_output=True,
                           text=True, timeout=self.timeout))
        assert result.code == code, result.err if "--json" in arguments else result.out + result.err
        return result

    def build(self, *arguments, code=0):
        return self.run_with_profile("build", *(arguments or ["demo"]), "--json", code=code)

    def run_with_profile(self, *arguments, code=0):
        return self.run(*arguments, "--profile", self.profile, code=code)

    def output(self, script, *arguments, **keys):
        """The lines that a script prints when it is a recipe's step."""
        self.script(script, **keys)
        return self.build("demo", *arguments).log("demo/script")

    def start(self, *arguments):
        return subprocess.Popen([*self.command, "build", *arguments, "--profile", self.profile],
                                cwd=self.directory, env=self.env, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True, start_new_session=True)

    def wait_for_log(self, text, *step):
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            log = subprocess.run([*self.command, "logs", *step, "--profile", self.profile], env=self.env,
                                 capture_output=True, text=True).stdout
            if text in log:
                return
            time.sleep(0.05)
        raise AssertionError(f"no step printed {text!r}")

    def layers(self, result, *steps):
        return [self.store / "v1/checkpoints" / result.steps[step]["key"] / "fs" for step in steps]

    @property
    def dist(self):
        return self.directory / "dist" / self.profile

    def extension(self, body="return 42;", declarations="", name="demo", setup="", extension="", into="src"):
        """A setuptools project whose module has one function, answer()."""
        self.write(f"{into}/{name}.c", MODULE % {"name": name, "body": body, "declarations": declarations})
        self.write(f"{into}/setup.py", f"""
            from setuptools import Extension, setup
            setup(name="{name}", version="1.0", {setup}
                  ext_modules=[Extension("{name}", ["{name}.c"], {extension})])
            """)


MODULE = """
#include <Python.h>
%(declarations)s
__attribute__((noinline)) static long compute(void) { %(body)s }
static PyObject* answer(PyObject* self, PyObject* unused) { return PyLong_FromLong(compute()); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "%(name)s", NULL, -1, methods};
PyMODINIT_FUNC PyInit_%(name)s(void) { return PyModule_Create(&module); }
"""


def git(directory, *arguments):
    identity = ["-c", "user.name=t4p", "-c", "user.email=t4p@example.invalid"]
    return subprocess.run(["git", "-C", directory, *identity, *arguments], check=True, capture_output=True,
                          text=True).stdout.strip()


def make_repository(project, word):
    """Its branch main has one file, `word`."""
    repository = project.write("repository/word", word).parent
    git(repository, "init", "--initial-branch=main")
    git(repository, "add", ".")
    git(repository, "commit", "-m", project.directory.name)
    return repository


def find_processes(word):
    return subprocess.run(["pgrep", "-f", word], capture_output=True, text=True).stdout.split()


ROOT_LAYERS = ("system/bootstrap", "system/python", "system/compilers")

ANSWERS = [{"python": "import demo; assert demo.answer() == 42"}]


def record_results(project, *options):
    """With T4P_RECORD_RESULTS=1, adds the project's delivered wheels to the support matrix."""
    if os.environ.get("T4P_RECORD_RESULTS"):
        subprocess.run([TOP / "scripts/support-matrix", *options, project.dist], check=True,
                       env={**os.environ, "T4P_BINARY": str(BINARY)})
