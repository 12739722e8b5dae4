import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import Ledger
from semilatent.storage.label_log import read_log
from semilatent.storage.labels import LabelState
from semilatent.workflows.reviewing import Reviewer, decisions, history
from tests.reviews.small import TABLE, classes_of, imported
from tests.storage.helpers import attributes_of, write_table


def test_decisions_change_labels_and_leave_earlier_positions_alone(small):
    ann = Reviewer(small, "Ann")
    assert ann.set_class("a", "DOG") == 2
    assert ann.set_attribute(["b", "c"], "sea", True) == 3
    ann.set_attribute("a", "sky", None)
    ann.set_class("d", None)
    again = Collection(small.path)
    assert classes_of(again) == ["dog", "cat", "dog", None]
    assert attributes_of(again) == {"sea": [1, 1, 1, 1], "sky": [None, 1, 0, 0]}
    assert classes_of(again, position=1) == ["cat", "cat", "dog", "fox"]
    assert attributes_of(again, 3)["sky"] == [1, 1, 0, 0]


def test_queues_see_live_decisions_under_current_names(small):
    ann = Reviewer(small, "Ann")
    ann.set_class("a", "dog", suggested_by="run-001")
    assert len(decisions(small)) == 1
    ann.confirm("b", "sky")
    ann.skip("attributes", "c", "sea")
    ann.skip("classes", "c")
    ann.set_attribute("d", "sky", True)
    ann.undo()
    ann.mark_interesting("d")
    assert len(decisions(small)) == 5
    ann.rename_attribute("sky", "heaven")
    table = decisions(small)
    assert table.drop(columns=["who", "time"]).to_numpy().tolist() == [
        [0, "a", "class", None, "set", "dog", 2, "run-001"],
        [1, "b", "attribute", "heaven", "confirm", True, 3, None],
        [2, "c", "queue", "sea", "skip", "attributes", 4, None],
        [2, "c", "queue", None, "skip", "classes", 5, None],
        [3, "d", "item", None, "interesting", 1, 8, None],
    ]
    assert set(table["who"]) == {"Ann"}
    lines = history(small)
    assert lines["position"].tolist() == list(range(9, 0, -1))
    assert lines.iloc[0][["action", "about", "value"]].tolist() == ["rename", "sky", "heaven"]
    assert lines.set_index("position")["undone_by"].dropna().to_dict() == {6: "Ann"}
    assert ann.history(limit=2)["position"].tolist() == [9, 8]


def test_a_conflict_is_reported_and_undo_brings_back_the_other_word(small):
    ann, bob = Reviewer(small, "Ann"), Reviewer(small, "Bob")
    first = ann.set_class("a", "dog", seen=1)
    (conflict,) = bob.set_class("a", "fox", seen=1).conflicts
    assert (conflict.who, conflict.value, conflict.position) == ("Ann", "dog", first)
    assert conflict.unseen and not first.conflicts
    assert classes_of(small)[0] == "fox"
    with pytest.raises(SemilatentError, match="Ann's"):
        bob.undo(first)
    bob.undo()
    assert classes_of(small)[0] == "dog"
    Reviewer(small, "ann ").undo()
    assert classes_of(small)[0] == "cat"
    with pytest.raises(SemilatentError, match="nothing to undo"):
        ann.undo()


def test_confirming_is_of_the_label_that_was_seen(small):
    Reviewer(small, "Ann").set_class("a", "dog")
    saved = Reviewer(small, "Bob").confirm("a", seen=1)
    assert [one.value for one in saved.conflicts] == ["dog"]
    assert decisions(small)["value"].tolist() == ["dog", "cat"]


def test_suggested_changes_can_be_left_out_and_cannot_be_laundered(small):
    ann, bob = Reviewer(small, "Ann"), Reviewer(small, "Bob")
    ann.set_class("a", "dog", suggested_by="run-001")
    bob.confirm("a")
    ann.set_class("b", "fox")
    ann.set_class("b", "dog", suggested_by="run-001")
    ann.set_attribute("c", "sky", True, suggested_by="run-001")
    ann.set_class("a", "south", target="place", suggested_by="run-001")
    assert classes_of(small) == ["dog", "dog", "dog", "fox"]
    assert classes_of(small, suggested=False) == ["cat", "fox", "dog", "fox"]
    assert small.labels(suggested=False).attributes[2].tolist() == [0, 0]
    assert small.column("place", suggested=False)[0] == "north"


def test_another_target_is_corrected(small):
    ann = Reviewer(small, "Ann")
    ann.set_class("a", "SOUTH", target="Place")
    ann.set_class("b", "east", target="place")
    assert small.column("place").tolist() == ["south", "east", "south", "south"]
    assert decisions(small).iloc[0][["field", "attribute", "value"]].tolist() == [
        "column", "place", "south",
    ]  # fmt: skip
    ann.undo()
    assert small.column("place")[1] == "north"
    with pytest.raises(SemilatentError, match="split never changes"):
        ann.set_class("a", "test", target="split")


