"""Other machines, in network namespaces of the test's own: a Redis server, and workers behind sshd."""

import ipaddress
import os

import shlex
import socket
import subprocess
import time
from pathlib import Path

from support import BINARY


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Redis:
    def __init__(self, directory, password):
        self.port = find_free_port()
        self.url = f"redis://:{password}@localhost:{self.port}"
        self.client = ["redis-cli", "-p", str(self.port), "--no-auth-warning", "-a", password]
        # One program under two names; this one comes without a system service.
        self.process = subprocess.Popen([
            "redis-server", "--bind", "127.0.0.1", "--port",
            str(self.port), "--requirepass", password, "--save", ""], executable="redis-check-rdb",
                                        cwd=directory, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.run_with_profile("ping") == "PONG", "Redis answers")

    def run_with_profile(self, command):
        return subprocess.run([*self.client, command], capture_output=True, text=True).stdout.strip()


class Sshd:
    """Lets the test's user in by key. `ssh` in `self.path` knows it as `name`.

    Under root it has a network namespace of its own, at the far end of a veth pair.
    """

    def __init__(self, directory, store, name="worker"):
        self.directory, self.name = directory, name
        for key in ("host", "client"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / key], check=True)
        self.port, self.address, self.inside = find_free_port(), "127.0.0.1", []
        if os.getuid() == 0:
            self.make_network()
        self.serve_with(f'exec {shlex.quote(str(BINARY))} "$@"', store)
        (directory / "sshd_config").write_text(f"""
            ListenAddress {self.address}:{self.port}
            HostKey {directory}/host
            AuthorizedKeysFile {directory}/client.pub
            PasswordAuthentication no
            StrictModes no
            UsePAM yes
            PidFile none
            SetEnv PATH={directory}/served:/usr/bin:/bin
            """)
        (directory / "known").write_text(f"{name} {(directory / 'host.pub').read_text()}")
        (directory / "ssh_config").write_text(f"""
            Host {name}
            HostName {self.address}
            Port {self.port}
            HostKeyAlias {name}
            IdentityFile {directory}/client
            UserKnownHostsFile {directory}/known
            """)
        self.path = self.script("bin/ssh", f'exec /usr/bin/ssh -F {directory}/ssh_config "$@"').parent
        self.process = subprocess.Popen([
            *self.inside, "/usr/sbin/sshd", "-D", "-f", directory / "sshd_config", "-E", directory / "log"])
        wait_until(lambda: "Server listening" in self.log(), "sshd listens")

    def make_network(self):
        Path("/run/sshd").mkdir(exist_ok=True)
        holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self.holder = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.inside = ["nsenter", "--net", "--target", str(self.holder.pid)]
        # One of the 32768 subnets for network tests. The link of an earlier test may still have its own.
        subnet = ipaddress.ip_address("198.18.0.0") + self.holder.pid % 32768 * 4
        link, self.address = f"t4p{self.holder.pid}", str(subnet + 2)

        for side, command in [([], f"link add {link} type veth peer name far netns {self.holder.pid}"),
                              ([], f"address add {subnet + 1}/30 dev {link}"), ([], f"link set {link} up"),
                              (self.inside, f"address add {self.address}/30 dev far"),
                              (self.inside, "link set far up")]:
            subprocess.run([*side, "ip", *command.split()], check=True)

    def script(self, name, text):
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/bash\n{text}\n")
        file.chmod(0o755)
        return file

    def serve_with(self, script, store):
        """What `t4p` is on this machine."""
        self.script("served/t4p", f"export T4P_HOME={shlex.quote(str(store))}\n{script}")

    def log(self):
        file = self.directory / "log"
        return file.read_text() if file.exists() else ""

    def stop(self):
        self.process.terminate()
        self.process.wait()
        if self.inside:
            self.holder.communicate()
