"""The manual's examples run. docs/architecture.md says how each kind of block is treated."""

import ast
import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from streamlit.testing.v1 import AppTest

from semilatent import import_source, train
from semilatent.cli import app
from semilatent.figures.style import Look
from semilatent.storage.sources.reading import read_source
from semilatent.workflows.word_media import examples
from tests.project.manual import COMMANDS, PAGES, blocks_of, table_of

PLACEHOLDER = re.compile(r"\b(?:N|[A-Z]{3,})\b")


def run_command(words, may_run):
    needs_server = words[0] == "app" or any(word.startswith("--scheduler") for word in words)
    if may_run and not needs_server and not any(map(PLACEHOLDER.search, words)):
        assert not app(words, standalone_mode=False), words
    else:
        name, *filled = ("1" if (bare := word.strip("[]")) == "N" else bare for word in words)
        COMMANDS[name].make_context(name, filled)


def run_python(code, names, may_run):
    tree = ast.parse(code)
    if not may_run or "on_cluster" in code:
        tree.body = [line for line in tree.body if isinstance(line, ast.Import | ast.ImportFrom)]
    exec(compile(tree, "the manual", "exec"), names)


def has_examples(page):
    return any(block.commands or block.language in ("python", "csv") for block in blocks_of(page))


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)])
def test_a_pages_examples_run_in_order(page, given):
    names = given(page)
    for block in blocks_of(page):
        may_run = block.language != "console" and block.note != "no-run"
        if block.language == "python":
            run_python(block.body, names, may_run)
        elif block.language == "csv":
            table = Path(block.note or "table.csv")
            table.write_text(block.body, "utf-8")
            assert block.note or len(read_source(table).items) == block.body.count("\n") - 1
        for words in block.commands:
            run_command(words, may_run)


@pytest.mark.parametrize(
    "line", ["app --colour red", "train COLLECTION RUN", "trian COLLECTION", "topics nowhere"]
)
def test_a_wrong_command_is_caught(line):
    with pytest.raises(Exception, match=r"--colour|RUN|trian|nowhere"):
        run_command(line.split(), may_run=True)


def example_of(function):
    [code] = [one.body for one in blocks_of("architecture.md") if f"def {function}(" in one.body]
    return code


def test_the_steps_that_add_a_modality_are_enough(given, monkeypatch):
    given("architecture.md")
    run_python(example_of("describe"), module := {}, may_run=True)
    names = {"layout": SimpleNamespace(**module), "Look": Look}
    for [home], [table], [value] in table_of("architecture.md", "Module"):
        entries = getattr(import_module(f"semilatent.{home}"), table)
        monkeypatch.setitem(entries, "layout", eval(value, names))
    for home in ("features.modalities", "workflows.importing.words"):  # made on loading
        monkeypatch.setattr(f"semilatent.{home}.MEDIA_MODALITIES", ("layout", "dino"))
    assert import_source("my-videos", "added")["modalities"] == ["layout"]
    run = train("added")
    assert any(examples(run, topic, "layout", per_word=1) for topic in run.topics)


def test_the_example_page_draws(desk):
    ending = f"""
from pathlib import Path
from semilatent_dashboard.workspace import Jobs, Workspace
workspace = Workspace(Jobs(Path({str(desk / "workspace")!r})))
show(Context(workspace), Run(workspace.path / "events/runs/run-001"))
"""
    page = AppTest.from_string(example_of("show") + ending, default_timeout=60).run()
    assert not page.exception
    assert page.title[0].value == "Best examples"
    assert "clips/" in str(page.get("bidi_component")[0].proto)
