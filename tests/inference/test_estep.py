from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import digamma, gammaln

from semilatent.inference.corpus import Corpus, best_layout, row_blocks
from semilatent.inference.em import fit_topics, random_topics
from semilatent.inference.estep import cold_start, e_step
from semilatent.inference.priors import UNKNOWN_ALPHA, TopicLayout

LAYOUTS = [np.asarray, sparse.csr_array]


def problem(seed, n_items=7, n_words=12, n_topics=5, rate=1.5):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rate, (n_items, n_words)).astype(np.float32)
    counts[0] = 0
    beta = rng.dirichlet(np.ones(n_words), n_topics)
    alpha = rng.choice([0, 0.1, 1, 2.5], (n_items, n_topics)).astype(np.float32)
    alpha[:, -1] = 1
    return counts, np.ascontiguousarray(beta.T, np.float32), alpha


def per_token(counts, beta, alpha, offset, iterations):
    """Eq. 4 as the paper writes it: one posterior for each token, in float64."""
    gammas, statistics, bound = [], np.zeros(beta.shape), 0.0
    for histogram, prior, shift in zip(counts, alpha.astype(float), offset, strict=True):
        tokens = np.repeat(np.arange(len(histogram)), histogram.astype(int))
        topics = np.flatnonzero(prior)
        a = prior[topics]
        gamma = a + len(tokens) * a / a.sum()
        for _ in range(iterations):
            before, log_theta = gamma, digamma(gamma) - digamma(gamma.sum())
            phi = beta[np.ix_(tokens, topics)] * np.exp(log_theta + shift[topics])
            phi /= phi.sum(axis=1, keepdims=True)
            gamma = a + phi.sum(axis=0)
        for token, posterior in zip(tokens, phi, strict=True):
            statistics[token, topics] += posterior
            bound += posterior @ (log_theta + np.log(beta[token, topics]) - np.log(posterior))
        bound += gammaln(a.sum()) - gammaln(a).sum() + (a - 1) @ log_theta
        bound -= gammaln(before.sum()) - gammaln(before).sum() + (before - 1) @ log_theta
        gammas.append(np.bincount(topics, gamma, len(prior)))
    return np.array(gammas), statistics, bound


@pytest.mark.parametrize("layout", LAYOUTS)
@given(seed=st.integers(0, 10**6), iterations=st.integers(1, 5), shifted=st.booleans())
def test_vocabulary_domain_equals_the_per_token_updates(layout, seed, iterations, shifted):
    counts, beta, alpha = problem(seed)
    offset = shifted * np.random.default_rng(seed).normal(size=alpha.shape).astype(np.float32)
    gamma, statistics, bound = per_token(counts, beta, alpha, offset, iterations)
    found = e_step(
        Corpus.of(layout(counts)),
        beta,
        alpha,
        offset=offset if shifted else None,
        iterations=iterations,
        statistics=True,
        bound=True,
    )
    np.testing.assert_allclose(found.item_counts + alpha, gamma, rtol=2e-4, atol=1e-5)
    np.testing.assert_allclose(found.word_counts, statistics, rtol=2e-4, atol=1e-5)
    assert not found.item_counts[alpha == 0].any()
    if not shifted:
        assert found.bound == pytest.approx(bound, rel=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_many_chunks_equal_the_per_token_updates(layout):
    counts, beta, alpha = problem(0, n_items=900, n_words=40, rate=0.8)
    corpus = Corpus.of(layout(counts))
    assert len(corpus.chunks) > 1
    gamma, statistics, _ = per_token(counts, beta, alpha, np.zeros_like(alpha), 2)
    found = e_step(corpus, beta, alpha, iterations=2, statistics=True)
    np.testing.assert_allclose(found.item_counts + alpha, gamma, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(found.word_counts, statistics, rtol=1e-4)


def test_a_warm_start_goes_on_where_the_last_call_stopped():
    counts, beta, alpha = problem(1)
    corpus = Corpus.of(counts)
    first = e_step(corpus, beta, alpha, iterations=2).item_counts
    resumed = e_step(corpus, beta, alpha, start=first, iterations=3).item_counts
    np.testing.assert_array_equal(resumed, e_step(corpus, beta, alpha, iterations=5).item_counts)
    np.testing.assert_allclose(cold_start(corpus.lengths, alpha).sum(1), counts.sum(1), rtol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_plain_em_never_lowers_its_objective_and_momentum_gets_further(layout):
    rng = np.random.default_rng(0)
    mixtures = rng.dirichlet(np.full(8, 0.3), 120) @ rng.dirichlet(np.full(60, 0.3), 8)
    corpus = Corpus.of(layout(rng.multinomial(400, mixtures).astype(np.float32)))
    alpha, start = np.ones((120, 8), np.float32), random_topics(corpus, 8, rng)
    fit = partial(fit_topics, corpus, alpha, start, eta=0.1, tolerance=1e-15)
    plain, fast = fit(max_passes=101, momentum=0).objective, fit(max_passes=31).objective
    assert len(plain) == 10
    assert (np.diff(plain) > -1e-6).all()
    assert fast[2] > plain[2]


def test_the_prior_opens_own_and_free_topics_and_leaves_unknown_ones_ajar():
    attributes = np.array([[1, 0], [np.nan, 1]], np.float32)
    alpha = TopicLayout(2, 2, 2, 7).prior(np.array([1, -1]), attributes)
    u = UNKNOWN_ALPHA
    np.testing.assert_allclose(alpha, [[1, 0, 0, 0, 1, 1, 1], [u, 1, u, u, u, u, 1]])


@given(st.integers(0, 5000), st.integers(1, 600))
def test_row_blocks_cover_every_row_once(n_rows, size):
    blocks = [range(n_rows)[block] for block in row_blocks(n_rows, size)]
    assert [row for block in blocks for row in block] == list(range(n_rows))
    assert max(map(len, blocks)) <= size


def test_layout_follows_density_and_not_the_input_type():
    assert sparse.issparse(best_layout(np.eye(50)))
    assert isinstance(best_layout(sparse.csr_matrix(np.ones((5, 5)))), np.ndarray)
