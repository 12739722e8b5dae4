"""The three queues of labels."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import average_precision_score

from semilatent.analysis.label_checks import second_opinion
from semilatent.analysis.label_queues import label_next
from semilatent.analysis.surprise import wrong_label_scores
from semilatent.errors import SemilatentError
from semilatent.models.labels import Supervision
from semilatent.storage.run import Settings
from semilatent.workflows.correcting import QUEUES, evidence, open_surprises, queue
from semilatent.workflows.training import train
from tests.suggestions.world import (
    ATTRIBUTES,
    CLASSES,
    CLEAR,
    FLIPPED,
    PLANTED,
    TEST,
    UNLABELLED,
    WRONG,
)


def entries(run, name):
    found = queue(run, name, 5000)
    assert found.n_waiting == len(found.entries)
    return found.entries


def test_planted_wrong_classes_lead_with_the_true_class_and_its_topic(run):
    right = [one for one in entries(run, "classes")[:20] if one.row in WRONG]
    assert len(right) >= 18
    assert np.mean([one.suggested == CLASSES[PLANTED.classes[one.row]] for one in right]) > 0.9
    assert all(one.given in one.why and one.suggested in one.why for one in right)
    assert np.mean([evidence(run, one).name == one.suggested for one in right]) > 0.7


def test_decided_entries_leave_and_come_back_on_undo(run, ann):
    first, second, third, fourth, *rest = entries(run, "classes")
    ann.set_class(first.id, first.suggested, suggested_by=run.name)
    ann.confirm(second.id)
    ann.skip("classes", third.id)
    ann.skip("surprises", rest[0].id)  # another queue's skip
    ann.mark_interesting(fourth.id)
    assert entries(run, "classes") == rest
    ann.undo()
    assert queue(run, "classes").entries == [fourth]


def test_queues_follow_renamed_merged_and_retired_names(run, ann):
    before = entries(run, "classes")
    assert any({one.given, one.suggested} == {"cat", "dog"} for one in before)
    ann.rename_class("fox", "vixen")
    assert [one.score for one in entries(run, "classes")] == [one.score for one in before]
    ann.merge_classes("cat", "dog")
    ann.retire_class("owl")
    after = entries(run, "classes")
    assert {frozenset([one.given, one.suggested]) for one in after} == {frozenset(["dog", "vixen"])}
    ann.rename_attribute(ATTRIBUTES[CLEAR], "new")
    entry = next(one for one in entries(run, "attributes") if one.attribute == "new")
    assert evidence(run, entry).name == ATTRIBUTES[CLEAR]
    ann.retire_attribute("new")
    assert not {"new", ATTRIBUTES[CLEAR]} & {one.attribute for one in entries(run, "attributes")}


def test_wrong_and_missing_attribute_values(run, ann):
    ours = [one for one in entries(run, "attributes") if one.attribute == ATTRIBUTES[CLEAR]]
    assert sum(one.row in FLIPPED for one in ours[:10]) >= 7
    missing = [one for one in ours if one.given is None]
    assert all(one.suggested is True and one.row in UNLABELLED for one in missing)
    assert PLANTED.attributes[[one.row for one in missing], CLEAR].mean() > 0.9
    first, second, *rest = entries(run, "attributes")
    ann.confirm(first.id, first.attribute)
    ann.skip("attributes", second.id, second.attribute)
    assert entries(run, "attributes") == rest


def test_unlabelled_items_are_offered_until_each_is_dealt_with(run, ann):
    found = entries(run, "unlabelled")
    assert sorted(one.row for one in found) == UNLABELLED.tolist()
    assert np.mean([one.suggested == CLASSES[PLANTED.classes[one.row]] for one in found]) > 0.8
    ann.set_class(found[0].id, "cat")
    ann.skip("unlabelled", [one.id for one in found[2:]])
    ann.set_class("i300", None)  # a test item
    assert [one.id for one in entries(run, "unlabelled")] == [found[1].id]


def test_label_next_visits_each_cluster_and_then_the_one_without_labels():
    cluster = np.arange(90) % 3
    points = (np.eye(3)[cluster] + np.random.default_rng(0).normal(0, 0.05, (90, 3))).astype("f")
    cold = label_next(points, np.full(90, -1), np.ones(90, bool), 3)
    assert (sorted(cluster[cold.rows]), cold.guesses.size) == ([0, 1, 2], 0)
    classes = np.where((np.arange(90) < 12) & (cluster < 2), cluster, -1)
    assert cluster[label_next(points, classes, classes < 0, 1).rows] == [2]


def test_an_interesting_surprise_stays_away_in_later_runs(runs, ann):
    item = open_surprises(runs[1])["id"].iat[0]
    ann.mark_interesting(item)
    assert all(item not in open_surprises(run)["id"].tolist() for run in runs)


def test_another_target_and_a_run_without_attributes(run, ann):
    other = train(run.collection, Settings(attributes="none", target="kind", n_topics=12))
    first = queue(other, "classes").entries[0]
    ann.confirm(first.id)  # its class, which is not this run's target
    assert queue(other, "classes").entries == [first]
    ann.confirm(first.id, target="kind")
    assert queue(other, "classes").entries != [first]
    assert queue(other, "attributes").n_waiting == 0


def test_a_run_without_any_labels(run, ann):
    for name in CLASSES:
        ann.retire_class(name)
    bare = train(run.collection, Settings(attributes="none", n_topics=8))
    assert [queue(bare, name).n_waiting for name in QUEUES] == [0, 0, 260]
    entry = queue(bare, "unlabelled").entries[0]
    assert (entry.suggested, evidence(bare, entry).kind) == (None, "discovered")
    with pytest.raises(SemilatentError, match="no queue"):
        queue(bare, "other")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_second_opinion_improves_a_poor_first_one_and_never_learns_from_test_rows(n_classes):
    rng, truth = np.random.default_rng(0), PLANTED.classes % n_classes
    wrong = np.arange(360) % 10 == 0
    first = softmax(1.5 * np.eye(n_classes)[truth] + rng.normal(size=(360, n_classes)), axis=1)
    counts = {name: table.astype("f") for name, table in PLANTED.counts.items()}
    counts["modality2"] = sparse.csr_array(counts["modality2"] * (np.arange(360) % 7 > 0)[:, None])
    counts["absent"] = np.zeros((360, 5), "f")

    def opinion(classes):
        known = Supervision(classes, n_classes, np.zeros((360, 0)), np.arange(360))
        return second_opinion(counts, dict.fromkeys(counts, 1.0), known, first, ~TEST)

    given = (truth + wrong) % n_classes
    before, after = (
        average_precision_score(wrong, wrong_label_scores(chances, given))
        for chances in (first, opinion(given))
    )
    assert after > before + 0.1
    np.testing.assert_allclose(opinion(given), opinion(np.where(TEST, 0, given)), atol=1e-6)
