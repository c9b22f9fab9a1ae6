"""What a user sees and does around a build: progress, reasons, the shell, and CI's needs."""

import os
import platform
import pty
import re
import signal
import subprocess
import uuid

import pyte
from conftest import ORDINARY_ID, make_user_command, make_user_project
from pip_index import publish_wheel
from machines import wait_until
from support import ANSWERS


class Terminal:
    """Runs t4p on a pseudo-terminal, and shows what a real one would."""

    def __init__(self, project, *arguments, **env):
        self.screen, self.raw = pyte.Screen(120, 40), b""
        self.stream = pyte.ByteStream(self.screen)
        self.master, slave = pty.openpty()
        os.set_blocking(self.master, False)
        self.process = subprocess.Popen([*project.command, *arguments, "--profile", project.profile],
                                        cwd=project.directory, env={**project.env, "TERM": "xterm", **env},
                                        stdin=slave, stdout=slave, stderr=slave, start_new_session=True)

    def text(self):
        try:
            while chunk := os.read(self.master, 65536):
                self.raw += chunk
                self.stream.feed(chunk)
        except BlockingIOError:
            pass
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.text()), f"the terminal shows {pattern}")

    def finish(self):
        wait_until(lambda: self.text() and self.process.poll() is not None, "t4p has ended")
        return self.text()


def test_a_terminal_shows_a_bar_and_the_last_lines_and_keeps_only_the_results(native):
    native.output("true")
    native.script(r"printf '[1/4] compiling\nnasty \033[2J line\n'; sleep 600")
    terminal = Terminal(native, "build", "demo", NO_COLOR="1")
    terminal.wait_for(r"demo/script .*\[#{5} {15}\] 25%, about .* left\n  \[1/4\] compiling\n  nasty +line\n"
                      r"\d+ done, \d+ from the store, \d+ to come")
    terminal.process.terminate()
    assert terminal.finish().strip() == "interrupted; the same command resumes from here"
    assert not re.search(rb"\033\[[\d;]*m", terminal.raw)


def test_github_actions_gets_folded_logs_and_a_summary(native):
    summary = native.directory / "summary.md"
    native.env.update(GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(summary))
    native.script("echo ::error::only text; false")
    progress = native.build(code=1).err
    assert re.search(r"::group::failed demo/script.*\n::stop-commands::(\w+)\n::error::only text\n::\1::\n"
                     r"::endgroup::", progress)
    assert "| demo&#47;script | failed |" in summary.read_text()


def test_logs_follows_a_build_from_step_to_step(native):
    native.extend_profile()
    native.recipe(
        artifacts=[], steps=[{"name": "one", "run": "echo first words; sleep 2"},
                             {"name": "two", "run": "echo last words; sleep 1"}])
    build = native.start("demo")
    native.wait_for_log("first words")
    followed = native.run_with_profile("logs", "--follow")
    build.communicate()
    assert re.search("first words\n.* last words\n", followed.out) and "==> demo/two" in followed.err


def test_logs_finds_a_step_after_other_builds_and_an_audit(native, server):
    native.script("echo kept", name="earlier")
    native.build("earlier")
    native.script("false")
    native.build(code=1)
    publish_wheel(server, "tool", "1.0", tag="py2-none-any")
    native.run_with_profile("audit", next(server.directory.glob("simple/tool/*.whl")), "--json", code=4)
    assert native.run_with_profile("logs", "earlier/script").out.endswith(" kept\n")
    assert native.run_with_profile("status", "--json").steps["demo/script"]["status"] == "failed"


def test_plan_says_why_a_step_runs_again(native):
    native.extend_profile()
    native.script("true", env={"LEVEL": "1", "OLD": "1"})
    native.build()
    native.script("true", env={"LEVEL": "2", "NEW": "1"})
    steps = native.run_with_profile("plan", "demo", "--json").steps
    assert steps["demo/script"]["why"] == (
        "the variable LEVEL has changed; the variable NEW is new; the variable OLD is gone")
    assert steps["demo/bundle"]["why"] == "only if demo/script comes out different"
    native.write("src/more", "")
    assert re.search(r"demo/source: .*\n +why +src has changed", native.run_with_profile("plan", "demo").out)


