"""A cached compile must equal an uncached one, whatever files the compiler reads or looks for."""

import os
import random
import re
import uuid

import pytest
from support import find_processes

# `base` has each required file. The directories before it in the search path can shadow them.
SOURCES = {
    "main.c": """
        #include "first.h"
        #include <table.def>
        #include "nested/extensionless"
        #if __has_include("optional.cfg")
        int has_optional = 1;
        #endif
        int values[] = {FIRST_H, TABLE_DEF, EXTENSIONLESS, FLAG};
        __asm__(".data\\n.inc" "bin \\"payload.bin\\"\\n.text");
        """,
    "preprocessed.S": """
        #include "table.def"
        .data
        .include "words.inc"
        .word TABLE_DEF
        """,
    "plain.s": """
        .data
        .macro embed directive, name
        .\\directive "\\name"
        .endm
        embed INCBIN, payload.bin
        """,
    "timestamp.c": """
        #define PASTE(left, right) left##right
        const char* timestamp = PASTE(__TIMES, TAMP__);
        """,
}
CONTENT_FORMATS = {
    "first.h": "#define FIRST_H {}",
    "table.def": "#define TABLE_DEF {}",
    "nested/extensionless": "#define EXTENSIONLESS {}",
    "words.inc": ".word {}",
    "payload.bin": "{}",
    "optional.cfg": "{}",
}
SHADOWING_DIRECTORIES = [".", "early", "late"]
FLAGS = "-fno-ident -O1 -MD -Iearly -Ilate -Ibase @flags.rsp -specs=extra.specs"
SPECS_OPTIONS = ["-fno-common", "-ffunction-sections", "-fdata-sections"]
EDIT_COUNT = 48
# Emulated compiles are slow, so --accel off compiles only after every so many edits.
EMULATED_INTERVAL = 12


def format_write_command(directory, name, value):
    """The size and mtime never change, so that only the content distinguishes two versions."""
    path = f"{directory}/{name}"
    return (f"mkdir -p {os.path.dirname(path)}; [ ! -L {path} ] || rm {path}; "
            f"echo '{CONTENT_FORMATS[name].format(value)}' >{path}; touch -d @1000 {path}")


def generate_edit(generator):
    name = generator.choice(list(CONTENT_FORMATS))
    directory = generator.choice(SHADOWING_DIRECTORIES)
    value = generator.randrange(3)
    weighted_edits = [
        (4, format_write_command("base", name, value)),
        (5, format_write_command(directory, name, value)),
        (3, f"rm -f {directory}/{name}"),
        (1, f"rm -rf {generator.choice(SHADOWING_DIRECTORIES[1:])}"),
        (2, f"mkdir -p {directory}/nested; ln -sf $PWD/version{value}/{name} {directory}/{name}"),
        (1, f"touch -d @{value}000000 timestamp.c"),
        (1, f"echo -DFLAG={value} >flags.rsp"),
        (1, f"printf '*cc1:\\n+ {SPECS_OPTIONS[value]}\\n\\n' >extra.specs"),
        (1, f"gcc {FLAGS} -x c-header -c version{value}/first.h -o first.h.gch"),
        (1, "rm -f first.h.gch"),
    ]
    weights, edits = zip(*weighted_edits)
    return generator.choices(edits, weights)[0]


def generate_script(seed):
    """Prints a checksum of the outputs after each edit whose index is a multiple of $1."""
    generator = random.Random(seed)
    lines = [f"""
        set -e
        interval=$1
        echo -DFLAG=0 >flags.rsp; : >extra.specs; touch -d @0 timestamp.c
        compile_all() {{
          [ $(($1 % interval)) = 0 ] || return 0
          for source in {' '.join(SOURCES)}; do gcc {FLAGS} -c $source; done
          echo "edit $1:" $(cksum *.o main.d)
        }}"""]
    for name in CONTENT_FORMATS:
        lines += [format_write_command(f"version{value}", name, value) for value in range(3)]
        lines += [format_write_command("base", name, 0)] if name != "optional.cfg" else []
    for index in range(1, EDIT_COUNT + 1):
        lines += [generate_edit(generator), f"compile_all {index}"]
    return "\n".join(lines)


def run_script(project, script, *arguments, **keys):
    """Never reuses the step's checkpoint. Returns the log, the compile count and the cache hit count."""
    project.script(f"{script}\n# {uuid.uuid4()}", **keys)
    result = project.build("demo", *arguments)
    note = result.steps["demo/script"].get("note", "")
    counts = re.match(r"(\d+) compile\(s\), (\d+) from the cache", note)
    return result.log("demo/script"), *(map(int, counts.groups()) if counts else (0, 0))


