import shutil
from dataclasses import replace

import pytest

from semilatent.errors import SemilatentError
from semilatent.workflows.reviewing import (
    Reviewer,
    current_names,
    history,
    reviewed_runs,
    topic_reviews,
)


def test_each_aspect_is_kept_and_undone(run):
    collection = run.collection
    ann, bob = Reviewer(collection, "Ann"), Reviewer(collection, "Bob")
    assert (reviewed_runs(collection), topic_reviews(collection, run.name)) == ([], {})
    ann.review_topic(run.name, "d1", verdict="meaningful", name=" Brass  band", note="loud\nhorns")
    saved = bob.review_topic(run, "d1", verdict="junk", hidden=True)
    assert [(one.field, one.who, one.value) for one in saved.conflicts] == [
        ("verdict", "Ann", "meaningful")
    ]
    for found in (True, True, False):
        bob.answer_intruder(run, "d1", found)
    review = topic_reviews(collection, run.name)["d1"]
    assert (review.verdict, review.name, review.note) == ("junk", "Brass band", "loud\nhorns")
    assert review.verdicts == {"Ann": "meaningful", "Bob": "junk"}
    assert (review.hidden, review.who) == (True, "Bob")
    assert (review.intruders_found, review.intruders_asked) == (2, 3)
    assert reviewed_runs(collection) == [run.name]
    assert set(history(collection, "Ann")["about"]) == {"run-001 d1"}
    ann.undo()
    review = topic_reviews(collection, run.name)["d1"]
    assert (review.verdict, review.name) == ("junk", None)
    for _ in range(4):
        bob.undo()
    assert (reviewed_runs(collection), topic_reviews(collection, run.name)) == ([], {})


def test_merges_end_at_one_topic(run):
    ann = Reviewer(run.collection, "Ann")
    ann.review_topic(run, "d1", merged_into="d2")
    ann.review_topic(run, "d2", merged_into="d3")
    assert {one.merged_into for one in topic_reviews(run.collection, run).values()} == {"d3"}
    with pytest.raises(SemilatentError, match="one topic already"):
        ann.review_topic(run, "d3", merged_into="d1")
    with pytest.raises(SemilatentError, match="no topic 'd99'"):
        ann.review_topic(run, "d3", merged_into="d99")
    with pytest.raises(SemilatentError, match="one of meaningful"):
        ann.review_topic(run, "d3", verdict="good")


def test_promotion_labels_no_item_and_follows_the_name(run):
    ann, collection = Reviewer(run.collection, "Ann"), run.collection
    ann.promote(run, "d1", "brass")
    labels = collection.labels()
    assert labels.attribute_names == ["sky", "brass"]
    assert (labels.attributes[:, 1] != labels.attributes[:, 1]).all()
    ann.rename_attribute("brass", "horns")
    assert topic_reviews(collection, run.name)["d1"].promoted == "horns"
    ann.undo(), ann.undo()
    assert collection.labels().attribute_names == ["sky"]
    ann.promote(run, "d2", "brass")
    assert list(topic_reviews(collection, run.name)) == ["d2"]


def test_a_runs_names_map_to_the_current_ones(run):
    ann = Reviewer(run.collection, "Ann")
    ann.rename_class("=cat", "cat")
    ann.merge_classes("<b>dog</b>", "cat")
    ann.retire_attribute("sky")
    assert current_names(run, "class") == {"=cat": "cat", "<b>dog</b>": "cat"}
    assert current_names(run, "attribute") == {"sky": None}


def test_a_run_that_takes_a_deleted_runs_name_has_no_reviews(run):
    Reviewer(run.collection, "Ann").review_topic(run, "d1", name="band")
    run.summary = replace(run.summary, created="2031-01-01T00:00:00+00:00")
    assert topic_reviews(run.collection, run) == {}
    shutil.rmtree(run.path)
    assert reviewed_runs(run.collection) == []
