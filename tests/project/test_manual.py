"""What the manual names exists, and the reference leaves nothing out."""

import inspect
import re
import tomllib
from importlib.util import find_spec

import pytest

import semilatent
from semilatent.experiments.metrics import NAMES
from tests.project.manual import COMMANDS, PAGES, ROOT, prose_of, table_of, text_of


def parameters_of(command, kind):
    return [one for one in COMMANDS[command].params if one.param_type_name == kind]


def test_the_reference_has_every_command_with_its_arguments():
    listed = [row[0][0].split() for row in table_of("reference.md", "Command")]
    assert {name: [word[0] != "[" for word in words] for name, *words in listed} == {
        name: [one.required for one in parameters_of(name, "argument")] for name in COMMANDS
    }


def test_the_reference_has_every_option_of_every_command():
    rows = table_of("reference.md", "Option")
    listed = {(name, option.split()[0]) for [option], names, _ in rows for name in names}
    assert listed | {(name, "--json") for name in COMMANDS} == {
        (name, (one.secondary_opts or one.opts)[0])
        for name in COMMANDS
        for one in parameters_of(name, "option")
    }


def test_the_reference_has_every_public_name_with_its_first_parameters():
    calls = [call for row in table_of("reference.md", "In `semilatent`") for call in row[0]]
    listed = {name: rest for name, *rest in (re.findall(r"\w+", call) for call in calls)}
    assert sorted(listed) == sorted(semilatent.__all__)
    for name, parameters in listed.items():
        public = getattr(semilatent, name)
        if parameters:
            assert [*inspect.signature(public).parameters][: len(parameters)] == parameters, name


def test_the_reference_has_every_metric_and_environment_variable():
    code = "".join(file.read_text("utf-8") for file in ROOT.glob("[!.]*/semilatent*/**/*.py"))
    variables = set(re.findall(r'"(SEMILATENT_\w+)"', code))
    for heading, names in {"Metric": set(NAMES), "Environment variable": variables}.items():
        assert {name for row in table_of("reference.md", heading) for name in row[0]} == names


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page, broken = PAGES[name], []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose_of(page)):
        target = page.parent / (file or page.name)
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append((file, anchor))
    assert broken == []


def test_the_targets_extras_and_modules_that_the_manual_names_exist():
    text = "\n".join(map(text_of, PAGES))
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)(?:$|`|  | [A-Z]+=)", text, re.M)) <= set(targets)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = ",".join(re.findall(r'"(?:\.|semilatent)\[(.*?)\]"', text)).split(",")
    assert set(extras) <= set(project["optional-dependencies"])
    assert [name for name in re.findall(r"python3? -m ([\w.]+)", text) if not find_spec(name)] == []
