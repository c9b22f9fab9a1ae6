"""Sources from a package index on loopback."""

import json

import pytest
from pip_index import publish_source, publish_wheel


@pytest.fixture
def user(from_host, server):
    from_host.use_profile(pip_index=f"{server.url}/simple".replace("//", "//me:secret@"))
    return from_host


def publish(server, version, attributes="", **keys):
    return publish_source(server, "Some_Tool", version, {"version": version}, attributes, **keys)


def fetch_version(user, *arguments, version=None, **source):
    keys = {"version": version} if version else {}
    return user.output("cat version", *arguments, source={"pypi": "some.tool", **source}, **keys)[0]


def get_error_message(user, code=2, **source):
    user.script("true", source={"pypi": "some-tool", **source})
    error = user.build(code=code).err
    assert "secret" not in error
    return error


def test_the_version_is_chosen_as_pip_would(user, server):
    releases = {"1.9": "", "1.10": 'data-requires-python="&gt;=3.6, !=3.7.*"', "1.2": "",
                "2.0": "data-yanked", "3.0": 'data-requires-python="&gt;=4"', "4.0rc1": ""}
    for version, attributes in releases.items():
        publish(server, version, attributes)
    assert fetch_version(user) == "1.10"
    assert fetch_version(user, version="1.2") == "1.2"
    assert fetch_version(user, pypi="some-tool<1.10,>1") == "1.9"
    assert fetch_version(user, pypi="some-tool==2.0") == "2.0"
    assert fetch_version(user, pypi="some-tool>3") == "4.0rc1"
    assert "no source archive of some-tool==3.0 is for Python 3." in get_error_message(
        user, pypi="some-tool==3.0")
    assert "has been yanked" in get_error_message(user, pypi="some-tool~=2.0")
    assert "the index has no source archive of some-tool==7" in get_error_message(user, pypi="some-tool==7")
    assert "404" in get_error_message(user, code=1, pypi="other")


def test_the_store_and_the_lock_file_pin_it(user, server):
    digest = publish(server, "1.0")
    assert fetch_version(user) == "1.0"
    lock = user.run_with_profile("lock", "demo").out.strip()
    assert json.loads((user.directory / lock).read_text())["pypi"] == {"some.tool": digest}
    publish(server, "2.0")
    assert fetch_version(user) == "1.0"
    assert fetch_version(user, "--refresh") == "2.0"
    server.http.shutdown()
    assert fetch_version(user, "--locked", "--offline") == "1.0"


def test_nothing_is_taken_without_the_right_hash(user, server):
    old, bare = publish(server, "1.0"), publish(server, "2.0", hashed=False)
    publish(server, "1.1")
    assert fetch_version(user, pypi="some-tool<2", sha256=old) == "1.0"
    # The store has the old file by now, and must not serve it for another version.
    assert "the sha256 of Some_Tool-1.1.tar.gz is " in get_error_message(user, pypi="some-tool==1.1",
                                                                         sha256=old)
    assert "the index gives no SHA-256 for Some_Tool-2.0.tar.gz" in get_error_message(user)
    assert f"its sha256 is {bare}" in get_error_message(user, code=1, pypi="some-tool==2.0", sha256=old)
    assert fetch_version(user, sha256=bare) == "2.0"
    (server.directory / "files/Some_Tool-1.1.tar.gz").write_text("changed")
    assert "its sha256 is " in get_error_message(user, code=1, pypi="some-tool==1.1")


def test_a_page_cannot_name_a_file_of_this_machine(user, server):
    digest = publish(server, "1.0")
    server.write("simple/some-tool/index.html",
                 f'<a href="file://{server.directory}/files/Some_Tool-1.0.tar.gz#sha256={digest}">')
    assert "the index has no source archive" in get_error_message(user)


def test_a_new_recipe_builds_with_its_requirements(user, server):
    publish_wheel(server, "helper", "1.5")
    digest = publish_source(server, "demo", "1.5", {
        "pyproject.toml": """[build-system]
            requires = ["setuptools >= 40", "helper >= 1", "pywin32; os_name == 'nt'"]""",
        "setup.py": "import helper, setuptools\n"
                    "setuptools.setup(name='demo', version=helper.VERSION, py_modules=['demo'])",
        "demo.py": ""})
    assert user.run_with_profile("new", "recipe", "--from-pypi", "Demo>=1").out == "recipes/demo.yaml\n"
    text = (user.directory / "recipes/demo.yaml").read_text()
    assert f'version: "1.5"\nsource:\n  pypi: demo\n  sha256: {digest}\n' in text
    assert "pip: [helper>=1]" in text
    assert user.build().json["artifacts"][0]["path"].endswith("demo-1.5-py3-none-any.whl")
    publish_source(server, "demo", "1.6", {"setup.py": ""})
    user.run_with_profile("new", "recipe", "later", "--from-pypi", "Demo>=1")
    assert 'version: "1.6"' in (user.directory / "recipes/later.yaml").read_text()