def test_cached_compiles_equal_uncached_ones_after_random_edits(pi3):
    seed = int(os.environ.get("T4P_TEST_SEED", "1"))
    for name, text in SOURCES.items():
        pi3.write(f"src/{name}", text)
    pi3.write("src/edit.sh", generate_script(seed))
    # A specs file makes the whole environment part of the key, so this isolates the test's entries.
    script = f"TEST_ID={uuid.uuid4()} dash edit.sh "

    uncached, compile_count, _ = run_script(pi3, f"T4P_COMPILER_CACHE= {script} 1")
    assert compile_count == 0 and len({line.partition(":")[2] for line in uncached}) > EDIT_COUNT / 4
    cached, compile_count, hit_count = run_script(pi3, script + "1")
    assert cached == uncached, f"T4P_TEST_SEED={seed}"
    assert compile_count / 3 < hit_count < compile_count
    emulated, _, _ = run_script(pi3, f"{script} {EMULATED_INTERVAL}", "--accel", "off")
    assert cached[EMULATED_INTERVAL - 1::EMULATED_INTERVAL] == emulated, f"T4P_TEST_SEED={seed}"


def write_unique_source(project, text=""):
    project.write("src/a.c", f'{text}\nconst char* test_id = "{uuid.uuid4()}";\n')


def test_a_precompiled_header_and_its_user_hit_in_a_later_build(pi3):
    pi3.write("src/all.h", f"// {uuid.uuid4()}\n#include <stdio.h>\n")
    write_unique_source(pi3, "#warning replayed")
    script = """
        cp all.h generated.h
        gcc -MD -x c-header -c generated.h -o generated.h.gch
        gcc -pipe -MD -Winvalid-pch -include generated.h -c a.c
        cksum a.o a.d generated.h.gch
        """
    first_log, *first_counts = run_script(pi3, script)
    second_log, *second_counts = run_script(pi3, script)
    assert (first_counts, second_counts) == ([2, 0], [2, 2])
    assert second_log == first_log and "#warning replayed" in first_log[0]


def test_profile_data_is_an_input(pi3):
    write_unique_source(pi3, "int main(int count, char** values) { return count > 1 ? !values[1][0] : 0; }")
    log, _, _ = run_script(pi3, """
        compile() { gcc -O2 -fprofile-use -c a.c 2>&1 | grep -c 'profile count data file not found' || true; }
        compile
        gcc -O2 -fprofile-generate -c a.c; gcc -fprofile-generate a.o; ./a.out
        compile
        """)
    assert log == ["1", "0"]


def test_pragma_once_depends_on_equal_modification_times(pi3):
    write_unique_source(pi3, 'int values[] = {\n#include "one.h"\n#include "two.h"\n};')
    log, _, _ = run_script(pi3, """
        printf '#pragma once\\n1,\\n' | tee one.h >two.h
        for time in 1000 2000; do
          touch -d @1000 one.h; touch -d @$time two.h
          gcc -c a.c; nm -S a.o | grep values | cut -d' ' -f2
        done
        """)
    assert log == ["00000004", "00000008"]


@pytest.mark.parametrize("command", [
    pytest.param("gcc -x c -c - <a.c", id="standard input"),
    pytest.param("gcc -x c -c /dev/stdin <a.c", id="standard input by path"),
    pytest.param("env -u SOURCE_DATE_EPOCH gcc -DTIME=__TIME__ -c a.c", id="current time")])
def test_a_compile_with_an_input_that_is_no_file_is_not_replayed(pi3, command):
    write_unique_source(pi3, '#ifdef TIME\nconst char* now = TIME;\n#endif')
    assert run_script(pi3, f"{command}; {command}")[1:] == (2, 0)


def test_a_recipe_does_not_get_the_objects_of_another(pi3):
    write_unique_source(pi3)
    for name in ("demo", "other"):
        pi3.script("gcc -c a.c", name=name)
        assert pi3.build(name).steps[f"{name}/script"]["note"] == "1 compile(s), 0 from the cache"


def test_a_restarted_step_replays_only_the_emulated_compiles_whose_inputs_are_unchanged(pi3):
    write_unique_source(pi3)
    pi3.write("src/b.s", '.data\n.incbin "attempt"\n')
    pi3.script("""
        if [ -e "$T4P_RESUME/failed" ]; then echo 2nd; else echo 1st; fi >attempt
        gcc -c a.c; gcc -c b.s
        grep -ao '1st\\|2nd' b.o
        [ -e "$T4P_RESUME/failed" ] || { touch "$T4P_RESUME/failed"; exit 1; }
        """, step={"incremental": True})
    assert "exit code 1" in pi3.build("demo", "--accel", "off", code=1).err
    result = pi3.build("demo", "--accel", "off")
    assert result.steps["demo/script"]["note"] == "2 compile(s), 1 from the cache"
    assert result.log("demo/script")[-1] == "2nd"


def test_no_command_line_has_the_environment_or_the_script_of_a_step(native):
    value, comment = uuid.uuid4().hex, uuid.uuid4().hex
    native.extend_profile()
    native.script(f'echo "started ${{#TOKEN}}"; sleep 600; true # {comment}', env={"TOKEN": value})
    process = native.start("demo")
    try:
        native.wait_for_log("started 32")
        assert find_processes(value) == [] and find_processes(comment) == []
    finally:
        process.terminate()
        process.communicate()
