"""A real image registry on loopback."""

import hashlib
import json
import socket
import subprocess
import time

from archive import run

MEDIA = "application/vnd.oci.image."


class Registry:
    def __init__(self, directory, certificate):
        self.directory, self.certificate = directory, certificate
        # Unpacked and not installed, since the package would start a service.
        run("apt-get", "download", "docker-registry", cwd=directory)
        run("dpkg-deb", "--extract", *directory.glob("*.deb"), directory / "program")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        (directory / "config.yml").write_text(json.dumps({
            "version": 0.1, "storage": {"filesystem": {"rootdirectory": str(directory / "data")}},
            "http": {"addr": self.address,
                     "tls": {"certificate": str(certificate), "key": str(certificate.with_suffix(".key"))}}}))
        with open(directory / "log", "w") as log:
            self.process = subprocess.Popen(["program/usr/bin/docker-registry", "serve", "config.yml"],
                                            cwd=directory, stdout=log, stderr=log)
        while "listening on" not in (directory / "log").read_text():
            assert self.process.poll() is None, (directory / "log").read_text()
            time.sleep(0.05)
        (directory / "image/blobs/sha256").mkdir(parents=True)
        (directory / "image/oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')

    def add_blob(self, file, kind):
        with open(file, "rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        size = file.rename(self.directory / "image/blobs/sha256" / digest).stat().st_size
        return {"mediaType": MEDIA + kind, "digest": f"sha256:{digest}", "size": size}

    def add_json(self, value, kind):
        (self.directory / "blob").write_text(json.dumps(value))
        return self.add_blob(self.directory / "blob", kind)

    def push(self, name, layers, environment=()):
        """`layers` come from add_blob. Returns the image's digest."""
        config = self.add_json({
            "architecture": "arm64", "os": "linux", "config": {"Env": list(environment)},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]}},
            "config.v1+json")
        manifest = self.add_json({"schemaVersion": 2, "config": config, "layers": layers}, "manifest.v1+json")
        index = {"schemaVersion": 2, "manifests": [manifest]}
        (self.directory / "image/index.json").write_text(json.dumps(index))
        self.copy("oci:image", name)
        return manifest["digest"]

    def tag(self, name, digest, tag):
        self.copy(f"docker://{self.address}/{name}@{digest}", f"{name}:{tag}")

    def copy(self, origin, name):
        run("skopeo", "copy", "--preserve-digests", origin, f"docker://{self.address}/{name}",
            cwd=self.directory,
            env={"SSL_CERT_FILE": self.certificate, "PATH": "/usr/bin", "HOME": self.directory})
