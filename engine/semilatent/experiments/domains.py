"""The cost of one E-step in the vocabulary domain (Eq. 9) and in the word domain (Eq. 4)."""

import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np
from numba import njit
from scipy.special import digamma

from semilatent.experiments.cells import Cell, Panel, Scope, require
from semilatent.experiments.names import VOCABULARY, WORDS
from semilatent.experiments.published import N_TOPICS
from semilatent.experiments.study import Repeat
from semilatent.inference.corpus import Corpus, best_layout, densify, is_present
from semilatent.inference.estep import e_step
from semilatent.models.topics import as_shares, first_topics

N_ITEMS = 80  # the paper times ten items of each of eight classes
LONGEST = 10_000_000
_TIMINGS = 3


@njit(nogil=True, cache=True, fastmath=True)
def _visit(
    tokens: np.ndarray, weights: np.ndarray, topics: np.ndarray, own: np.ndarray, words: np.ndarray
) -> None:
    for word in tokens:
        total = np.float32(1e-30)
        for k in range(len(weights)):
            total += weights[k] * topics[word, k]
        scale = np.float32(1) / total
        for k in range(len(weights)):
            posterior = weights[k] * topics[word, k] * scale
            own[k] += posterior
            words[word, k] += posterior


def word_domain_step(
    counts: np.ndarray, word_topics: np.ndarray, gamma: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 4, with a posterior for each token: the items' and the words' expected counts."""
    weights = np.exp(digamma(gamma)).astype(np.float32)
    item_counts, word_counts = np.zeros_like(weights), np.zeros_like(word_topics)
    vocabulary = np.arange(counts.shape[1], dtype=np.int32)
    for row, weight, own in zip(counts, weights, item_counts, strict=True):
        _visit(vocabulary.repeat(row), weight, word_topics, own, word_counts)
    return item_counts, word_counts


def _milliseconds(repeat: Repeat, modality: str, length: int, method: str) -> float:
    """Items grow by drawing more words from their own histograms. The best of a few timings."""
    rng, source = repeat.draw.rng("lengths"), repeat.data.counts[modality]
    rows = rng.permutation(np.flatnonzero(is_present(source)))[:N_ITEMS]
    if not len(rows):
        return np.nan
    counts = rng.multinomial(length, as_shares(densify(source[rows]).astype(float)))
    corpus, alpha = Corpus.of(best_layout(counts)), np.ones((len(rows), N_TOPICS), np.float32)
    topics = first_topics(corpus, N_TOPICS, rng, None)
    if method == VOCABULARY:
        timer = timeit.Timer(lambda: e_step(corpus, topics, alpha, statistics=True))
    else:
        timer = timeit.Timer(lambda: word_domain_step(counts, topics, alpha + length / N_TOPICS))
    return 1000 * min(timer.repeat(_TIMINGS, 1))


def domains(scope: Scope) -> Iterator[Cell]:
    require(max(scope.sizes) <= LONGEST, f"at most {LONGEST:,} words an item")
    for name in scope.modalities:
        panel = Panel(f"One pass over {name}", "Time", "ms", lower_is_better=True, is_curve=True)
        for length in scope.sizes:
            for method in (WORDS, VOCABULARY):
                measure = partial(_milliseconds, modality=name, length=length, method=method)
                yield Cell(panel, f"{length:,} words", method, measure)
