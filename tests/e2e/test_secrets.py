"""No secret reaches a published file, the terminal, a log, a command line or an export."""

import hashlib
import re
import subprocess
import uuid
import zipfile

from pip_index import publish_wheel
from support import find_processes


def test_published_files_and_logs_hold_no_secret(isolated_project, server):
    project = isolated_project
    server.write("data", "content")
    publish_wheel(server, "tool", "1.0")
    project.use_profile(pip_index=f"{server.url}/simple".replace("//", "//me:zz/INDEX/zz@"))
    project.env["DECLARED"] = "zzDECLAREDzz"
    project.pure_wheel(
        before='echo "$DECLARED $npm_config_Password ${{ api_token }}"; : ${{ plain }}; '
               'echo $DECLARED >.netrc',
        secrets=["DECLARED"], env={"npm_config_Password": "zzLOWERzz"}, vars={"api_token": "", "plain": ""},
        packages={"pip": ["tool"]}, source=[{"path": "../src"}, {
            "url": f"{server.url}/data?sig=zzQUERYzz", "into": "data",
            "sha256": hashlib.sha256(b"content").hexdigest()}])
    settings = ["--set", "api_token=zzSETzz", "--set", "plain=yyPLAINyy"]
    result = project.build("demo", *settings)
    assert result.log("demo/pack") == ["*** *** ***"]
    assert "zz" not in result.out + result.err + project.run_with_profile("plan", "demo", *settings).out
    with zipfile.ZipFile(next(project.dist.glob("*.whl"))) as wheel:
        published = [wheel.read(name) for name in wheel.namelist()]
    published += [file.read_bytes() for file in project.dist.glob("*.json")]
    assert len(published) > 5 and not any(
        re.search(rb"zz.?[A-Z]{3,}.?zz|yyPLAIN", text) for text in published)

    assert "contains a secret" in project.run("store", "export", "store.tar.zst").out
    exported = subprocess.run(["zstdcat", project.directory / "store.tar.zst"], capture_output=True).stdout
    assert b"demo.py" in exported and b"zz/INDEX" not in exported and b"zz%2FINDEX" not in exported
    assert not any(f"zz{name}zz".encode() in exported for name in ("DECLARED", "LOWER", "SET", "QUERY"))

    project.env["DECLARED"] = "another value"
    assert project.build("demo", *settings).ran == []


def test_no_command_line_shows_a_value(native):
    word = uuid.uuid4().hex
    native.env["DECLARED"] = f"{word}-1"
    native.script(f"echo waiting now; sleep 600; : {word}", secrets=["DECLARED"], env={"PLAIN": word})
    build = native.start("demo")
    native.wait_for_log("waiting now")
    visible_in = find_processes(word)
    build.terminate()
    build.communicate()
    assert visible_in == []


def test_an_artifact_that_contains_a_secret_is_rejected(native):
    native.pure_wheel(before='echo "# $DECLARED" >>demo.py', secrets=["DECLARED"])
    assert "the secret DECLARED is not set" in native.build(code=2).err
    native.env["DECLARED"] = "hunter22"
    assert "contains the value of the secret DECLARED" in native.build(code=4).err


def test_a_secret_is_found_in_nested_compressed_artifacts(native):
    native.script("echo $DECLARED | gzip >a.gz; python3 -m zipfile -c b.zip a.gz; tar czf c.tar.gz b.zip",
                  secrets=["DECLARED"], artifacts=["c.tar.gz"])
    native.env["DECLARED"] = "hunter22" * 20
    assert "c.tar.gz contains the value of the secret DECLARED" in native.build(code=4).err
