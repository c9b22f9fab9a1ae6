"""The ways to build without t4p: a Debian chroot, emulated or native, with stock tools."""

from __future__ import annotations

import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from measure import BENCH, Cost, run, t4p, measure_cost

SUITE = "trixie"
KEYRING = BENCH.parent / f"data/keys/debian-{SUITE}.gpg"
TRIPLETS = {"armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu"}
# qemu's default CPUs are slower than these, which would flatter t4p.
QEMU_CPUS = {"armhf": "cortex-a7", "arm64": "cortex-a72"}
PATH = "/usr/local/bin:/usr/sbin:/usr/bin"
INSTALL = ["apt-get", "install", "--yes", "--no-install-recommends"]


def get_host_mirror(label: str = "Debian") -> str:
    question = ["apt-get", "-qq", "indextargets", "--format", "$(REPO_URI)",
                "Origin: Debian", f"Label: {label}"]
    return subprocess.run(question, check=True, capture_output=True, text=True).stdout.split()[0]


class Recipe:
    """What t4p's plan says of a recipe, for the ways that follow it by hand."""

    def __init__(self, name: str, profile: str, seed: Path) -> None:
        self.name = name
        self.steps: dict[str, Any] = {
            step["id"]: step for step in t4p(seed, "plan", name, "--profile", profile)["steps"]}
        self.source = seed / "v1/checkpoints" / self.steps[f"{name}/source"]["key"] / "fs/build/src"

    def packages(self, *steps: str) -> list[str]:
        return [package for step in steps for package in self.steps[step]["packages"]]

    def list_recipe_packages(self) -> list[str]:
        return self.packages(f"{self.name}/packages", f"{self.name}/runtime")

    def steps_before_wheel(self) -> list[Any]:
        names = list(self.steps)
        between = names[names.index(f"{self.name}/packages") + 1:names.index(f"{self.name}/python-wheel")]
        return [self.steps[name] for name in between if self.steps[name]["status"] != "skipped"]


class Chroot:
    def __init__(self, directory: Path, architecture: str, layers: list[Path] | None = None) -> None:
        self.directory, self.architecture, self.layers = directory, architecture, layers or [directory]
        self.architectures = [architecture]
        self.env = {"PATH": PATH, "HOME": "/root", "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
        if architecture in QEMU_CPUS:
            self.env["QEMU_CPU"] = QEMU_CPUS[architecture]

    def run(self, *command: str, env: dict[str, str] | None = None) -> None:
        enter = 'mount --rbind /dev dev && mount --rbind /sys sys && mount -t proc proc proc && exec "$@"'
        run("unshare", "--mount", "sh", "-c", enter, "sh", "chroot", ".", *command, cwd=self.directory,
            env={**self.env, **(env or {})})

    def bootstrap(self, cache: Path) -> Cost:
        cache.mkdir(exist_ok=True)
        command = ["debootstrap", f"--arch={self.architecture}", "--variant=minbase", f"--keyring={KEYRING}",
                   f"--cache-dir={cache}"]
        destination = [SUITE, str(self.directory), get_host_mirror()]
        run(*command, "--download-only", *destination)
        shutil.rmtree(self.directory)
        return measure_cost(lambda: run(*command, *destination, env=self.env))

    def run_host_apt(self, *command: str) -> None:
        settings = self.directory / "host-apt.conf"
        architectures = "".join(f'"{name}"; ' for name in self.architectures)
        settings.write_text(f'Dir "{self.directory}"; APT::Sandbox::User "root"; Dir::Cache::pkgcache "";\n'
                            f'APT::Architecture "{self.architecture}";\n'
                            f'APT::Architectures {{ {architectures}}};\n')
        run(*command, env={"PATH": PATH, "APT_CONFIG": str(settings)})

    def add_architecture(self, architecture: str) -> None:
        self.architectures.append(architecture)
        self.run("dpkg", "--add-architecture", architecture)
        shutil.copy(KEYRING, self.directory / "etc/apt/trusted.gpg.d")
        self.run_host_apt("apt-get", "update")

    def install(self, packages: list[str]) -> Cost:
        """The host's apt downloads first, off the clock."""
        if not packages:
            return Cost()
        self.run_host_apt(*INSTALL, "--download-only", *packages)
        return measure_cost(lambda: self.run(*INSTALL, *packages))

    def copy(self, directory: Path) -> Chroot:
        for part in ("upper", "work", "root"):
            (directory / part).mkdir(parents=True, exist_ok=True)
        if not (directory / "root").is_mount():
            lower = ":".join(map(str, self.layers))
            options = f"lowerdir={lower},upperdir={directory}/upper,workdir={directory}/work"
            run("mount", "-t", "overlay", "-o", options, "overlay", directory / "root")
        return Chroot(directory / "root", self.architecture, [directory / "upper", *self.layers])

    def compile_natively(self, native: Chroot) -> None:
        """As postmarketOS's crossdirect does: a native chroot at /native serves every `-c`."""
        (self.directory / "native").mkdir()
        run("mount", "--bind", native.directory, self.directory / "native")
        (self.directory / "lib64").symlink_to("/native/usr/lib/x86_64-linux-gnu")
        (self.directory / "usr/lib/x86_64-linux-gnu").symlink_to("/native/usr/lib/x86_64-linux-gnu")
        triplet = TRIPLETS[self.architecture]
        for name, driver in {"cc": "gcc", "gcc": "gcc", "c++": "g++", "g++": "g++",
                             f"{triplet}-gcc": "gcc", f"{triplet}-g++": "g++"}.items():
            wrapper = self.directory / "usr/local/bin" / name
            wrapper.write_text("#!/native/usr/bin/dash\n"
                               'case " $* " in *" -c "*)\n'
                               f'  exec /native/usr/bin/{triplet}-{driver} "$@"\nesac\n'
                               f'exec /usr/bin/{name} "$@"\n')
            wrapper.chmod(0o755)

    def shell(self, script: str, step: Any, directory: str = "/build/src") -> None:
        self.run("bash", "-ec", f"cd {shlex.quote(directory)}\n{script}", env=step["env"])

    def prepare(self, recipe: Recipe) -> None:
        shutil.copytree(recipe.source, self.directory / "build/src", symlinks=True)
        (self.directory / "usr/local/bin/t4p-host-python").symlink_to("/usr/bin/python3")
        for step in recipe.steps_before_wheel():
            for patch in step["sources"]:
                run("patch", "--strip=1", f"--input={patch}", cwd=self.directory / "build/src")
            for script in step["commands"]:
                self.shell(script, step, f"/build/src/{step['directory']}")

    def build_wheel(self, recipe: Recipe, jobs: int) -> Cost:
        step = recipe.steps[f"{recipe.name}/python-wheel"]
        settings = [f"--config-settings={word}" for word in shlex.split(step["env"].get("T4P_VALUE_1", ""))]
        pip = "python3 -m pip wheel --verbose --no-build-isolation --no-deps --no-index --wheel-dir=dist ."
        return measure_cost(lambda: self.shell(f"MAX_JOBS={jobs} {pip} {shlex.join(settings)}", step))

    def test_wheel(self, recipe: Recipe) -> Cost:
        step = recipe.steps[f"{recipe.name}/test"]
        lines = ["python3 -m pip install --break-system-packages --no-index --no-deps --no-compile "
                 "--ignore-installed /build/src/dist/*.whl"]
        lines += [f"python3 -c {shlex.quote(test.removeprefix('python: '))}" for test in step["commands"]]
        return measure_cost(lambda: self.shell("\n".join(lines), step, "/tmp"))
