"""A compiler cache that stores share, and workers over SSH."""

import base64
import http.server
import re
import shlex
import threading
import uuid

import pytest
from pip_index import make_source, publish_source
from machines import Redis, Sshd, find_free_port, wait_until
from support import BINARY, find_processes

SOURCE = """
    #include <map>
    #include <string>
    #include "twice.h"
    const char* id_%(n)s = "%(id)s";
    int count_%(n)s(std::map<std::string, int>& seen) { return TWICE(seen[__FILE__]) + __LINE__; }
    """
PASSWORD = "s3cret/@:#?|%41"
# The local cache is empty, as in a new store.
COMPILE = """T4P_COMPILER_CACHE=/dev/shm/cache T4P_NO_DEBUG_INFO=1 \\
    make -s -j$T4P_JOBS CXXFLAGS='-O2 -g -MD' %s"""


def compile_sources(project, count, *arguments):
    """Each call compiles anew. Returns the result, and the objects."""
    objects = [f"{n}.o" for n in range(count)]
    project.write("src/twice.h", "#define TWICE(x) ((x) + (x))")
    for n in range(count):
        project.write(f"src/{n}.cpp", SOURCE % {"n": n, "id": project.directory.name})
    project.script(COMPILE % " ".join(objects) + f" # {uuid.uuid4()}", artifacts=["*.o"])
    result = project.build("demo", *arguments)
    return result, [(project.dist / name).read_bytes() for name in objects]


def get_note(result):
    return result.steps["demo/script"]["note"]


class CacheRequestHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def send_entry(self, with_body):
        self.server.hosts.add(self.headers["Host"].split(":")[0])
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body if with_body and body else b"")

    def do_GET(self):
        self.send_entry(True)

    def do_HEAD(self):
        self.send_entry(False)

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_authorized = self.headers["Authorization"] == "Basic " + base64.b64encode(
            f"user:{PASSWORD}".encode()).decode()
        if is_authorized:
            self.server.files[self.path] = body
        self.send_response(201 if is_authorized else 401)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture(params=["directory", "http", "redis"])
def cache(request, tmp_path):
    if request.param == "directory":
        yield str(tmp_path / "shared cache")
    elif request.param == "http":
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), CacheRequestHandler)
        server.files, server.hosts = {}, set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://user:{PASSWORD}@localhost:{server.server_port}/objects"
        server.shutdown()
        assert server.hosts == {"localhost"} and all(path.startswith("/objects/") for path in server.files)
    else:
        redis = Redis(tmp_path, PASSWORD)
        yield redis.url
        redis.process.kill()


def test_a_shared_cache_hits_for_a_store_that_has_compiled_nothing(pi3, cache):
    first, objects = compile_sources(pi3, 1, "--cache", cache)
    assert get_note(first) == "1 compile(s), 0 from the cache"
    second, fetched = compile_sources(pi3, 1, "--cache", cache)
    assert get_note(second) == "1 compile(s), 1 from the cache"
    assert fetched == objects and "s3cret" not in second.out + second.err


# Sends one request to the relay, as the launcher does, and prints the payload of the response.
CACHE_REQUEST = """t4p-host-python -c '
import socket, struct
connection = socket.create_connection(("127.0.0.1", 61001))
payload = b"%(payload)s"
connection.sendall(struct.pack("II64s", 1 if payload else 0, len(payload), b"0" * 64) + payload)
response = connection.makefile("rb")
print(response.read(struct.unpack("II64s", response.read(72))[1]))'"""


def test_a_recipe_cannot_replace_the_shared_entry_of_another(pi3, cache):
    def send_request(name, payload=""):
        pi3.script(CACHE_REQUEST % {"payload": payload}, name=name)
        return pi3.build(name, "--cache", cache).log(f"{name}/script")

    send_request("demo", "from demo")
    send_request("other", "from other")
    assert send_request("demo") == ["b'from demo'"]


def test_a_local_hit_is_copied_to_the_shared_cache(pi3, tmp_path):
    pi3.write("src/a.c", f'const char* id = "{uuid.uuid4()}";')
    pi3.output("gcc -c a.c")
    pi3.output("gcc -c a.c; true", "--cache", str(tmp_path))
    pi3.script("T4P_COMPILER_CACHE=/dev/shm/cache gcc -c a.c")
    assert get_note(pi3.build("demo", "--cache", str(tmp_path))) == "1 compile(s), 1 from the cache"


def test_the_cache_password_is_in_no_file_or_variable_of_the_launcher(pi3, cache):
    script = """{ env; cat "$(command -v gcc)" /etc/hosts /proc/1/cmdline; } | grep -c 's3cre[t]' || true"""
    assert pi3.output(script, "--cache", cache) == ["0"]


