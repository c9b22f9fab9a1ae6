"""What a step can see and do, and what it leaves behind."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from support import ANSWERS, AS_STORE_OWNER

LIST_DIRECTORY = r"""
    #undef _FILE_OFFSET_BITS
    #include <dirent.h>
    #include <glob.h>
    #include <stdio.h>
    int main(void) {
      int count = 0;
      for (DIR* directory = opendir("many"); readdir(directory);) ++count;
      struct dirent** names;
      glob_t found;
      printf("%d %d %d\n", count, scandir("many", &names, NULL, alphasort),
             glob("many/*", 0, NULL, &found) ? -1 : (int)found.gl_pathc);
    }
    """


def get_host_state():
    handlers = Path("/proc/sys/fs/binfmt_misc")
    return Path("/proc/self/mountinfo").read_text(), sorted(handlers.iterdir())


def test_a_step_gets_nothing_of_the_host_and_leaves_it_as_it_was(pi3):
    secret = pi3.write("secret", "x")
    pi3.env["HOST_SECRET"] = "x"
    before = get_host_state()
    assert pi3.output(f"""
        echo "${{HOST_SECRET-unset}}"
        test -e {shlex.quote(str(secret))} || echo no file
        awk -F: '/:/ {{ print $1 }}' /proc/net/dev | tr -d ' ' | grep -c -e ^eth -e ^en -e ^wl || true
        mount -t tmpfs none /mnt 2>/dev/null || echo no mount
        touch /.t4p/host/x 2>/dev/null || echo read-only
        echo $(umask) $TZ $LANG $PYTHONHASHSEED $PWD
        """) == ["unset", "no file", "0", "no mount", "read-only", "0022 UTC C.UTF-8 0 /build/src"]
    assert get_host_state() == before


def test_a_step_can_reach_a_server_only_if_it_asks_for_the_network(native, server):
    server.write("hello", "hi")
    fetch = f'import urllib.request as u; print(u.urlopen("{server.url}/hello").read().decode())'
    script = f"python3 -c '{fetch}'"
    native.script(script)
    assert "Connection refused" in native.build(code=1).err
    resolver = "; test -f /etc/resolv.conf && test ! -L /etc/resolv.conf"
    assert native.output(script + resolver, step={"network": True}) == ["hi"]


def test_a_value_stays_text(native):
    value = "a  b'\"; $(touch /pwned) `id` *"
    assert native.output("""
        printf '%s\\n' ${{ v }} "${{ v }}" '${{ v }}'
        test ! -e /pwned
        """, "--set", f"v={value}", vars={"v": ""}) == [value] * 3


def test_an_ordinary_user_builds_for_an_armv6_board(pizero):
    pizero.extension()
    pizero.recipe(test=ANSWERS + [{"run": 'test "$(env -i /bin/uname -m)" = armv6l'}])
    result = pizero.build()
    assert "native tools compile exactly" in result.steps["system/toolchain"]["note"]
    wheel = pizero.dist / "demo-1.0-cp311-cp311-linux_armv6l.whl"
    assert wheel.stat().st_uid != 0


def test_32_bit_programs_can_read_directories(pizero):
    pizero.write("src/list.c", LIST_DIRECTORY)
    lines = pizero.output("""
        mkdir many && touch many/{1..50}
        gcc list.c -o list && ./list
        gcc list.c -static -o unmended && ./unmended
        """)
    assert lines[0] == "52 52 50"
    # A static program takes no preload, and shows the fault where the file system has it.
    kind = subprocess.run(["findmnt", "-no", "FSTYPE", "-T", pizero.store], capture_output=True, text=True)
    assert lines[1].startswith("0 -1 ") or kind.stdout.strip() != "ext4"


def with_binfmt_of_host(project, registration):
    """Stands in for a kernel before 6.7: t4p has to use the handlers of the namespace that it starts in."""
    script = f'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc && {registration} && exec "$@"'
    if os.getuid() == 0:
        project.command = ["sh", "-c", NESTED_NAMESPACE, script, *project.command]
    else:
        project.command = [*AS_STORE_OWNER, "--mount", "sh", "-c", script, "sh", *project.command]
    project.env["T4P_BINFMT"] = "host"


# unshare cannot give root all of its ids without /etc/subuid, so a helper maps them from outside.
NESTED_NAMESPACE = """
    (until [ "$(readlink /proc/$$/ns/user)" != "$(readlink /proc/self/ns/user)" ]; do sleep 0.01; done
     echo 0 0 65536 >/proc/$$/gid_map; echo 0 0 65536 >/proc/$$/uid_map) &
    exec unshare --user --mount --propagation unchanged sh -c \
      'until grep -q . /proc/self/uid_map; do sleep 0.01; done; exec sh -c "$0" sh "$@"' "$0" "$@"
    """


def test_the_hosts_own_binfmt_handler_gives_the_same_cpu(pi3):
    pi3.output("true")
    magic = r"\x7fELF\x01\x01" + r"\x00" * 10 + r"\x02\x00\x28\x00"
    mask = r"\xff" * 6 + r"\x00" * 10 + r"\xfe\xff\xff\xff"
    qemu = shutil.which("qemu-arm-static")
    handler = f":qemu-arm:M::{magic}:{mask}:{qemu}:PF"
    with_binfmt_of_host(pi3, f"printf %s '{handler}' >/proc/sys/fs/binfmt_misc/register")
    # qemu's default CPU is an ARMv8.
    ask = "/usr/bin/python3 -c 'import os; print(os.uname().machine)'"
    assert pi3.output(f"{ask}; env -i {ask}; test -e /.t4p/cpu-by-environment") == ["armv7l"] * 2


def test_without_any_binfmt_handler_the_remedy_is_named(project):
    with_binfmt_of_host(project, "true")
    error = project.build("numpy", code=3).err
    assert "no binfmt handler qemu-arm with the F flag" in error and "apt install qemu-user-static" in error
