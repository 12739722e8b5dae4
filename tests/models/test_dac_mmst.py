import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from semilatent import DACmmst, SemilatentError
from semilatent.experiments.metrics import score_annotations
from semilatent.experiments.planted import lda_corpus, stories
from semilatent.inference.softmax import class_gradient
from semilatent.inference.sticks import stick_weights
from semilatent.inference.switch import TextEM, TextPriors
from semilatent.models.baselines import MMLDA, SCA, CorrLDA
from semilatent.models.fitted import BOTH, VISUAL

N_SEEN = 30  # the first words of the text, five for each visual topic; stories follow
TRAIN, TEST = slice(450), slice(450, None)


def rows(counts, chosen):
    return {name: matrix[chosen] for name, matrix in counts.items()}


@pytest.fixture(scope="module")
def corpus():
    visual, proportions = lda_corpus(6)
    tags = proportions @ np.eye(6).repeat(5, axis=1) / 5
    text = np.hstack([np.random.default_rng(1).multinomial(6, tags), stories(600, 4, 10)])
    return {"sift": visual, "text": text}, proportions.argmax(axis=1)


@pytest.fixture(scope="module")
def model(corpus):
    counts, classes = corpus
    return DACmmst(truncation=30, random_state=0).fit(rows(counts, TRAIN), classes[TRAIN])


def test_it_learns_the_number_of_visual_topics(model):
    assert model.n_visual_topics_ == len(model.topic_weights_) == 6
    assert model.topic_weights_.sum() == pytest.approx(1)
    assert model.topic_words_["text"].shape == (6 + model.n_nonvisual_topics_, 70)


def test_the_switch_tells_seen_words_from_stories(model):
    assert model.visual_share_[:N_SEEN].mean() > 0.85
    assert model.visual_share_[N_SEEN:].mean() < 0.05


