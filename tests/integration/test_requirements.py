"""Reading and resolving requirements, as `plan` shows them."""

import base64
import http.server
import json
import threading

import pytest
from pip_index import publish_source, publish_wheel
from support import git


@pytest.fixture
def user(project, server):
    """Its root is an image, which `plan` does not fetch."""
    project.profile = "board"
    project.use_profile(
        target={"arch": "armv7l", "cpu": "cortex-a7", "python": "3.11"},
        system={"image": "localhost/absent", "manager": "apt"},
        pip_index=f"{server.url}/simple",
    )
    for version in ("1.0", "2.0"):
        publish_wheel(server, "base", version)
    publish_wheel(server, "fast", "1.0")
    publish_wheel(
        server, "app", "1.0", ["base", "fast; extra == 'speed'", "absent; platform_machine == 'x86_64'"]
    )
    return project


def plan(user, *arguments, code=0):
    return user.run_with_profile("plan", *arguments, "--json", code=code)


def list_wheels(user, *arguments):
    return sorted(
        step["sources"][0].partition(",")[0].rpartition("/")[2].removesuffix(".whl")
        for name, step in plan(user, *arguments).steps.items()
        if name.endswith("/wheel")
    )


def list_releases(user, *arguments):
    return ["-".join(name.split("-")[:2]) for name in list_wheels(user, *arguments)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_requirements_file_is_read_as_pip_does(user, encoding):
    user.write("more/limits.txt", "base<2")
    user.write("more/inner.txt", "-c limits.txt\nApp[Speed] \\\n  >=1  # Note.")
    (user.directory / "r.txt").write_bytes(
        "# Café\r\n\r\n-r more/inner.txt\r\nabsent ; sys_platform == 'win32'\r\n".encode(encoding)
    )
    assert list_releases(user, "-r", "r.txt") == ["app-1.0", "base-1.0", "fast-1.0"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("base\nbase=1", "r.txt:2:1: error: invalid requirement 'base=1'"),
        ("--frobnicate", "r.txt:1:1: error: invalid option"),
        ("-r r.txt", "r.txt includes itself"),
        ("-r absent.txt", "there is no requirements file absent.txt"),
        ("# Nothing.", "there are no requirements"),
        ("--extra-index-url ${T4P_UNSET}\nbase", "the variable T4P_UNSET is not set"),
        ("base==1.0\nbase<1", "r.txt:1 requires base==1.0\n  r.txt:2 requires base<1"),
        ("./absent", "there is no file or directory absent"),
        ("base --hash=md5:1", "--hash is 'md5:1'; expected 'sha256:'"),
        ("absent", "there is no project absent in http://127.0.0.1"),
        ("base==1.0\nbase==2.0", "r.txt:1 requires base==1.0\n  r.txt:2 requires base==2.0"),
    ],
)
def test_an_invalid_requirements_file_is_explained(user, text, message):
    user.write("r.txt", text)
    assert message in plan(user, "-r", "r.txt", code=2).err


def test_a_requirement_that_cannot_be_met_is_named_with_its_cause(user):
    user.write("r.txt", "--no-binary fast\nfast\nbase==9\napp==1.0")
    error = plan(user, "-r", "r.txt", code=1).err
    assert "--no-binary excludes its wheels" in error and "the newest usable versions are 2.0, 1.0" in error


def test_a_dependency_that_cannot_be_met_fails_only_the_package_that_asks_for_it(user, server):
    publish_wheel(server, "eager", "1.0", ["base>=9"])
    error = plan(user, "eager", "base", code=1).err
    assert "error: eager: base>=9 has neither" in error and "base: " not in error


def test_an_amendment_excludes_published_wheels_only_if_it_changes_the_build(user):
    user.write("recipes/base.yaml", "name: base\namend: true\npackages: {build: []}\ntest: [{run: 'true'}]")
    assert list_releases(user, "base") == ["base-2.0"]
    user.write("recipes/base.yaml", "name: base\namend: true\nenv: {A: b}")
    assert "the recipe base changes its build" in plan(user, "base", code=1).err


def test_the_resolver_backtracks_and_names_the_causes_of_a_conflict(user, server):
    publish_wheel(server, "picky", "1.0", ["base<2"])
    publish_wheel(server, "picky", "2.0", ["base>=2"])
    assert list_releases(user, "picky", "base==1.0") == ["base-1.0", "picky-1.0"]
    error = plan(user, "picky==2.0", "base==1.0", code=2).err
    assert "picky 2.0 requires base>=2" in error and "the command line requires base==1.0" in error


def test_a_second_index_supplies_the_wheel_for_the_board(user, server, tls_server, certificate):
    for tag in ("cp311-cp311-manylinux_2_17_x86_64", "cp312-cp312-linux_armv7l"):
        publish_wheel(server, "compiled", "2.0", tag=tag)
    publish_wheel(tls_server, "compiled", "1.0", tag="cp311-cp311-linux_armv7l")
    user.env["SSL_CERT_FILE"] = str(certificate)
    assert list_wheels(user, "compiled", "--extra-index-url", f"{tls_server.url}/simple") == [
        "compiled-1.0-cp311-cp311-linux_armv7l"
    ]