@pytest.mark.parametrize("cache", ["http", "redis"], indirect=True)
def test_a_refused_password_is_reported_and_the_build_continues(pi3, cache):
    pi3.script("true")
    error = pi3.build("demo", "--cache", cache.replace(PASSWORD, "s3cret/wrong")).err
    assert re.search(r"continuing without the shared cache: localhost port \d+ refused the password", error)
    assert "s3cret" not in error


def test_an_unreachable_cache_is_reported_and_the_build_continues(pi3):
    port = find_free_port()
    result, _ = compile_sources(pi3, 1, "--cache", f"redis://127.0.0.1:{port}")
    assert f"without the shared cache: cannot connect to 127.0.0.1 port {port}" in result.err
    result, _ = compile_sources(pi3, 1, "--cache", f"redis://127.0.0.1:{port}", "--offline")
    assert "shared cache" not in result.err


def test_with_a_cache_a_step_reaches_no_other_server(pi3, server):
    other = f"/dev/tcp/127.0.0.1/{server.http.server_port}"
    script = f"""
        (: <>{other}) 2>/dev/null || echo refused
        (: <>/dev/tcp/127.0.0.1/61001) && echo relayed
        """
    assert pi3.output(script, "--cache", server.url) == ["refused", "relayed"]


@pytest.mark.parametrize("option, value, message", [
    ("--cache", "https://user:s3cret@localhost/", "or an http:// or redis:// URL"),
    ("--cache", "redis://localhost|read-only", "or an http:// or redis:// URL"),
    ("--cache", "redis://:s3cret", "or an http:// or redis:// URL"),
    ("--cache", "localhost:6379", "write redis://HOST:PORT or http://HOST:PORT"),
    ("--cache", "user:s3cret/@localhost", "--cache 'localhost' has no URL scheme"),
    ("--workers", "a,-oProxyCommand=x", "takes [USER@]HOST[/JOBS], not '-oProxyCommand=x'"),
    ("--workers", "a/many", "takes [USER@]HOST[/JOBS], not 'a/many'")])
def test_a_bad_cache_or_worker_is_refused(project, option, value, message):
    error = project.run_with_profile("plan", "numpy", option, value, code=2).err
    assert message in error and "s3cret" not in error


@pytest.fixture
def worker(pi3, tmp_path):
    pi3.output("true")  # The worker cannot reach a mirror, and finds its native tools in the store.
    sshd = Sshd(tmp_path, pi3.store)
    pi3.env["PATH"] = f"{sshd.path}:{pi3.env['PATH']}"
    yield sshd
    sshd.stop()


def test_a_workers_objects_are_the_same(pi3, worker):
    _, local = compile_sources(pi3, 2)
    result, remote = compile_sources(pi3, 2, "--workers", "worker/2", "--jobs", "1")
    assert get_note(result) in [f"2 compile(s), 0 from the cache, {n} on workers" for n in (1, 2)]
    assert remote == local
    assert "Accepted publickey" in worker.log()
    wait_until(lambda: not find_processes(f"{worker.directory}/ssh_config"), "ssh has ended with the build")


def test_a_host_of_the_targets_architecture_uses_workers_and_gets_the_same_objects(native, tmp_path):
    _, local = compile_sources(native, 2)
    # The worker cannot reach a mirror, and finds its native tools in the store.
    native.run("worker", "--suite", "trixie", "--architecture", "amd64")
    sshd = Sshd(tmp_path, native.store)
    native.env["PATH"] = f"{sshd.path}:{native.env['PATH']}"
    try:
        assert native.build("demo", "--workers", "worker/2").steps["demo/script"]["status"] == "cached"
        result, remote = compile_sources(native, 2, "--workers", "worker/2", "--jobs", "1")
    finally:
        sshd.stop()
    assert re.search(r"[12] on workers", get_note(result)) and remote == local


def test_a_precompiled_header_compiles_locally_and_its_users_on_a_worker(pi3, worker):
    pi3.write("src/all.hxx", "#include <map>\n#include <string>\n")
    pi3.write("src/a.cpp", "int size(std::map<std::string, int>& seen) { return seen[__func__]; }")
    pi3.write("src/empty.cxx", "")
    objects = []
    for options in ([], ["--workers", "worker/2"]):
        pi3.script(f"""
            export T4P_COMPILER_CACHE=/dev/shm/cache  # {len(options)}
            c++ -O2 -x c++-header -include $PWD/all.hxx -MD -o all.hxx.gch -c empty.cxx
            c++ -O2 -Winvalid-pch -include $PWD/all.hxx -MD -c a.cpp
            """, artifacts=["a.o"])
        result = pi3.build("demo", *options)
        objects.append((pi3.dist / "a.o").read_bytes())
    assert get_note(result).endswith(", 1 on workers") and objects[0] == objects[1]