def test_it_annotates_from_the_image_alone(corpus, model):
    counts, classes = corpus
    chances = model.annotate({"sift": counts["sift"][TEST]})
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances, model.annotate(rows(counts, TEST)))
    assert (chances[:, :N_SEEN].argmax(axis=1) // 5 == classes[TEST]).mean() > 0.9


def test_it_classifies_with_text_without_it_and_from_it_alone(corpus, model):
    counts, classes = rows(corpus[0], TEST), corpus[1][TEST]
    assert model.score(counts, classes) > 0.9
    assert model.score({"sift": counts["sift"]}, classes) > 0.9
    assert model.score({"text": counts["text"]}, classes) > 0.7
    profile = model.transform(counts)
    np.testing.assert_allclose([profile[:, :6].sum(1), profile[:, 6:].sum(1)], 1, rtol=1e-5)


def test_top_images_follow_equation_13(corpus, model):
    counts = rows(corpus[0], TEST)
    shares = model.read(counts).shares
    words = model.topic_words_["text"]
    posterior = shares["text"][:, :, None] * words / (shares["text"] @ words)[:, None]
    both = 200 * shares[VISUAL] + (posterior * counts["text"][:, None]).sum(axis=2)[:, :6]
    np.testing.assert_allclose(shares[BOTH][:, :6], both / both.sum(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("baseline", [CorrLDA, SCA, MMLDA])
def test_baselines_learn_and_have_no_nonvisual_topics(corpus, baseline):
    counts, classes = corpus
    fitted = baseline(8, random_state=0).fit(rows(counts, TRAIN), classes[TRAIN])
    assert (fitted.n_visual_topics_, fitted.n_nonvisual_topics_) == (8, 0)
    chances, text = fitted.annotate(rows(counts, TEST), topics_only=True), counts["text"][TEST]
    _, perplexity = score_annotations(chances.__getitem__, text)
    assert perplexity < 0.8 * text.shape[1]


def test_the_class_shapes_the_topics():
    """Two topics must do for a strong contrast and for a weak one that is the class."""
    rng = np.random.default_rng(0)
    strong, classes = rng.integers(2, size=(2, 300))
    contrasts = np.array([[1, 1, -1, -1], [1, -1, 1, -1]]).repeat(5, axis=1)
    words = 1 + np.column_stack([0.7 * strong - 0.35, 0.6 * classes - 0.3]) @ contrasts
    counts = rng.multinomial(100, words / 20)

    def alignment(weight):
        model = DACmmst(2, class_strength=weight, max_iter=60, random_state=0).fit(counts, classes)
        difference = np.diff(model.topic_words_["words"], axis=0)[0]
        return abs(difference @ contrasts[1]) / np.linalg.norm(difference) / 20**0.5

    assert alignment(0) < 0.4
    assert alignment(20) > 0.8


def test_items_without_text_class_or_image_are_ordinary(corpus):
    counts, classes = rows(corpus[0], slice(200)), corpus[1][:200].astype(object)
    counts = {name: matrix.copy() for name, matrix in counts.items()}
    counts["text"][::3], counts["sift"][1::7], classes[::2] = 0, 0, None
    model = DACmmst(8, random_state=0).fit(counts, classes)
    assert np.isfinite(model.annotate(counts)).all()
    assert model.score({"sift": corpus[0]["sift"][TEST]}, corpus[1][TEST]) > 0.8
    assert DACmmst(8, random_state=0).fit(counts).visual_share_[N_SEEN:].mean() < 0.3


def test_one_seed_gives_one_result_whatever_the_workers(corpus, monkeypatch):
    counts, results = rows(corpus[0], slice(250)), []
    for workers in "1", "3":
        monkeypatch.setenv("SEMILATENT_WORKERS", workers)
        model = DACmmst(truncation=10, random_state=3).fit(counts, corpus[1][:250])
        results.append(np.hstack([model.annotate(counts), model.predict_proba(counts)]))
    np.testing.assert_array_equal(*results)


def test_text_alone_is_refused(corpus):
    with pytest.raises(SemilatentError, match="needs words of media"):
        DACmmst().fit({"text": corpus[0]["text"]})


@given(st.integers(0, 10**6))
def test_the_class_gradient_agrees_with_finite_differences(seed):
    rng = np.random.default_rng(seed)
    frequencies, coefficients = rng.dirichlet(np.ones(5), 4), 3 * rng.normal(size=(5, 3))
    classes = np.array([0, 2, 1])  # the last item has none

    def likelihood(flat):
        odds = np.exp(flat.reshape(4, 5)[:3] @ coefficients)
        return np.log(odds[np.arange(3), classes] / odds.sum(axis=1)).sum()

    found = class_gradient(frequencies, coefficients, np.vstack([np.eye(3)[classes], [0, 0, 0]]))
    np.testing.assert_allclose(
        found.ravel(), approx_fprime(frequencies.ravel(), likelihood), atol=1e-5
    )


def test_the_texts_pull_on_the_image_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    text = rng.poisson(1, (4, 9)).astype(np.float32)
    visual = rng.dirichlet(np.ones(3), 4).astype(np.float32)
    em = TextEM(text, visual, TextPriors(2, 0.6, 10, 1), np.full(9, 0.5), rng)
    words = em.word_topics.T.astype(float)

    def likelihood(flat):  # before any step, b is its prior mean and θ is uniform
        return (text * np.log(0.6 * flat.reshape(4, 3) @ words[:3] + 0.4 * words[3:].mean(0))).sum()

    expected = approx_fprime(visual.ravel().astype(float), likelihood)
    np.testing.assert_allclose(em.step(visual).ravel(), expected, rtol=1e-3)


def test_sticks_are_the_posterior_mean_of_their_construction():
    rng = np.random.default_rng(0)
    first, second = rng.beta(1 + 9, 1 + 4 + 1, 200_000), rng.beta(1 + 4, 1 + 1, 200_000)
    expected = [(1 - first) * second, first, (1 - first) * (1 - second)]
    np.testing.assert_allclose(
        stick_weights(np.array([4.0, 9, 1])), np.mean(expected, 1), atol=2e-3
    )


def test_f5_is_micro_averaged_and_perplexity_is_by_token():
    chances = np.tile(np.array([4, 4, 4, 4, 2, 1, 1]) / 20, (2, 1))
    text = np.array([[2, 0, 0, 0, 0, 1, 0], [0, 1, 1, 0, 0, 0, 0]])
    f5, perplexity = score_annotations(chances.__getitem__, text)
    assert f5 == pytest.approx(2 * 3 / (10 + 4))
    assert perplexity == pytest.approx((5**4 * 20) ** (1 / 5))
