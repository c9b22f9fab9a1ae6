"""A seeded property: after any change to any input, the result is that of the inputs as they are now."""

import random

INPUT_VALUES = {
    "patch": ["one", "two", "three"],
    "file": ["a", "b", "c"],
    "executable": ["yes", "no"],
    "link": ["here", "there"],
    "inherited": ["x", "y", "z"],
    "variable": ["p", "q r", "$(s)"],
    "needed": ["1", "2", "3"],
    "flag": ["5", "6"],
}
SCRIPT = """
    cat patched file
    test -x file && echo yes || echo no
    readlink link
    echo "$INHERITED"
    echo ${{ variable }}
    cat /usr/share/needed
    echo FLAG | gcc -E -P -
    """


def write_inputs(project, base_profile, inputs):
    project.write("recipes/fix.patch", f"--- /dev/null\n+++ b/patched\n@@ -0,0 +1 @@\n+{inputs['patch']}\n")
    project.write("src/file", inputs["file"] + "\n").chmod(0o755 if inputs["executable"] == "yes" else 0o644)
    (project.directory / "src/link").unlink(missing_ok=True)
    (project.directory / "src/link").symlink_to(inputs["link"])
    project.write("profiles/parent.yaml", f"""
        extends: {base_profile}
        env: {{INHERITED: {inputs['inherited']}}}
        target: {{cflags: [-DFLAG={inputs['flag']}]}}
        """)
    project.write("library/needed", inputs["needed"] + "\n")


def test_no_change_is_missed_and_no_work_is_repeated(native):
    base_profile, native.profile = native.profile, "parent"
    native.extend_profile()
    native.write("library/unique", native.directory.name)
    native.recipe("library", source={"path": "../library"}, artifacts=[],
                  steps=[{"run": "install -D needed $T4P_STAGE/usr/share/needed"}])
    native.script(SCRIPT, needs=["library"], patches=[{"file": "fix.patch"}], vars={"variable": ""})
    generator = random.Random(7)
    inputs = {name: values[0] for name, values in INPUT_VALUES.items()}
    keys = {}
    for name in [*INPUT_VALUES, *generator.choices(list(INPUT_VALUES), k=4)]:
        inputs[name] = generator.choice([value for value in INPUT_VALUES[name] if value != inputs[name]])
        write_inputs(native, base_profile, inputs)
        result = native.build("demo", "--set", f"variable={inputs['variable']}")
        state = tuple(inputs.values())
        assert tuple(result.log("demo/script")) == state, f"after a change of {name}"
        assert ("demo/script" in result.ran) == (state not in keys)
        key = result.steps["demo/script"]["key"]
        assert keys.setdefault(state, key) == key
    assert len(set(keys.values())) == len(keys)
