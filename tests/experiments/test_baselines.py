"""The baselines against scikit-learn, the papers' formulas and planted truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import KernelPCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_similarity
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from semilatent.experiments import baselines, published
from semilatent.experiments.data import Draw
from semilatent.experiments.domains import word_domain_step
from semilatent.experiments.results import interval
from semilatent.experiments.svm import BIAS, Machines, chi2_kernel, detect
from semilatent.inference.corpus import Corpus, best_layout
from semilatent.inference.estep import e_step
from semilatent.models.labels import Supervision
from tests.experiments.planted import IS_TEST, PLANTED

COUNTS = {name: best_layout(table) for name, table in PLANTED.counts.items()}
ROWS = np.flatnonzero(~IS_TEST)
KNOWN = Supervision(PLANTED.classes, 6, PLANTED.attributes.astype("f4"), np.arange(144))


@pytest.fixture(scope="module")
def kernel():
    return np.mean([chi2_kernel(counts, ROWS) for counts in COUNTS.values()], axis=0)


@pytest.mark.parametrize("unused_words", [0, 2000], ids=["dense", "sparse"])
def test_the_kernels_are_scikit_learns_and_an_empty_item_is_like_nothing(unused_words):
    counts = np.pad(COUNTS["modality1"], [(0, 0), (unused_words, 0)])
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    cosines = cosine_similarity(roots - roots[ROWS].mean(axis=0))
    distances = -additive_chi2_kernel(counts / counts.sum(axis=1, keepdims=True))
    expected = np.exp(-distances / (distances[:96, :96].sum() / (96 * 95)))
    counts[-1] = expected[-1] = expected[:, -1] = cosines[-1] = cosines[:, -1] = 0
    assert np.allclose(chi2_kernel(best_layout(counts), ROWS), expected, atol=1e-4)
    assert np.allclose(baselines.root_cosines(best_layout(counts), ROWS), cosines, atol=1e-4)


@pytest.mark.parametrize("cost", [0.3, 10.0])
def test_the_machines_agree_with_liblinear_in_the_kernels_own_space(kernel, cost):
    scores = Machines(kernel, ROWS, KNOWN.attributes[ROWS]).scores(cost)
    space = KernelPCA(kernel="precomputed").fit(kernel[np.ix_(ROWS, ROWS)].astype(float))
    features = space.transform(kernel[:, ROWS].astype(float))
    peer = LinearSVC(C=cost, loss="hinge", intercept_scaling=BIAS**0.5, random_state=0)
    for column, labels in enumerate(KNOWN.attributes[ROWS].T):
        expected = peer.fit(features[ROWS], labels).decision_function(features)
        assert scores[:, column] == pytest.approx(expected, abs=0.04)


def test_a_held_out_score_does_not_know_its_own_label(kernel):
    folds, labels = ROWS % 4, KNOWN.attributes[ROWS]
    flipped = np.where((folds == 0)[:, None], 1 - labels, labels)
    [one], [other] = (Machines(kernel, ROWS, t).held_out(folds, (3.0,)) for t in (labels, flipped))
    assert np.array_equal(one[folds == 0], other[folds == 0])
    assert not np.allclose(one[folds == 1], other[folds == 1])


def test_detectors_find_the_attributes_that_show_though_some_labels_are_unknown(kernel):
    labels = np.where(ROWS[:, None] % 5 == np.arange(12) % 5, np.nan, KNOWN.attributes[ROWS])
    shown = PLANTED.shown_in.any(axis=1)
    posteriors = detect(kernel, ROWS, labels, ROWS % 3)[IS_TEST]
    assert roc_auc_score(PLANTED.attributes[IS_TEST][:, shown], posteriors[:, shown]) > 0.85
    assert posteriors.mean() == pytest.approx(PLANTED.attributes[IS_TEST].mean(), abs=0.06)


def test_direct_with_one_example_is_the_nearest_neighbour_and_the_strong_one_is_stronger(kernel):
    draw = Draw(KNOWN, IS_TEST, 0, 0)
    rows = draw.sample(ROWS, 1)
    peer = KNeighborsClassifier(1, metric="precomputed")
    peer.fit(2 - kernel[np.ix_(rows, rows)], KNOWN.classes[rows])
    assert (baselines.direct(kernel, rows, KNOWN[rows]) == peer.predict(2 - kernel[:, rows])).all()
    rows, cosines = (
        draw.sample(ROWS, 10),
        sum(baselines.root_cosines(c, ROWS) for c in COUNTS.values()),
    )
    weak = baselines.direct(kernel, rows, KNOWN[rows]) == KNOWN.classes
    strong = baselines.strong_direct(kernel, cosines, rows, KNOWN[rows]) == KNOWN.classes
    assert strong[IS_TEST].mean() > weak[IS_TEST].mean() > 0.5


def test_dap_is_the_product_over_the_attributes_that_are_said():
    rng = np.random.default_rng(0)
    posteriors, priors = rng.uniform(0.05, 0.95, (40, 5)), rng.uniform(0.1, 0.9, 5)
    prototypes = rng.choice([0, 1, np.nan], (4, 5))
    ratios = [
        np.nanprod(own * posteriors / priors + (1 - own) * (1 - posteriors) / (1 - priors), axis=1)
        for own in prototypes
    ]
    assert (baselines.dap(posteriors, prototypes, priors) == np.argmax(ratios, axis=0)).all()


def test_latent_attributes_sharpen_a_weak_description():
    """Fig. 4: one noisy attribute tells two classes apart poorly, and a latent one well."""
    rng, truth, prototypes = np.random.default_rng(0), np.arange(400) % 2, np.array([[0.0], [1.0]])
    named = (0.4 + 0.2 * truth + rng.normal(0, 0.15, 400))[:, None]
    whole = np.column_stack([named, 2 * truth + rng.normal(0, 0.3, 400)])
    assert (baselines.prototype_distances(named, prototypes).argmin(1) == truth).mean() < 0.8
    assert (published.semi_latent_zero_shot(named, whole, prototypes) == truth).mean() > 0.98


def test_svm_ud_finds_classes_that_it_never_saw():
    seen = PLANTED.classes < 4
    prototypes = np.array([PLANTED.attributes[PLANTED.classes == c].mean(0) > 0.5 for c in (4, 5)])
    sides = [{name: counts[rows] for name, counts in COUNTS.items()} for rows in (seen, ~seen)]
    posteriors = baselines.unseen_posteriors(sides[0], KNOWN[seen], sides[1])
    nearest = baselines.prototype_distances(posteriors, prototypes.astype(float)).argmin(axis=1)
    for found in (nearest, baselines.strong_svm_ud(posteriors, prototypes.astype(float))):
        assert (found + 4 == PLANTED.classes[~seen]).mean() > 0.65


def test_the_strong_svm_ud_is_not_misled_by_biased_detectors_or_by_dont_care():
    rng, truth = np.random.default_rng(0), np.arange(300) % 5
    prototypes = (rng.random((5, 30)) < 0.5).astype(float)
    posteriors = (
        rng.uniform(0.1, 0.8, 30) + 0.05 * prototypes[truth] + rng.normal(0, 0.04, (300, 30))
    )
    found = baselines.strong_svm_ud(posteriors, prototypes)
    assert (baselines.prototype_distances(posteriors, prototypes).argmin(1) == truth).mean() < 0.6
    assert (found == truth).mean() > 0.9
    assert (found == cosine_similarity(scale(posteriors), scale(prototypes)).argmax(1)).all()
    wider = np.pad(prototypes, [(0, 0), (0, 30)], constant_values=np.nan)
    assert (
        baselines.strong_svm_ud(np.hstack([posteriors, rng.random((300, 30))]), wider) == found
    ).all()


def test_the_papers_topic_counts():
    assert [published.paper_layout(*n).n_topics for n in [(69, 8), (85, 40), (0, 0)]] == [
        100,
        150,
        100,
    ]


def test_both_domains_give_one_answer():
    rng, counts = np.random.default_rng(0), PLANTED.counts["modality1"]
    topics = rng.dirichlet(np.ones(60), 7).T.astype("f4", "C")
    alpha, start = np.ones((144, 7), "f4"), rng.uniform(1, 50, (144, 7)).astype("f4")
    ours = e_step(Corpus.of(best_layout(counts)), topics, alpha, start=start, statistics=True)
    items, words = word_domain_step(counts, topics, alpha + start)
    assert items == pytest.approx(ours.item_counts, rel=0.01, abs=0.01)
    assert words == pytest.approx(ours.word_counts, rel=0.01, abs=0.01)


def test_the_interval_is_students():
    values = [0.3, 0.5, 0.45, 0.6]
    mean, margin, count = interval([*values, None])
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (mean - margin, mean + margin, count) == pytest.approx((low, high, 4))
    assert np.isnan(interval([0.3])[1])


@given(st.integers(0, 1000), st.sampled_from(["own", "none", "by class"]))
def test_no_draw_lets_a_test_item_or_a_new_class_into_training(seed, split):
    groups = np.unique(
        KNOWN.classes * 1000 + IS_TEST * 500 + np.arange(144) // 12, return_inverse=True
    )[1]
    is_test = {"own": IS_TEST, "none": IS_TEST & False, "by class": KNOWN.classes > 3}[split]
    draw = Draw(Supervision(KNOWN.classes, 6, KNOWN.attributes, groups), is_test, seed, 1)
    assert len(draw.tested) and not set(groups[draw.trained]) & set(groups[draw.tested])
    assert not is_test[draw.trained].any()
    assert sorted([*draw.sources, *draw.targets]) == list(range(6))
    examples, judged = draw.episode(2, 0)
    assert sorted(KNOWN.classes[examples]) == sorted([*draw.targets] * 2)
    assert not set(groups[examples]) & set(groups[judged]) and not set(judged) & set(draw.trained)


def test_noise_spoils_a_quarter_of_any_sample_and_no_test_item():
    draw = Draw(KNOWN, IS_TEST, 0, 0)
    wrong = draw.noisy_attributes != KNOWN.attributes
    assert wrong[draw.sample(ROWS, 10)].any(axis=1).mean() == pytest.approx(0.5, abs=0.02)
    assert wrong[ROWS].mean() == pytest.approx(0.25, abs=0.04)
    assert not wrong[IS_TEST].any()
