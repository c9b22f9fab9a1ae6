"""Signed repositories on loopback, for apt, dnf and pacman."""

import hashlib
import shutil
import subprocess


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


class Signed:
    """`keyring` has two keys, but only "right" signs."""

    def __init__(self, server, date=None):
        """With a `date`, it signs on that day with keys that expire a week later."""
        self.date = date
        self.url = server.url
        self.home = server.directory / "gnupg"
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(mode=0o700)
        self.keys = {name: self.make_key(name) for name in ("right", "wrong")}
        self.keyring = server.directory / "keys.gpg"
        self.gpg("--yes", "--output", self.keyring, "--export")

    def gpg(self, *arguments):
        clock = ["--faked-system-time", f"{self.date}T120000!"] if self.date else []
        return run("gpg", *clock, "--homedir", self.home, "--batch", "--passphrase", "", *arguments)

    def make_key(self, name):
        self.gpg("--quick-generate-key", name, "rsa2048", "sign", "1w" if self.date else "never")
        return self.gpg("--with-colons", "--list-keys", name).split("fpr:::::::::")[1][:40]

    def stop_agent(self):
        run("gpgconf", "--homedir", self.home, "--kill", "all")

    def as_repository(self, key="right"):
        """An entry of a profile's `repositories`."""
        return {"name": "ours", "url": self.url,
                "key": {"file": str(self.keyring), "fingerprints": [self.keys[key]]}}


class Archive(Signed):
    """Publishes the .deb files in the server's pool/."""

    def __init__(self, server, suite, architecture, components=("main",)):
        super().__init__(server)
        (server.directory / "pool").mkdir(exist_ok=True)
        packages = run("dpkg-scanpackages", "--hash", "sha256", "pool", cwd=server.directory).encode()
        release = (f"Suite: {suite}\nDate: Thu, 01 Jan 2026 00:00:00 UTC\nArchitectures: {architecture}\n"
                   f"Components: {' '.join(components)}\nSHA256:\n")
        for component in components:
            index = packages if component == "main" else b""
            name = f"{component}/binary-{architecture}/Packages"
            server.write(f"dists/{suite}/{name}", index.decode())
            release += f" {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n"
        server.write(f"dists/{suite}/Release", release)
        directory = server.directory / "dists" / suite
        self.gpg("--local-user", "right", "--yes", "--output", directory / "InRelease", "--clearsign",
                 directory / "Release")
        self.stop_agent()


class RpmRepository(Signed):
    """Has one package, with the files below `tree`."""

    def __init__(self, server, name, tree, signed=True):
        super().__init__(server)
        files = "\n".join(f"/{file.relative_to(tree)}" for file in tree.rglob("*") if not file.is_dir())
        server.write("package.spec",
                     f"Name: {name}\nVersion: 1.0\nRelease: 1\nSummary: -\nLicense: MIT\nAutoReq: no\n"
                     f"%description\n%install\ncp -a '{tree}/.' %buildroot\n%files\n{files}\n")
        run("rpmbuild", "-bb", "--nodeps", f"--define=_topdir {server.directory}",
            "--define=_build_id_links none", f"--dbpath={server.directory}/db",
            server.directory / "package.spec")
        if signed:
            run("rpmsign", "--addsign", f"--define=_gpg_path {self.home}", "--define=_gpg_name right",
                "--define=__gpg /usr/bin/gpg", *server.directory.glob("RPMS/*/*.rpm"))
        run("createrepo_c", server.directory)
        self.stop_agent()


class PacmanRepository(Signed):
    """Has one package, with the files below `tree`."""

    def __init__(self, server, name, tree, signed=True, date=None):
        super().__init__(server, date)
        server.write(".PKGINFO",
                     f"pkgname = {name}\npkgver = 1.0-1\npackager = Tests\narch = any\nsize = 1\n")
        package = server.directory / f"{name}-1.0-1-any.pkg.tar.gz"
        run("tar", "-czf", package, "--owner=0", "--group=0", "-C", server.directory, ".PKGINFO",
            "-C", tree, "usr")
        if signed:
            self.gpg("--local-user", "right", "--detach-sign", package)
        run("repo-add", server.directory / "ours.db.tar.gz", package)
        self.stop_agent()