def test_versions_stay_pinned_until_refresh_also_when_the_file_changes(user, server):
    user.write("r.txt", "base")
    assert list_releases(user, "-r", "r.txt") == ["base-2.0"]
    publish_wheel(server, "base", "3.0")
    user.write("r.txt", "base\nfast")
    assert list_releases(user, "-r", "r.txt") == ["base-2.0", "fast-1.0"]
    assert list_releases(user, "-r", "r.txt", "--refresh") == ["base-3.0", "fast-1.0"]


def test_hashes_select_files_and_are_then_mandatory(user, server):
    digest = publish_wheel(server, "signed", "1.0")
    publish_wheel(server, "signed", "2.0")
    user.write("r.txt", f"signed --hash=sha256:{digest}")
    assert list_releases(user, "-r", "r.txt") == ["signed-1.0"]
    user.write("r.txt", f"signed --hash=sha256:{digest}\nbase")
    assert "have hashes, but not for base" in plan(user, "-r", "r.txt", code=2).err


def test_pyproject_and_pylock_are_requirements_files(user, server):
    user.write("pyproject.toml", "[project]\nname = 'mine'\ndependencies = ['base<2']")
    assert list_releases(user, "-r", "pyproject.toml") == ["base-1.0"]
    digest = publish_wheel(server, "locked", "1.0")
    user.write(
        "pylock.toml",
        f"""
        lock-version = "1.0"
        [[packages]]
        name = "locked"
        version = "1.0"
        [[packages.wheels]]
        url = "{server.url}/simple/locked/locked-1.0-py3-none-any.whl"
        hashes = {{sha256 = "{digest}"}}
        [[packages]]
        name = "absent"
        marker = "'test' in extras"
        """,
    )
    assert list_releases(user, "-r", "pylock.toml", "--index-url", "file:///absent") == ["locked-1.0"]


def test_build_requirements_keep_their_bounds_and_are_not_delivered(user, server):
    publish_source(server, "source", "1.0", {"pyproject.toml": "build-system.requires = ['base<2', 'fast']"})
    steps = plan(user, "source", "base").steps
    assert steps["source/environment"]["summary"].endswith(": base@1.0, fast")
    assert {name for name in steps if name.endswith("/test")} == {
        "base/test",
        "source/test",
        "wheelhouse/test",
    }


def test_a_git_url_is_checked_out_at_its_revision(user):
    repository = user.write(
        "repository/sub/pyproject.toml",
        """
        project = {name = "tool", version = "1", dependencies = ["fast"]}
        build-system.requires = []""",
    ).parent.parent
    git(repository, "init")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "First")
    git(repository, "tag", "v1")
    git(repository, "rm", "-r", "sub")
    git(repository, "commit", "-m", "Second")
    url = f"git+{repository.as_uri()}"
    assert {"tool/python-wheel", "fast/test"} <= set(plan(user, f"{url}@v1#subdirectory=sub").steps)
    assert "cannot fetch v2 of file:" in plan(user, f"tool @ {url}@v2", code=1).err


@pytest.fixture
def private_index(server):
    """Speaks only PEP 691, and only with a password."""
    wheel = server.directory / "simple/secret/secret-1.0-py3-none-any.whl"
    page = {
        "files": [
            {
                "filename": wheel.name,
                "url": f"/{wheel.name}",
                "hashes": {"sha256": publish_wheel(server, "secret", "1.0")},
            }
        ]
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            is_authorized = (
                self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:hun/ter2').decode()}"
            )
            self.send_response(200 if is_authorized else 401)
            self.end_headers()
            self.wfile.write(wheel.read_bytes() if self.path.endswith(".whl") else json.dumps(page).encode())

    running = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
    yield f"127.0.0.1:{running.server_port}"
    running.shutdown()


@pytest.mark.parametrize("source", ["url", "file", "netrc"])
def test_credentials_are_sent_and_never_stored(user, private_index, source):
    assert (
        "refuses access with HTTP 401"
        in plan(user, "secret", "--index-url", f"http://{private_index}", code=1).err
    )
    user.write("r.txt", f"--extra-index-url http://me:hun/ter2@{private_index}" * (source == "file"))
    if source == "netrc":
        user.env["NETRC"] = str(user.write("netrc", "machine 127.0.0.1 login me password hun/ter2"))
    result = plan(
        user,
        "-r",
        "r.txt",
        "secret",
        "--index-url",
        f"http://{'me:hun/ter2@' * (source == 'url')}{private_index}",
    )
    assert "secret/wheel" in result.steps and "ter2" not in result.out + result.err
    assert not any(b"ter2" in file.read_bytes() for file in user.store.rglob("*") if file.is_file())