def test_edits_in_the_shell_of_a_failed_step_become_a_patch_that_fixes_it(native):
    native.extend_profile()
    native.write("src/the main.c", "int main(void) { return 1; }\n")
    native.write("src/needless.c", "//\n")
    script = 'gcc "the main.c" && ./a.out'
    native.script(script, env={"WORD": "set"})
    native.build(code=1)
    terminal = Terminal(native, "shell")
    terminal.wait_for(r"\(demo/script\) /build/src [#$]")
    os.write(
        terminal.master,
        b'sed -i s/1/0/ the*.c; rm needless.c; echo // >new.c; mkdir sub; echo // >sub/a.h; '
        b'eval "$T4P_COMMAND"; echo $? $WORD $(uname -m); exit\n')
    screen = terminal.finish()
    assert "\n0 set " + platform.machine() + "\n" in screen and "- file: ../demo.patch" in screen
    assert re.search("not in the patch.*: a.out", screen)
    patched_files = re.findall(r"^\+\+\+ (.*)", (native.directory / "demo.patch").read_text(), re.M)
    assert patched_files == ["/dev/null", "b/new.c\t", "b/sub/a.h\t", "b/the main.c\t"]

    native.build(code=1)
    assert native.output(f"{script} && ls *.c",
                         patches=[{"file": "../demo.patch"}]) == ["new.c", "the main.c"]
    assert "no step has failed" in native.run_with_profile("shell", code=2).err
    assert "did you mean 'demo/script'?" in native.run_with_profile("shell", "demo/scrip", code=2).err


def test_the_shell_of_a_test_has_the_wheel_installed(native):
    native.extend_profile()
    native.extension("return 41;")
    native.recipe(test=ANSWERS)
    native.build(code=4)
    shell = subprocess.run([*native.command, "shell", "--profile", native.profile], env=native.env,
                           cwd=native.directory, input="python3 -c 'import demo; print(demo.answer())'",
                           capture_output=True, text=True)
    assert shell.stdout == "41\n", shell.stderr


def test_unfinished_work_goes_on_in_another_users_store(directory, test_root):
    isolated_project = make_user_project(directory, directory / "store", "board",
                                         make_user_command(test_root, True)).use_host()
    other = make_user_project(directory, directory / "other", isolated_project.profile,
                              make_user_command(test_root, True, ORDINARY_ID + 1), ORDINARY_ID + 1)
    directory.chmod(0o777)
    word = uuid.uuid4().hex
    isolated_project.recipe(artifacts=["result"], steps=[
        {"name": "first", "run": "rm unique; mkdir a b; touch a/file b/file; chown 1000 b/file"},
        {"name": "second", "run": "rm -r a; mkdir a"},
        {"name": "long", "incremental": True, "timeout": "20s",
         "run": f"mkdir $T4P_RESUME/tried && {{ echo {word}; sleep 600; }}; "
                "find . -type f ! -name result -printf '%p %U\\n' | sort >result"}])
    build = isolated_project.start("demo", "--time-limit", "1h")
    isolated_project.wait_for_log(word)
    build.send_signal(signal.SIGALRM)
    assert "the time limit is reached" in build.communicate()[1] and build.returncode == 142

    archive = isolated_project.directory / "store.tar.zst"
    assert "did not fit" in isolated_project.run("store", "export", archive, "--max-size", "100K").out
    assert archive.stat().st_size < 100 << 10
    isolated_project.run("store", "export", archive)
    assert archive.stat().st_mode & 0o777 == 0o600
    archive.chmod(0o644)
    assert "cannot be unpacked" in other.run("store", "import", "recipes/demo.yaml", code=2).err
    other.run("store", "import", archive)
    result = other.build()
    assert result.ran[0] == "demo/long" and "resuming" in result.err
    assert (other.dist / "result").read_text() == "./b/file 1000\n"


def test_several_profiles_make_a_matrix_within_one_time_limit(pi3, pi4):
    pi3.script("uname -m >result; test ${{ bits }} = 64", artifacts=["result"])
    both = ["build", "demo", "--json", "--profile", pi3.profile, "--profile", pi4.profile]
    assert [each["exit"] for each in pi3.run(*both, code=1).json["profiles"]] == [1, 0]
    assert (pi4.dist / "result").read_text() == "aarch64\n"
    pi3.script("sleep 600")
    result = pi3.run(*both, "--time-limit", "1s", code=142)
    assert len(result.json["profiles"]) == 1 and "the time limit is reached" in result.err


def test_doctor_finds_this_machine_fit_and_names_the_fix_for_another(project, cluster):
    assert "ok       overlays in the store" in project.run("doctor").out
    report = cluster.run("doctor", code=3).out
    assert re.search(r"missing  subordinate ids: .*\n +fix: sudo usermod --add-subuids", report)
