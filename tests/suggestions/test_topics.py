"""Following topics between runs, ordering them for review, and promoting them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.metrics import roc_auc_score

from semilatent.analysis.lineage import clear_matches
from semilatent.analysis.teaching import most_instructive
from semilatent.errors import SemilatentError
from semilatent.storage.run import Run
from semilatent.workflows import carrying
from semilatent.workflows.carrying import current_reviews, match_runs, topic_names
from semilatent.workflows.promoting import answers_so_far, next_round
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.topic_queue import intruder_check, topic_queue
from tests.suggestions.world import IDS, PLANTED, TEST, topic_of


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0), elements=st.floats(0, 1)))
def test_matches_are_mutual_best_and_one_to_one(table):
    found = clear_matches(table, table)
    assert len({a for a, _, _ in found}) == len({b for _, b, _ in found}) == len(found)
    assert all((table[a].argmax(), table[:, b].argmax()) == (b, a) for a, b, _ in found)


def test_a_doubtful_match_is_no_match():
    sure, split = np.array([[0.95, 0.2]]), np.array([[0.95, 0.9]])
    assert [pair[:2] for pair in clear_matches(sure, sure)] == [(0, 0)]
    assert not clear_matches(split, split)
    assert not clear_matches(split.T, split.T)
    assert not clear_matches(sure, sure / 2)  # the same words, in other items
    assert not clear_matches(sure * np.nan, sure)


def test_planted_concepts_are_matched_across_seeds_and_never_crossed(runs):
    matched = 0
    for later in runs[1:]:
        matches = match_runs(runs[0], later)
        assert matches == match_runs(runs[0], later)  # from the cache
        for concept in range(3):
            if found := matches.get(topic_of(later, concept).id):
                assert found[0] == topic_of(runs[0], concept).id
                matched += 1
    assert matched >= 4


def test_reviews_are_carried_marked_and_overruled(runs, ann):
    first, second, third = (topic_of(run, 1).id for run in runs)
    ann.review_topic(runs[0], first, name="lanterns", verdict="meaningful")
    ann.answer_intruder(runs[0], first, True)
    assert current_reviews(runs[0])[first].carried == ()
    assert list(current_reviews(runs[2])) == [third]
    review = current_reviews(runs[2])[third]
    assert (review.name, review.from_run, review.from_topic) == ("lanterns", "run-001", first)
    assert (review.carried, review.intruders_asked) == (("name", "verdict"), 0)
    assert topic_names(runs[2])[third] == "lanterns"

    ann.review_topic(runs[1], second, verdict="mixed", name=None)
    review = current_reviews(runs[2])[third]
    assert (review.name, review.verdict, review.from_run) == (None, "mixed", "run-002")
    assert current_reviews(runs[0])[first].verdict == "meaningful"  # nothing travels backwards
    ann.undo()
    assert current_reviews(runs[2])[third].name == "lanterns"


@pytest.mark.parametrize(("step", "arrives"), [(0.95, True), (0.8, False)])
def test_a_name_passes_through_a_chain_unless_the_topic_drifts(
    runs, ann, monkeypatch, step, arrives
):
    links = {
        ("run-001", "run-002"): {"d2": ("d1", step)},
        ("run-002", "run-003"): {"d3": ("d2", step)},
    }
    monkeypatch.setattr(carrying, "match_runs", lambda a, b: links.get((a.name, b.name), {}))
    ann.review_topic(runs[0], "d1", name="lanterns")
    assert list(current_reviews(runs[2])) == (["d3"] if arrives else [])


def test_new_concepts_come_first_and_a_withheld_attribute_is_not_new(run, ann):
    found = topic_queue(run)
    assert {one.topic.id for one in found[:2]} == {topic_of(run, 1).id, topic_of(run, 2).id}
    spots = next(one for one in found if one.topic == topic_of(run, 0))
    assert (spots.like, spots.novelty < 0.4) == ("spots", True)
    assert spots.coherence > np.median([one.coherence for one in found])
    ann.review_topic(run, found[0].topic.id, verdict="junk")
    assert [one.is_done for one in topic_queue(run)[:2]] == [True, False]
    ann.retire_attribute("spots")
    assert topic_of(run, 0) in [one.topic for one in topic_queue(run)[:3]]


def test_the_queue_follows_single_decisions_as_a_newly_opened_run_does(run, ann):
    before, kept = topic_queue(run), reviewed(run)
    first = before[0].topic
    ann.set_attribute(run.top_items(first, 15), "spots", True)
    assert reviewed(run) is kept
    after, anew = (
        {one.topic.id: one.novelty for one in topic_queue(opened)}
        for opened in (run, Run(run.path))
    )
    assert after == pytest.approx(anew, abs=1e-5)
    assert after[first.id] < before[0].novelty - 0.2
    ann.rename_attribute("spots", "dots")
    ann.review_topic(run, first.id, name="lanterns")
    ann.confirm(IDS[0])
    assert reviewed(run).names[first.id] == "lanterns"
    assert next(one.like for one in topic_queue(run) if one.topic == first) == "dots"


def test_the_intruder_alone_lacks_the_concept_and_stands_anywhere(run):
    topic, has = topic_of(run, 1).id, dict(zip(IDS, PLANTED.concepts[:, 1], strict=True))
    checks = [intruder_check(run, topic, seed) for seed in range(30)]
    assert checks[0] == intruder_check(run, topic, 0)
    assert all(has[one] == (one != check.intruder) for check in checks for one in check.ids)
    assert {check.ids.index(check.intruder) for check in checks} == set(range(6))
    assert intruder_check(run, topic, shown=400) is None


def test_greedy_design_agrees_with_refitting():
    rng = np.random.default_rng(0)
    features, targets, noise = (
        rng.normal(size=(15, 4)),
        rng.normal(size=(6, 4)),
        rng.random(15) + 0.1,
    )

    def variance(rows):
        precision = np.eye(4) + features[rows].T @ (features[rows] / noise[rows, None])
        return np.trace(targets @ np.linalg.solve(precision, targets.T))

    expected = []
    for _ in range(5):
        expected.append(
            min(set(range(15)) - set(expected), key=lambda row: variance([*expected, row]))
        )
    chosen, gains = most_instructive(features, np.eye(4), noise, targets, 5)
    assert chosen.tolist() == expected
    assert gains.sum() == pytest.approx(variance([]) - variance(expected))


def promoted(run, topic, truth, n_rounds=5):
    told, answers, rounds = dict(zip(IDS, truth == 1, strict=True)), {}, []
    for _ in range(n_rounds + 1):
        rounds.append(next_round(run, topic, answers))
        assert not answers.keys() & set(rounds[-1].ids)
        answers |= {one: told[one] for one in rounds[-1].ids}
    assert not answers.keys() & set(IDS[TEST])
    return rounds


def test_promotion_starts_with_likely_items_and_ends_with_a_detector(run):
    truth, before = PLANTED.concepts[:, 1], run.collection.labels().position
    rounds = promoted(run, topic_of(run, 1).id, truth)
    assert [one.stage for one in rounds[:2]] == ["likely", "instructive"]
    assert truth[run.collection.rows_of(rounds[0].ids)].sum() == 8
    assert roc_auc_score(truth[TEST], rounds[-1].scores[TEST]) > 0.95
    assert run.collection.labels().position == before


def test_answers_overrule_a_topic_that_is_only_half_right(run):
    truth, merged = PLANTED.concepts[:, 1], [topic_of(run, 1).id, topic_of(run, 2).id]
    first, *_, last = (
        roc_auc_score(truth[TEST], r.scores[TEST]) for r in promoted(run, merged, truth)
    )
    assert 1 - last < (1 - first) / 2


def test_promotion_ignores_test_answers_and_comes_to_an_end(run, ann):
    leaked = next_round(run, "d1", dict.fromkeys(IDS[TEST], True))
    assert leaked.scores.equals(next_round(run, "d1", {}).scores)
    answers = {one: row % 2 == 0 for row, one in enumerate(IDS[:258])}
    assert next_round(run, "d1", answers, skipped=["i258"]).ids == ["i259"]
    assert next_round(run, "d1", answers, skipped=IDS).ids == []
    with pytest.raises(SemilatentError, match="no topic"):
        next_round(run, "d999", {})
    assert answers_so_far(run, "lanterns") == {}
    ann.promote(run, "d1", "Lanterns")
    ann.set_attribute("i3", "Lanterns", False)
    assert answers_so_far(run, "lanterns") == {"i3": False}