def test_a_new_attribute_is_unknown_whatever_lists_come_later(small, tmp_path):
    ann = Reviewer(small, "Ann")
    ann.add_attribute("music")
    ann.set_attribute("a", "music", True)
    later = imported(tmp_path, TABLE + "e,cat,sky,north,red\nf,cat,music,north,red\n")
    assert attributes_of(later)["music"] == [1, None, None, None, None, 1]


def test_ontology_edits_carry_subsets_and_are_undone(small):
    ann = Reviewer(small, "Ann")
    small.save_subset("both", ["sky", "sea"])
    before = attributes_of(small), classes_of(small)
    ann.rename_attribute("sky", "blue")
    assert small.subsets() == {"both": ["blue", "sea"]}
    ann.merge_attributes("sea", "blue")
    assert attributes_of(small) == {"blue": [1, 1, 0, 1]}
    assert small.subsets() == {"both": ["blue"]}
    ann.set_attribute("a", "blue", False)
    assert attributes_of(small) == {"blue": [0, 1, 0, 1]}
    ann.retire_attribute("blue")
    ann.merge_classes("fox", "dog")
    ann.rename_class("dog", "canine")
    ann.retire_class("cat")
    assert (attributes_of(small), small.subsets()) == ({}, {"both": []})
    assert classes_of(small) == [None, None, "canine", "canine"]
    for _ in range(7):
        ann.undo()
    assert (attributes_of(small), classes_of(small)) == before
    assert small.subsets() == {"both": ["sky", "sea"]}


def test_attributes_per_class_follow(tmp_path):
    write_table(
        tmp_path / "source", "class,fur,tame\ncat,1,1\ndog,1,\nfox,0,0", "class_attributes.csv"
    )
    made = imported(tmp_path, TABLE)
    ann = Reviewer(made, "Ann")
    ann.set_class("a", "fox")
    assert attributes_of(made)["fur"] == [0, 1, 1, 0]
    ann.merge_classes("fox", "dog")
    ann.rename_attribute("tame", "pet")
    assert (attributes_of(made)["fur"], attributes_of(made)["pet"]) == ([1] * 4, [0, 1, 0, 0])


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda ann: ann.set_class("z", "cat"), "no item 'z'"),
        (lambda ann: ann.set_class("a", "cow"), "no class 'cow'"),
        (lambda ann: ann.set_attribute([], "sea", True), "at least one"),
        (lambda ann: ann.set_attribute("a", "sea", 0.7), "True, False or None"),
        (lambda ann: ann.add_attribute(" SEA"), "exists already"),
        (lambda ann: ann.add_attribute("sky"), "former name of the attribute 'blue'"),
        (lambda ann: ann.add_class(" "), "blank"),
        (lambda ann: ann.add_class("x" * 201), "200 characters"),
        (lambda ann: ann.rename_class("cat", "dog"), "exists already"),
        (lambda ann: ann.merge_attributes("sky", "blue"), "one attribute already"),
        (lambda ann: ann.undo(1), "no decision at position 1"),
        (lambda ann: ann.undo(3), "used since, by Bob"),
    ],
)
def test_a_refused_decision_writes_nothing(small, act, message):
    ann = Reviewer(small, "Ann")
    ann.rename_attribute("sky", "blue")
    ann.add_attribute("music")
    Reviewer(small, "Bob").set_attribute("a", "music", True)
    with pytest.raises(SemilatentError, match=message):
        act(ann)
    assert small.labels().position == 4


STEP = st.tuples(
    st.integers(0, 1), st.integers(0, 3), st.sampled_from(["cat", "dog", None, "undo"])
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEP, max_size=12))
def test_any_order_of_decisions_and_undos_matches_a_plain_list(small, steps):
    people, live = [Reviewer(small, "Ann"), Reviewer(small, "Bob")], []
    for person, row, name in steps:
        own = [one for one in live if one[0] == person]
        if name != "undo":
            live.append((person, row, name, people[person].set_class("abcd"[row], name)))
        elif own:
            people[person].undo()
            live.remove(own[-1])
    expected = dict(enumerate(["cat", "cat", "dog", "fox"])) | {one[1]: one[2] for one in live}
    with read_log(small.path) as log:
        afresh = LabelState(Ledger(4).catch_up(log)).class_names().tolist()
    assert classes_of(small) == afresh == list(expected.values())
    assert decisions(small)["position"].tolist() == [one[3] for one in live]
    for person, _, _, position in live:
        people[person].undo(position)


def test_threads_share_one_ledger(small):
    def work(name):
        reviewer = Reviewer(Collection(small.path), name)
        for _ in range(20):
            reviewer.set_attribute("a", "sky", False)
            reviewer.collection.labels()

    threads = [threading.Thread(target=work, args=[name]) for name in ("Ann", "Bob", "Cy")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert decisions(small)["position"].tolist() == list(range(2, 62))
