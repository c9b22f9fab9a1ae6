"""Every example in the docs fits the program. tests/slow/test_tutorial.py runs the tutorial."""

import re

import jsonschema
import yaml
from manual import PAGES, list_examples
from support import TOP


def test_each_yaml_example_is_valid(project):
    schemas = [jsonschema.Draft7Validator(project.run("schema", kind).json) for kind in ("profile", "recipe")]
    for page in PAGES:
        for example in list_examples(page):
            if example.file:
                project.write(example.file, example.text)
            elif example.language == "yaml":
                part = yaml.safe_load(example.text)
                documents = [
                    part, {"system": {"host": True, **part}}, {"source": {"git": "a", **part}},
                    {"steps": [{"run": "a", **part}]}]
                assert any(schema.is_valid(document) for schema in schemas
                           for document in documents), example.text
        project.run("check")


def test_each_command_and_option_exists(project):
    def list_completions(*words):
        return [line.split("\t")[0] for line in project.run("--complete", *words).out.splitlines()]

    lines = {
        line
        for page in PAGES
        for line in re.findall(r"(?:^|`|scripts/|\$ )t4p ([a-z][^`#\n|&>]*)", page.read_text(), re.M)}
    commands = list_completions("")
    lines = [line.split() for line in lines if line.split()[0] in commands]
    assert {words[0] for words in lines} == set(commands)
    for words in lines:
        command = words[:2] if words[0] in ("new", "store") else words[:1]
        assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= set(list_completions(*command, "--")), words


def test_each_link_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / name if name else page
            assert file.exists(), (page.relative_to(TOP), name)
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-")
                              for text in headings], (page.name, anchor)
