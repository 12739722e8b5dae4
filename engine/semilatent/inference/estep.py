"""The one E-step: Eq. 9 in the vocabulary domain, for any prior on each item's topics."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from semilatent.inference.corpus import Corpus, Matrix
from semilatent.inference.kernels import extrapolate, kernel, topic_weights
from semilatent.parallel import ordered_map

OPEN_ITERATIONS = 10


@dataclass(frozen=True)
class Expectation:
    item_counts: np.ndarray  # (n_items, n_topics) words expected in each topic: γ − α
    word_counts: np.ndarray  # (n_words, n_topics) the sufficient statistics; empty unless asked
    bound: float  # the variational bound before the last update; 0 unless asked


def cold_start(lengths: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Each item's words spread over its topics in proportion to their prior."""
    return (alpha * (lengths / alpha.sum(axis=1))[:, None]).astype(np.float32)


def e_step(
    corpus: Corpus,
    word_topics: np.ndarray,
    alpha: np.ndarray,
    *,
    start: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    iterations: int = 1,
    momentum: bool = False,
    statistics: bool = False,
    bound: bool = False,
) -> Expectation:
    """Update every item's topic counts `iterations` times, on all cores.

    word_topics: (n_words, n_topics) float32, β transposed.
    alpha: (n_items, n_topics) float32 prior. A topic with α = 0 takes none of that item's words.
    start: the `item_counts` of an earlier call, to go on from.
    offset: (n_items, n_topics), added to log e; the class gradient of supervised models.
    momentum: each iteration starts ahead of the last, in the direction in which that one moved.
    """
    item_counts = cold_start(corpus.lengths, alpha) if start is None else start.copy()

    def update(chunk: tuple[slice, Matrix]) -> tuple[np.ndarray | None, float]:
        rows, counts = chunk
        prior = np.ascontiguousarray(alpha[rows])
        ahead = now = item_counts[rows]
        for done in range(1, iterations + 1):
            gamma = prior + ahead
            weights = topic_weights(gamma, prior)
            if offset is not None:
                weights *= np.exp(offset[rows])
            last = done == iterations
            pull, push, fit = kernel(
                counts, weights, word_topics, statistics and last, bound and last
            )
            before, now = now, weights * pull
            ahead = extrapolate(now, before, 1 - 1 / done) if momentum and not last else now
        item_counts[rows] = now
        return push, fit - _divergence(gamma, prior) if bound else 0.0

    word_counts = np.zeros_like(word_topics if statistics else word_topics[:0])
    total = 0.0
    for push, score in ordered_map(update, corpus.chunks):
        total += score
        if push is not None:
            word_counts += push
    if statistics:
        word_counts *= word_topics
    return Expectation(item_counts, word_counts, total)


def open_counts(corpus: Corpus, word_topics: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """(n_items, n_topics) under one (n_topics,) prior for all, whatever their labels."""
    alpha = np.broadcast_to(prior, (len(corpus.lengths), len(prior)))
    return e_step(corpus, word_topics, alpha, iterations=OPEN_ITERATIONS, momentum=True).item_counts


def log_likelihood(corpus: Corpus, proportions: np.ndarray, word_topics: np.ndarray) -> float:
    """Σ counts · log(θ βᵀ), for given float32 proportions."""
    return sum(
        ordered_map(
            lambda chunk: kernel(chunk[1], proportions[chunk[0]], word_topics, False, True)[2],
            corpus.chunks,
        )
    )


def _divergence(gamma: np.ndarray, alpha: np.ndarray) -> float:
    """Σ_i KL(Dirichlet(γ_i) ‖ Dirichlet(α_i)), over each item's open topics."""
    is_open = alpha > 0
    posterior, prior = gamma[is_open].astype(np.float64), alpha[is_open].astype(np.float64)
    posterior_sum, prior_sum = gamma.sum(1, dtype=np.float64), alpha.sum(1, dtype=np.float64)
    by_topic = gammaln(prior) - gammaln(posterior) + (posterior - prior) * digamma(posterior)
    by_item = (
        gammaln(posterior_sum)
        - gammaln(prior_sum)
        - (posterior_sum - prior_sum) * digamma(posterior_sum)
    )
    return float(by_topic.sum() + by_item.sum())
