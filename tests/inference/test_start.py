import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from semilatent.inference.corpus import Corpus
from semilatent.inference.em import fit_topics, random_topics
from semilatent.inference.estep import e_step
from semilatent.inference.start import informed_start


def planted(alpha, rng):
    truth = rng.dirichlet(np.full(300, 0.05), alpha.shape[1])
    shares = rng.gamma(0.4, size=alpha.shape) * alpha + 1e-9
    shares /= shares.sum(axis=1, keepdims=True)
    return truth, rng.multinomial(500, shares @ truth).astype(np.float32)


def cosines(truth, word_topics):
    return (truth / np.linalg.norm(truth, axis=1)[:, None]) @ (
        word_topics / np.linalg.norm(word_topics, axis=0)
    )


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_five_passes_from_it_beat_fifteen_from_random_topics(layout):
    rng, alpha = np.random.default_rng(0), np.ones((450, 12), np.float32)
    truth, counts = planted(alpha, rng)
    corpus = Corpus.of(layout(counts))
    topics, items = informed_start(corpus, alpha, rng)
    informed = fit_topics(corpus, alpha, topics, eta=0.01, max_passes=5, start=items)
    blind = fit_topics(corpus, alpha, random_topics(corpus, 12, rng), eta=0.01, max_passes=15)
    bounds = [
        e_step(corpus, fit.word_topics, alpha, iterations=30, bound=True).bound
        for fit in (informed, blind)
    ]
    assert bounds[0] > bounds[1]
    assert np.median(cosines(truth, informed.word_topics).max(axis=1)) > 0.97


def test_named_topics_start_at_their_own_words_wherever_they_stand():
    rng, alpha, named = np.random.default_rng(1), np.ones((300, 9), np.float32), [1, 4, 8]
    alpha[:, named] = rng.random((300, 3)) < 0.3
    truth, counts = planted(alpha, rng)
    topics, _ = informed_start(Corpus.of(counts), alpha, rng)
    assert cosines(truth, topics).argmax(axis=1)[named].tolist() == named


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 9), st.integers(1, 12))
def test_any_corpus_gives_distributions_that_respect_the_prior(seed, rows, words, topics):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([0.05, 3]), (rows, words)).astype(np.float32)
    alpha = rng.choice([0, 0.1, 1], (rows, topics)).astype(np.float32)
    alpha[:, topics // 2 :] = 1
    word_topics, items = informed_start(Corpus.of(counts), alpha, rng)
    assert (word_topics > 0).all()
    np.testing.assert_allclose(word_topics.sum(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(items.sum(axis=1), counts.sum(axis=1), rtol=1e-5)
    assert not items[alpha == 0].any()


def test_more_topics_than_words_all_start_apart():
    counts = np.random.default_rng(0).poisson(3, (50, 6)).astype(np.float32)
    topics, _ = informed_start(Corpus.of(counts), np.ones((50, 20), "f4"), np.random.default_rng(0))
    assert len(np.unique(topics.round(4), axis=1).T) == 20
