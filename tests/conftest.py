import functools
import http.server
import os
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from machines import Sshd
from support import AS_STORE_OWNER, BINARY, TOP, Directory, Project

ORDINARY_ID = 54321


def pytest_configure(config):
    """Parallel workers inherit one directory, so that they share roots."""
    # Under nohup or in a background job, t4p would inherit SIG_IGN for these.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(config, "workerinput"):
        return
    # Not in /tmp, which may be a small tmpfs. The name is as awkward as a user's home can be.
    directory = os.environ["T4P_TEST_ROOT"] = tempfile.mkdtemp(prefix="t4p tést, a:b ", dir="/var/tmp")
    os.chmod(directory, 0o755)
    # In the background: where the disk discards each freed block, removing the roots takes minutes.
    config.add_cleanup(lambda: subprocess.run(["setsid", "--fork", *AS_STORE_OWNER, "rm", "-rf", directory],
                                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


@pytest.fixture(scope="session")
def test_root():
    return Path(os.environ["T4P_TEST_ROOT"])


@pytest.fixture(scope="session")
def stores(test_root):
    """Set T4P_TEST_STORES to a directory to keep the roots from one run to the next."""
    return Path(os.environ.get("T4P_TEST_STORES", test_root))


@pytest.fixture(scope="session")
def store(stores):
    return stores / "store"


@pytest.fixture
def directory(test_root):
    return Path(tempfile.mkdtemp(dir=test_root))


@pytest.fixture
def project(directory):
    """With an empty store."""
    return Project(directory, directory / "store")


@pytest.fixture
def host(directory, store):
    """A root from the host, in the shared store: for what needs the host's programs."""
    return Project(directory, store).use_host()


@pytest.fixture
def native(directory, store):
    """Debian 13 for this machine, without emulation. Unlike `host`, t4p need not list its files."""
    project = Project(directory, store, "board")
    project.use_profile(target={"arch": "x86_64", "cpu": "host"},
                        system={"debian": {"suite": "trixie", "architecture": "amd64"}})
    return project


@pytest.fixture
def pi3(directory, store):
    return Project(directory, store, "pi3-py313")


@pytest.fixture
def pi4(directory, store):
    return Project(directory, store, "pi4-py313")


def make_user_command(test_root, subordinate_ids, user=ORDINARY_ID):
    """The command that runs t4p without root. Under root, the user exists only in a mount namespace."""
    if os.getuid() != 0:
        nobody = ["unshare", f"--map-user={ORDINARY_ID}", f"--map-group={ORDINARY_ID}"]
        return [BINARY] if subordinate_ids else [*nobody, BINARY]
    home = Path(tempfile.mkdtemp(dir=test_root))
    home.chmod(0o755)
    shutil.copytree(BINARY.parent / "share", home / "share")
    shutil.copy(BINARY, home)
    etc = home / "etc"
    (etc / "upper").mkdir(parents=True)
    account = f"ordinary:x:{user}:{user}::/nonexistent:/bin/sh\n"
    (etc / "upper/passwd").write_text(Path("/etc/passwd").read_text() + account)
    first = 3000000 + 65536 * (user - ORDINARY_ID)
    for name in ("subuid", "subgid"):
        (etc / "upper" / name).write_text(f"ordinary:{first}:65536\n" if subordinate_ids else "")
    script = f"""
        here=$PWD && cd "$0" && mount -t overlay -o ro,lowerdir=upper:/etc etc /etc && cd "$here" &&
        exec setpriv --reuid={user} --regid={user} --clear-groups "$@"
        """
    return ["unshare", "--mount", "sh", "-c", script, etc, home / "t4p"]


def make_user_project(directory, store, profile, command, user=ORDINARY_ID):
    store.mkdir(exist_ok=True)
    for path in (store, directory):
        if os.getuid() == 0:
            os.chown(path, user, user)
    return Project(directory, store, profile, command)


@pytest.fixture
def pizero(test_root, stores, directory):
    """Debian 12 armel on an arm1176, always built by an ordinary user."""
    return make_user_project(directory, stores / "store of a user", "pizerow-armel-py311",
                             make_user_command(test_root, True))


@pytest.fixture
def cluster(test_root, stores, directory):
    """As on a cluster's login node: a user with no subordinate ids."""
    return make_user_project(directory, stores / "store on a cluster", "board",
                             make_user_command(test_root, False))


@pytest.fixture
def from_host(cluster):
    return cluster.use_host()


@pytest.fixture
def isolated_project(project):
    """A store of the test's own, which it may fill, clean or break. The host is the root that costs least."""
    return project.use_host()


@pytest.fixture
def board(tmp_path_factory):
    running = Sshd(tmp_path_factory.mktemp("sshd"), Path("/nonexistent"), "board")
    yield running
    running.stop()


class Server(Directory):
    """Serves a directory on loopback."""

    def __init__(self, directory, certificate=None):
        super().__init__(directory)
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
        self.http = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        if certificate:
            self.url = f"https://localhost:{self.http.server_port}"
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.http.socket = context.wrap_socket(self.http.socket, server_side=True)
        threading.Thread(target=self.http.serve_forever, args=[0.02], daemon=True).start()


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path)
    yield running
    running.http.shutdown()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, for loopback. Its key lies beside it."""
    file = tmp_path_factory.mktemp("tls") / "loopback.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=loopback",
                    "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-out", file,
                    "-keyout", file.with_suffix(".key")], check=True, capture_output=True)
    return file


@pytest.fixture
def tls_server(tmp_path_factory, certificate):
    running = Server(tmp_path_factory.mktemp("served"), certificate)
    yield running
    running.http.shutdown()


class Site(Directory):
    """tests/unit/fetch/server.py: files, git, a proxy, and their faults."""

    def __init__(self, directory, certificate=None):
        super().__init__(directory)
        (directory / "files").mkdir()
        tls = [certificate, certificate.with_suffix(".key")] if certificate else []
        self.process = subprocess.Popen([sys.executable, TOP / "tests/unit/fetch/server.py", directory, *tls],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        port = int(self.process.stdout.readline())
        self.url = f"https://localhost:{port}" if certificate else f"http://127.0.0.1:{port}"


@pytest.fixture
def site(tmp_path_factory):
    running = Site(tmp_path_factory.mktemp("site"))
    yield running
    running.process.communicate()


@pytest.fixture
def tls_site(tmp_path_factory, certificate):
    running = Site(tmp_path_factory.mktemp("site"), certificate)
    yield running
    running.process.communicate()
