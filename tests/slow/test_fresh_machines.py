"""The quick start as a new user of a fresh Debian root: from the .deb, and from a clone. Run it as root."""

import shutil
import subprocess
import sys

import pytest
from support import TOP

sys.path.append(str(TOP / "bench"))
from chroot import get_host_mirror  # noqa: E402

QUICK_START = "mkdir work && cd work && {0} doctor && {0} build numpy --profile pi3-py313"
NUMPY_WHEEL = "numpy-2.2.4-cp313-cp313-linux_armv7l.whl"
# Not chroot, inside which the kernel allows no user namespace.
ENTER = """mount --bind . . && cd "$PWD"
    for directory in dev proc sys; do mount --rbind /$directory $directory; done
    pivot_root . mnt && umount --lazy /mnt && exec "$@" """


class Machine:
    def __init__(self, root, suite):
        self.root = root
        subprocess.run(["mmdebstrap", "--variant=apt", "--include=ca-certificates,git,mount,passwd,sudo",
                        f"--keyring={TOP}/data/keys/debian-{suite}.gpg", suite, root,
                        f"deb {get_host_mirror()} {suite} main"], check=True)
        shutil.copy("/etc/hosts", root / "etc")
        (root / "etc/sudoers.d/user").write_text("user ALL=(ALL) NOPASSWD: ALL\n")
        self.run("useradd", "--create-home", "user")

    def run(self, *command):
        return subprocess.run(["unshare", "--mount", "sh", "-ec", ENTER, "sh", *command], cwd=self.root,
                              check=True, stdout=subprocess.PIPE, text=True).stdout

    def run_as_user(self, script):
        return self.run("sudo", "--user=user", "--set-home", "bash", "-ec",
                        f"cd && PATH=~/toolchain/bin:$PATH && {script}")

    def clone_with_toolchain(self):
        """Gives the user ~/t4p, cloned from a local URL, and GCC 16 with CMake 4.4."""
        subprocess.run(["git", "-C", TOP, "bundle", "create", self.root / "tmp/t4p.git", "HEAD"], check=True)
        shutil.copy(shutil.which("micromamba"), self.root / "usr/local/bin")
        shutil.copy("/etc/ssl/certs/ca-certificates.crt", self.root / "etc/ssl/certs")
        self.run_as_user("git clone --bare /tmp/t4p.git && git clone file://$HOME/t4p.git && "
                         "t4p/scripts/install-toolchain ~/toolchain")


def test_from_the_package(tmp_path):
    package = subprocess.run([TOP / "scripts/package"], check=True, stdout=subprocess.PIPE, text=True).stdout
    suite = dict(line.strip().split("=", 1) for line in open("/etc/os-release"))["VERSION_CODENAME"]
    machine = Machine(tmp_path / "root", suite)
    shutil.copy(package.strip(), machine.root / "tmp/t4p.deb")
    machine.run_as_user(
        "sudo apt-get update && sudo apt-get install --yes --no-install-recommends /tmp/t4p.deb")
    assert NUMPY_WHEEL in machine.run_as_user(QUICK_START.format("t4p"))
    machine.run_as_user("sudo apt-get remove --yes t4p")
    assert not (machine.root / "usr/share/t4p").exists()


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_from_a_clone_that_is_removed_after_the_installation(tmp_path, suite):
    machine = Machine(tmp_path / "root", suite)
    if suite == "bookworm":
        # libgit2 from the backports has to fit the security updates of its dependencies.
        (machine.root / "etc/apt/sources.list.d/security.list").write_text(
            f"deb {get_host_mirror('Debian-Security')} bookworm-security main\n")
        machine.run_as_user("sudo apt-get update && sudo DEBIAN_FRONTEND=noninteractive apt-get upgrade -y")
    machine.clone_with_toolchain()
    machine.run_as_user("t4p/scripts/t4p --version && cmake --install t4p/build --prefix ~/prefix && "
                        "rm -rf t4p t4p.git toolchain")
    assert "backports" not in machine.run_as_user("apt-get indextargets")
    assert NUMPY_WHEEL in machine.run_as_user(QUICK_START.format("~/prefix/bin/t4p"))
