import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score, roc_auc_score

from semilatent import M2LATM
from semilatent.analysis.association import associate, with_pairs
from semilatent.analysis.matching import match_topics
from semilatent.analysis.ranking import auc, shuffled_within
from semilatent.analysis.reasons import explain
from semilatent.analysis.similarity import TopicSet, cluster_order, cosines, diagonal_order
from semilatent.analysis.surprise import Expectations, wrong_label_scores
from semilatent.analysis.topics import Topic, over_time
from semilatent.analysis.worth import information, reliability
from semilatent.experiments.planted import plant
from semilatent.models.inputs import check_labels


def supervision(classes, attributes):
    return check_labels(len(classes), classes, attributes, None)[1]


def as_float(counts):
    return {name: matrix.astype(np.float32) for name, matrix in counts.items()}


@given(st.integers(0, 10**6))
def test_auc_agrees_with_scikit_learn_with_ties_unknowns_and_strata(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(5, size=(40, 1)) * 1.0, rng.choice([0, 1, np.nan], (40, 1))
    truth[:4, 0] = [0, 0, 1, 1]
    strata, known = np.arange(40) % 2, ~np.isnan(truth[:, 0])
    assert auc(scores, truth)[0] == pytest.approx(roc_auc_score(truth[known], scores[known]))
    parts = [known & (strata == stratum) for stratum in (0, 1)]
    areas = [roc_auc_score(truth[part], scores[part]) for part in parts]
    pairs = [truth[part].sum() * (1 - truth[part]).sum() for part in parts]
    assert auc(scores, truth, strata)[0] == pytest.approx(np.average(areas, weights=pairs))


@given(st.integers(0, 10**6))
def test_shuffles_stay_inside_strata(seed):
    rng = np.random.default_rng(seed)
    strata = rng.integers(3, size=30)
    order = shuffled_within(strata, rng.integers(9, size=30), rng)
    assert sorted(order) == list(range(30))
    assert (strata[order] == strata).all()


@pytest.mark.parametrize("factor", [1, 100])
def test_attributes_that_go_with_the_class_show_in_exactly_their_modalities(factor):
    planted = plant(n_attributes=16, n_modalities=3)
    counts = as_float(planted.counts)
    counts["modality1"] *= factor
    known = supervision(planted.classes, planted.attributes)
    of_attributes, of_classes = associate(counts, known, np.random.default_rng(0))
    assert (of_attributes.detected == planted.shown_in).all(axis=1).sum() >= 15
    assert of_classes.detected.all()


def test_attributes_given_per_class_are_tested_on_whole_classes():
    rng = np.random.default_rng(0)
    classes = np.arange(400) % 40
    by_class = 1.0 * (rng.random((40, 4)) < 0.5)

    def modality(attribute):
        words = rng.dirichlet(np.full(80, 0.2), 40) + np.outer(attribute, np.arange(80) < 5) / 4
        return rng.multinomial(200, (words / words.sum(axis=1, keepdims=True))[classes])

    counts = as_float({"a": modality(by_class[:, 0]), "b": modality(by_class[:, 1])})
    found, _ = associate(counts, supervision(classes, by_class[classes]), rng)
    assert found.detected.tolist() == [[True, False], [False, True], [False] * 2, [False] * 2]


def test_pairs_take_the_geometric_mean():
    assert with_pairs(np.array([[0.9, 0.4]]), ["a", "b"])["a", "b"] == pytest.approx(0.6)


def test_free_topics_are_matched_across_modalities_by_concept():
    planted = plant(n_items=500, n_concepts=6)
    model = M2LATM(26, random_state=0).fit(planted.counts, planted.classes, planted.attributes)
    shares, free = model.held_out_.shares, model.fitted_.layout.free
    concepts = match_topics(shares, free, planted.classes, np.arange(500), np.random.default_rng(0))
    pairs = sorted(pair for rows in concepts for pair in rows.items())
    assert pairs == [(name, row) for name in shares for row in range(12, 26)]

    def concept_of(number, name, row):
        words, truth = model.topic_words_[name][row], planted.concept_words[number]
        similarity = truth @ words / np.linalg.norm(truth, axis=1) / np.linalg.norm(words)
        return similarity.argmax() if similarity.max() > 0.7 else None

    matched = [
        {concept_of(number, *pair) for number, pair in enumerate(rows.items())}
        for rows in concepts
        if len(rows) == 2
    ]
    assert all({concept} in matched for concept in range(6))
    assert len(matched) <= 7


def test_worth_is_information_times_reliability():
    planted = plant()
    known = supervision(planted.classes, planted.attributes)
    expected = [mutual_info_score(planted.classes, column) for column in planted.attributes.T]
    np.testing.assert_allclose(information(known) * np.log(2), expected, atol=1e-6)
    found, shown = reliability(as_float(planted.counts), known), planted.shown_in.any(axis=1)
    assert found[shown].min() > found[~shown].max()


def test_unexpected_presence_and_absence_both_surprise():
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 2
    usual = np.array([[0.9, 0.1, 0.5], [0.1, 0.9, 0.5]])[classes]
    attributes = usual + rng.normal(size=(200, 3)) * [0.05, 0.05, 0.25]
    weights = np.hstack([attributes, rng.dirichlet(np.full(300, 5), 200)])
    weights[0, 1], weights[2, 0], weights[4, 3:] = 0.95, 0.05, np.nan
    surprise, reasons = Expectations.fit(weights, classes, 2, 3).judge(weights, classes)
    assert set(np.argsort(-surprise)[:2]) == {0, 2}
    assert (reasons[0, 0], reasons[2, 0]) == (2, -1)


def test_reasons_read_plainly():
    music = Topic("a1", "music", "attribute", {}, [], 0)
    assert explain(music, True, "parade") == "has music, unusual for a parade"
    assert explain(music, False, "Sci-Fi") == "lacks music, usual for Sci-Fi"
    assert explain(music, True, None) == "has music, unusual in this collection"


def test_wrong_labels_score_highest():
    planted = plant()
    wrong = np.arange(400) < 40
    given_classes = (planted.classes + wrong) % 4
    answers = M2LATM(random_state=0).fit(planted.counts, given_classes).held_out_.answers
    assert roc_auc_score(wrong, wrong_label_scores(answers.classes, given_classes)) > 0.97
    assert np.isnan(wrong_label_scores(answers.classes[:1], np.array([-1]))).all()


def test_cosines_use_only_the_modalities_in_which_both_topics_show():
    words = {"a": np.array([[1.0, 1], [0, 1]]), "b": np.eye(2)}
    topics = [
        Topic("1", "", "attribute", {"a": 0, "b": 0}, ["a"], 0),
        Topic("2", "", "discovered", {"a": 1, "b": 1}, ["a", "b"], 0),
        Topic("3", "", "discovered", {"b": 0}, ["b"], 0),
    ]
    found = cosines(*[TopicSet(topics, words)] * 2, ["a", "b"])
    half = 0.5**0.5
    np.testing.assert_allclose(found, [[1, half, np.nan], [half, 1, 0], [np.nan, 0, 1]], atol=1e-6)


def test_matrices_are_sorted_to_show_their_structure():
    rows, columns = diagonal_order(np.array([[0.1, 0.2, 0.7], [0.9, 0.3, 0.1]]))
    assert (rows.tolist(), columns.tolist()) == ([1, 0], [0, 2, 1])
    family = np.array([0, 1, 0, 1, 0])
    order = cluster_order(1.0 * (family[:, None] == family))
    assert np.count_nonzero(np.diff(family[order])) == 1


def test_weight_over_time_peaks_where_the_words_are():
    times = np.linspace(10, 20, 500)
    moments, weights = over_time(times, 1.0 * (np.abs(times - 17) < 0.4), 10, 20)
    assert moments[weights.argmax()] == pytest.approx(17, abs=0.2)
    assert weights[moments < 15].max() < 0.01
