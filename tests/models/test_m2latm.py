import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

from semilatent import M2LATM, SemilatentError
from semilatent.experiments.planted import lda_corpus, plant
from semilatent.models import items, kernel


def rows(counts, chosen):
    return {name: matrix[chosen] for name, matrix in counts.items()}


def cosine(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


TRAIN, TEST = slice(300), slice(300, None)


@pytest.fixture(scope="module")
def planted():
    return plant()


@pytest.fixture(scope="module")
def model(planted):
    counts = rows(planted.counts, TRAIN)
    return M2LATM(random_state=0).fit(counts, planted.classes[TRAIN], planted.attributes[TRAIN])


def test_attribute_topics_are_the_planted_ones_and_free_topics_find_the_rest(planted, model):
    for number, words in enumerate(model.topic_words_.values()):
        np.testing.assert_allclose(words.sum(axis=1), 1)
        shown = planted.shown_in[:, number]
        assert cosine(words[:8], planted.attribute_words[number])[shown].mean() > 0.8
        best = cosine(words[12:, None], planted.concept_words[number]).max(axis=0)
        assert best.mean() > 0.8


def test_it_predicts_classes_and_the_attributes_that_show(planted, model):
    counts = rows(planted.counts, TEST)
    assert model.score(counts, planted.classes[TEST]) > 0.9
    areas = roc_auc_score(planted.attributes[TEST], model.predict_attributes(counts), average=None)
    assert areas[planted.shown_in.any(axis=1)].min() > 0.93
    np.testing.assert_allclose(model.predict_proba(counts).sum(axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(model.transform(counts).reshape(100, 2, -1).sum(2), 1, rtol=1e-5)


def test_held_out_values_know_nothing_of_random_labels(planted):
    rng = np.random.default_rng(0)
    classes, attributes = rng.integers(4, size=400), rng.random((400, 6)) < 0.3
    held_out = M2LATM(random_state=0).fit(planted.counts, classes, attributes).held_out_
    assert (held_out.answers.classes.argmax(axis=1) == classes).mean() < 0.33
    assert roc_auc_score(attributes, held_out.answers.attributes) < 0.56
    assert roc_auc_score(attributes, held_out.shares["modality1"][:, :6]) < 0.58


def test_copies_of_an_item_are_held_out_together(planted):
    copies = np.repeat(np.arange(100), 3)
    classes = np.random.default_rng(0).integers(4, size=100)[copies]

    def accuracy(groups):
        model = M2LATM(random_state=0).fit(rows(planted.counts, copies), classes, groups=groups)
        return (model.held_out_.answers.classes.argmax(axis=1) == classes).mean()

    assert accuracy(None) > 0.9
    assert accuracy(copies) < 0.42


def test_one_seed_gives_one_result_whatever_the_workers(planted, monkeypatch):
    counts = planted.counts | {"text": np.random.default_rng(0).poisson(0.04, (400, 2000))}
    results = []
    for workers in "1", "3":
        monkeypatch.setenv("SEMILATENT_WORKERS", workers)
        model = M2LATM(max_iter=20, random_state=7).fit(counts, planted.classes, planted.attributes)
        results.append([*model.topic_words_.values(), model.predict_proba(counts)])
        results[-1] += [model.transform(counts), model.predict_attributes(counts)]
    for one, other in zip(*results, strict=True):
        np.testing.assert_array_equal(one, other)


def test_unknown_labels_are_not_absent_ones(planted):
    rng = np.random.default_rng(0)
    classes = [f"class {c}" if rng.random() < 0.3 else None for c in planted.classes[TRAIN]]
    attributes = np.where(rng.random((300, 8)) < 0.25, planted.attributes[TRAIN], np.nan)
    model = M2LATM(random_state=0).fit(rows(planted.counts, TRAIN), classes, attributes)
    counts = rows(planted.counts, TEST)
    assert model.score(counts, [f"class {c}" for c in planted.classes[TEST]]) > 0.8
    found = model.predict_attributes(counts)
    assert abs(found.mean() - planted.attributes.mean()) < 0.08
    shown = planted.shown_in.any(axis=1)
    assert roc_auc_score(planted.attributes[TEST][:, shown], found[:, shown]) > 0.88


def test_tags_that_are_never_marked_absent_still_get_detectors(planted):
    tags = np.where(planted.attributes[TRAIN] == 1, 1, np.nan)
    model = M2LATM(random_state=0).fit(rows(planted.counts, TRAIN), attributes=tags)
    shown = planted.shown_in.any(axis=1)
    found = model.predict_attributes(rows(planted.counts, TEST))
    assert roc_auc_score(planted.attributes[TEST][:, shown], found[:, shown]) > 0.93


def test_a_missing_modality_leaves_the_answer_to_the_others(planted, model):
    alone = {"modality1": planted.counts["modality1"][TEST]}
    zeros = alone | {"modality2": sparse.csr_array((100, 200))}
    np.testing.assert_array_equal(model.predict_proba(alone), model.predict_proba(zeros))
    assert model.score(alone, planted.classes[TEST]) > 0.8
    assert np.ptp(model.transform(alone)[:, -5:]) == 0


def test_histograms_that_sum_to_one_are_rescaled(planted):
    shares = planted.counts["modality1"] / 300

    def recovered(**settings):
        model = M2LATM(random_state=0, **settings).fit(shares, attributes=planted.attributes)
        similarity = cosine(model.topic_words_["words"][:8], planted.attribute_words[0])
        return similarity[planted.shown_in[:, 0]].mean()

    assert recovered() > max(0.9, recovered(words_per_item=0) + 0.05)


def test_text_helps_with_the_class_but_not_with_attributes_that_it_repeats(planted):
    hidden = np.random.default_rng(0).integers(3, size=400)
    text = np.hstack([planted.attributes, np.eye(3)[hidden], np.ones((400, 1))])
    counts = planted.counts | {"text": text}
    model = M2LATM(random_state=0).fit(
        rows(counts, TRAIN), hidden[TRAIN], planted.attributes[TRAIN]
    )
    answers = model.read(rows(counts, TEST)).answers
    assert (answers.classes.argmax(axis=1) == hidden[TEST]).mean() > 0.95
    assert (answers.classes_from_media.argmax(axis=1) == hidden[TEST]).mean() < 0.5
    np.testing.assert_allclose(answers.attributes, answers.attributes_from_media, atol=0.02)


def test_past_the_landmark_and_row_limits_it_still_learns(planted, monkeypatch):
    monkeypatch.setattr(items, "MOST_ROWS", 200)
    monkeypatch.setattr(kernel.choose_landmarks, "__defaults__", (80,))
    model = M2LATM(random_state=0).fit(planted.counts, planted.classes)
    assert len(model.fitted_.heads.kernel_experts.kernels["modality1"].landmarks) == 80
    assert (model.held_out_.answers.classes.argmax(axis=1) == planted.classes).mean() > 0.9


def test_signed_vectors_serve_the_classifier_and_have_no_topics(planted):
    rng = np.random.default_rng(0)
    hidden = rng.integers(3, size=400)
    counts = planted.counts | {"clip:vectors": rng.normal(size=(400, 8)) - 3 * np.eye(8)[hidden]}
    model = M2LATM(random_state=0).fit(rows(counts, TRAIN), hidden[TRAIN])
    assert list(model.topic_words_) == list(planted.counts)
    assert model.score(rows(counts, TEST), hidden[TEST]) > 0.9


def test_auto_learns_each_modalitys_number_of_free_topics():
    counts = {"few": lda_corpus(4)[0], "many": lda_corpus(12)[0]}
    model = M2LATM("auto", random_state=0).fit(counts)
    assert model.n_topics_in_use_ == {"few": 4, "many": 12}
    assert not model.transform(counts)[:, 4:12].any()


def test_a_warm_start_keeps_each_topic_in_its_place(planted, model):
    start = model.topic_words_
    again = M2LATM(random_state=1).fit(
        planted.counts, planted.classes, planted.attributes, start=start
    )
    assert np.median(cosine(again.topic_words_["modality1"], start["modality1"])) > 0.95
    assert again.n_iter_ < model.n_iter_


def test_without_labels_it_is_plain_lda(planted):
    model = M2LATM(10, max_iter=7, random_state=0).fit(planted.counts["modality1"])
    assert model.topic_words_["words"].shape == (10, 200)
    assert (model.fitted_.heads, model.held_out_, model.n_iter_) == (None, None, 7)
    with pytest.raises(SemilatentError, match="without classes"):
        model.predict(planted.counts["modality1"])


def test_one_example_of_each_class_is_enough_to_answer():
    counts = 5 * np.eye(3).repeat(4, axis=1) + 1
    model = M2LATM(random_state=0).fit(counts, pd.Series(["a", "b", "c"]))
    assert model.predict(counts).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"n_topics": 3}, {"y": [0, 1, 2, 0]}, "need more than 3 topics"),
        ({}, {"y": [0, 1]}, "4 rows, but y has 2"),
        ({}, {"attributes": np.full((4, 1), 2)}, "between 0 and 1"),
        ({}, {"X": {"a": np.ones((4, 2)), "b": np.ones((3, 2))}}, "same number of rows"),
        ({}, {"X": {"a": -np.ones((4, 2))}}, "Negative values"),
        ({"max_iter": 0}, {}, "max_iter"),
    ],
)
def test_bad_arguments_are_named(settings, arguments, message):
    with pytest.raises(ValueError, match=message):
        M2LATM(**settings).fit(**{"X": np.ones((4, 3))} | arguments)


def test_unknown_modalities_are_named(model):
    with pytest.raises(SemilatentError, match="sound with 3 words"):
        model.transform({"sound": np.ones((1, 3))})


def test_plain_lda_stops_before_its_topics_copy_single_items():
    rng = np.random.default_rng(0)
    counts, _ = lda_corpus(10, n_items=260, length=3000)
    counts = rng.poisson(counts * rng.gamma(0.5, size=counts.shape))  # bursts, as in real media
    given = rng.binomial(counts[60:], 0.5)

    def likelihood(model):
        chances = (0.98 * model.transform(given) + 0.02 / 30) @ model.topic_words_["words"]
        return ((counts[60:] - given) * np.log(chances)).sum()

    stopped, forced = (M2LATM(30, tol=tol, random_state=0).fit(counts[:60]) for tol in (1e-5, 0))
    assert stopped.n_iter_ < 30
    assert forced.n_iter_ == 200
    assert likelihood(stopped) > likelihood(forced)