def test_files_that_a_worker_lacks_are_inputs_of_the_cache(pi3, worker):
    pi3.write("src/a.c", f'// {uuid.uuid4()}\n__asm__(".data\\n.inc" "bin \\"payload\\"\\n.text");\n')
    pi3.script("""
        for value in OLD NEW OLD; do
          echo $value >payload; gcc -c a.c 2>/dev/null; grep -ao 'OLD\\|NEW' a.o
        done
        """)
    result = pi3.build("demo", "--workers", "worker/2")
    assert result.log("demo/script") == ["OLD", "NEW", "OLD"]
    assert get_note(result).startswith("3 compile(s), 1 from the cache")


def test_a_workers_object_is_cached_until_a_precompiled_header_appears(pi3, worker):
    pi3.write("src/a.c", f'// {uuid.uuid4()}\n#include "value.h"\nconst char* value = VALUE;\n')
    pi3.write("src/value.h", '#define VALUE "OLD"\n')
    pi3.write("src/other.h", '#define VALUE "NEW"\n')
    pi3.script("""
        compile() { gcc -c a.c 2>/dev/null; grep -ao 'OLD\\|NEW' a.o; }
        compile; compile; gcc other.h -o value.h.gch; compile
        """)
    result = pi3.build("demo", "--workers", "worker/2")
    assert result.log("demo/script") == ["OLD", "OLD", "NEW"]
    assert get_note(result) == "3 compile(s), 1 from the cache, 1 on workers"


def serve_steps_with(worker, store, assignment):
    worker.serve_with(f'[[ $* != *--step* ]] || {assignment}; exec {shlex.quote(str(BINARY))} "$@"', store)


def build_two_packages(project, server):
    """The first to start waits here, so that the second goes to the worker. Returns the notes and logs."""
    for name in ("one", "two"):
        publish_source(server, name, "1.0", make_source(name, "import time; time.sleep(3); print('built')"))
    project.write("requirements.txt", "one\ntwo\n")
    index = ["--index-url", f"{server.url}/simple"]
    result = project.build("-r", "requirements.txt", *index, "--workers", "worker/1")
    assert sorted(wheel.name[:3] for wheel in project.dist.glob("*.whl")) == ["one", "two"]
    steps = ["one/python-wheel", "two/python-wheel"]
    notes = sorted(result.steps[step].get("note", "") for step in steps)
    return result, notes, [result.log(step) for step in steps]


def test_a_whole_package_is_built_on_a_worker_that_lacks_the_root(pi3, worker, server, directory):
    serve_steps_with(worker, pi3.store, "T4P_HOME=" + shlex.quote(str(directory / "worker")))
    _, notes, logs = build_two_packages(pi3, server)
    assert notes == ["", "on the worker worker"]
    assert logs == [["built"], ["built"]]
    assert any((directory / "worker/v1/checkpoints").glob("*/fs/usr/bin/gcc"))


def test_a_package_is_built_locally_if_the_worker_has_another_qemu(pi3, worker, server):
    path = shlex.quote(str(worker.script("other/qemu-arm-static", "").parent))
    serve_steps_with(worker, pi3.store, f"PATH={path}:$PATH")
    result, notes, _ = build_two_packages(pi3, server)
    assert notes == ["", ""]
    assert "worker 'worker' gets no more whole packages: its t4p or its qemu is not the same" in result.err


def test_a_worker_with_another_toolchain_is_refused(pi3, worker):
    # It reports a later GCC.
    worker.serve_with(f"""{shlex.quote(str(BINARY))} "$@" | sed 's/"gcc-14-base":"[^"]*/&+b9/'""", pi3.store)
    result, _ = compile_sources(pi3, 1, "--workers", "worker")
    assert "skipping worker 'worker': its toolchain differs: gcc-14-base is" in result.err
    assert get_note(result) == "1 compile(s), 0 from the cache"
    error = pi3.run("worker", "--suite", "trixie", "--architecture", "armhf", "--compiler", "0", code=3).err
    assert "this worker's toolchain differs from the one that --compiler names" in error


def test_the_compiles_of_a_lost_worker_run_locally(pi3, worker):
    _, local = compile_sources(pi3, 2)
    # It responds to the query, and is killed during each compile.
    worker.serve_with(f"""[[ $* = *--compiler* ]] && head -c 1000 >/dev/null && kill -9 $PPID
                          exec {shlex.quote(str(BINARY))} "$@" """, pi3.store)
    result, objects = compile_sources(pi3, 2, "--workers", "worker/2")
    assert get_note(result) == "2 compile(s), 0 from the cache, 0 on workers" and objects == local


def test_a_worker_that_rejects_the_key_is_skipped(pi3, worker):
    (worker.directory / "client.pub").write_text("")
    result, _ = compile_sources(pi3, 1, "--workers", "worker")
    assert "skipping worker 'worker':" in result.err and "Permission denied" in result.err
