import json

import pytest
from typer.testing import CliRunner

from semilatent.cli.commands import app
from semilatent.storage.collection import Collection
from semilatent.workflows import importing
from semilatent.workflows.agreement import disagreements, settle
from semilatent.workflows.importing import import_source, label_differences
from semilatent.workflows.reviewing import Reviewer
from tests.reviews.small import TABLE, classes_of, imported
from tests.storage.helpers import attributes_of, content_of, write_table

EDITED = """id,class,attributes,place,text
a,fox,sky;sea,east,red green
b,dog,none,west,red blue
c,dog,none,south,green blue
e,cow,sun,south,red
"""


def test_differences_come_first_and_a_review_stands_until_someone_decides(small, tmp_path):
    ann = Reviewer(small, "Ann")
    ann.set_class("a", "dog"), ann.confirm("b", "sky"), ann.set_class("a", "south", target="place")
    revision, told = small.revision, []
    found = label_differences(write_table(tmp_path / "source", EDITED), small)
    assert small.revision == revision
    assert (found.new_items, found.new_classes, found.new_attributes) == (["e"], ["cow"], ["sun"])
    assert found.changes.to_numpy().tolist() == [
        ["a", "class", None, "dog", "fox", False],
        ["a", "column", "place", "south", "east", False],
        ["b", "class", None, "cat", "dog", True],
        ["b", "attribute", "sky", True, False, False],
        ["b", "column", "place", "north", "west", True],
    ]
    made = imported(tmp_path, EDITED, on_differences=told.append)
    assert told[0].listing() == found.listing()
    assert classes_of(made) == ["dog", "dog", "dog", "fox", "cow"]
    assert attributes_of(made)["sky"][1] == 1 and made.column("place")[0] == "south"
    assert label_differences(tmp_path / "source", made).changes["applied"].tolist() == [False] * 3
    disputes = disagreements(made)
    assert [(one.field, one.opinions[-1].from_file) for one in disputes] == [
        (field, True) for field in ("attribute", "class", "column")
    ]
    for dispute in disputes:
        settle(Reviewer(made, "Bob"), dispute, dispute.opinions[-1].value)
    assert not disagreements(imported(tmp_path, EDITED))
    assert not label_differences(tmp_path / "source", made)
    assert (classes_of(made)[0], made.column("place")[0]) == ("fox", "east")


def test_a_file_that_comes_round_to_the_review_ends_the_dispute(small, tmp_path):
    Reviewer(small, "Ann").set_class("a", "dog")
    assert disagreements(imported(tmp_path, "id,class\na,fox"))
    assert not disagreements(imported(tmp_path, "id,class\na,dog"))


def test_an_unchanged_file_undoes_nothing(small, tmp_path):
    ann = Reviewer(small, "Ann")
    ann.set_class("a", "dog"), ann.set_attribute("c", "sea", True)
    ann.rename_class("cat", "feline"), ann.merge_classes("fox", "dog"), ann.retire_class("dog")
    ann.merge_attributes("sea", "sky"), ann.rename_attribute("sky", "blue")
    before, revision = content_of(small), small.revision
    again = imported(tmp_path, TABLE)
    assert (content_of(again), again.revision) == (before, revision)
    grown = imported(tmp_path, TABLE + "e,cat,sea,north,red\nf,fox,none,north,red\n")
    assert classes_of(grown)[4:] == ["feline", None]
    assert attributes_of(grown) == {"blue": [1, 1, 1, 1, 1, 0]}
    assert not disagreements(grown)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("committed", [True, False])
def test_items_never_appear_without_their_labels(tmp_path, monkeypatch, is_first, committed):
    before = None if is_first else content_of(imported(tmp_path, TABLE))
    append = importing.append_import

    def stop(log, *rest):
        append(log, *rest)
        if committed:
            log._connection.execute("COMMIT")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(importing, "append_import", stop)
        imported(tmp_path, EDITED)
    if committed:
        assert classes_of(Collection(tmp_path / "made"))[-1] == "cow"
    elif before:
        assert content_of(Collection(tmp_path / "made")) == before
    assert classes_of(imported(tmp_path, "id,class,text\nz,yak,red"))[-1] == "yak"


def test_the_command(small, tmp_path):
    Reviewer(small, "Ann").set_class("a", "dog")
    arguments = ["import", str(write_table(tmp_path / "source", EDITED)), str(small.path)]
    dry = CliRunner().invoke(app, [*arguments, "--dry-run"])
    assert "a, class: the review (dog) stands against fox" in dry.stdout
    listed = json.loads(CliRunner().invoke(app, [*arguments, "--dry-run", "--json"]).stdout)
    assert listed["new_items"] == ["e"] and len(Collection(small.path).items) == 4
    done = CliRunner().invoke(app, [*arguments, "--json"])
    assert "b, sky: yes → no" in done.stderr
    assert json.loads(done.stdout) == import_source(*arguments[1:])
    assert not (tmp_path / "new").exists() and label_differences(arguments[1], tmp_path / "new")
