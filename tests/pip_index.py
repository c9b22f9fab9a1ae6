"""A package index for pip on loopback."""

import base64
import hashlib
import html
import io
import json
import tarfile
import uuid
import zipfile


def publish_wheel(server, name, version, requires=(), tag="py3-none-any", files=None):
    """Its one module has a VERSION, unless `files` replace it. Returns the wheel's hash."""
    file = server.directory / "simple" / name / f"{name}-{version}-{tag}.whl"
    file.parent.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(file, "w") as wheel:
        for path, content in (files or {f"{name}.py": f"VERSION = {version!r}\n"}).items():
            wheel.writestr(path, content)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
                       + "".join(f"Requires-Dist: {line}\n" for line in requires))
        is_pure = str(tag.endswith("any")).lower()
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: {is_pure}\nTag: {tag}\n")
        members = [*wheel.namelist(), f"{info}/RECORD"]
        digests = {member: base64.urlsafe_b64encode(hashlib.sha256(wheel.read(member)).digest()).decode()
                   for member in members[:-1]}
        wheel.writestr(members[-1], f"{members[-1]},,\n" + "".join(
            f"{member},sha256={digest.rstrip('=')},{wheel.getinfo(member).file_size}\n"
            for member, digest in digests.items()))
    if (file.parent / "index.html").exists():
        with (file.parent / "index.html").open("a") as page:
            page.write(f'<a href="{file.name}">{file.name}</a><br>\n')
    return hashlib.sha256(file.read_bytes()).hexdigest()


def publish_source(server, name, version, files, attributes="", hashed=True):
    """Adds a link to the project's page. Returns the archive's hash."""
    top = f"{name}-{version}"
    file = server.directory / "files" / f"{top}.tar.gz"
    file.parent.mkdir(exist_ok=True)
    with tarfile.open(file, "w:gz") as archive:
        for path, text in {"PKG-INFO": f"Name: {name}\nVersion: {version}\n", **files}.items():
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    page = server.directory / "simple" / name.lower().replace("_", "-") / "index.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    link = html.escape(f"../../files/{file.name}" + (f"#sha256={digest}" if hashed else ""))
    with page.open("a") as text:
        text.write(f'<a href="{link}" {attributes}>{file.name}</a><br>\n')
    return digest


# A back end that costs no time: it packs NAME.py, with the requirements that only it knows.
BACK_END = """
import os, zipfile
def get_requires_for_build_wheel(settings=None):
    return %(build_requires)r
def build_wheel(directory, settings=None, metadata=None):
    %(code)s
    file, info = "%(name)s-1.0-py3-none-any.whl", "%(name)s-1.0.dist-info/"
    with zipfile.ZipFile(os.path.join(directory, file), "w") as wheel:
        wheel.writestr("%(name)s.py", %(module)r)
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: %(name)s\\nVersion: 1.0\\n"
                       + "".join(f"Requires-Dist: {line}\\n" for line in %(requires)r))
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "RECORD", "")
    return file
"""


def make_source(name, code="pass", module="", requires=(), build_requires=(), declared=(), pyproject=""):
    return {
        "pyproject.toml": f"build-system = {{requires = {json.dumps(declared)}, build-backend = 'back', "
        f"backend-path = ['.']}}\n{pyproject}",
        "back.py": BACK_END
        % {**locals(), "requires": list(requires), "build_requires": list(build_requires)},
        "unique": str(uuid.uuid4()),
    }
