"""Eq. 9 of the M2LATM paper on one chunk of items, dense or sparse.

Both kernels take `weights` (n_items, n_topics), the paper's e, and `word_topics`
(n_words, n_topics), its β transposed. With r = counts / (e βᵀ) they return

    pull   (n_items, n_topics)   Σ_v r_iv β_kv, so that e · pull is each topic's expected count
    push   (n_words, n_topics)   Σ_i e_ik r_iv, so that β · push is each word's; only if asked
    fit    Σ counts · log(e βᵀ); only if asked

No word-by-topic posterior is ever stored.
"""

import math

import numba
import numpy as np
from scipy import sparse

KernelResult = tuple[np.ndarray, np.ndarray | None, float]

TINY = np.float32(1e-30)
# Weights below exp(-25) are set to zero: products of them are denormal, and those are slow.
LOG_NEGLIGIBLE = -25.0

compiled = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@compiled
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 6.0:
        shift -= 1.0 / x
        x += 1.0
    square = 1.0 / (x * x)
    series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    return shift + math.log(x) - 0.5 / x - series


@compiled
def topic_weights(gamma: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """e = exp(E[log θ]), and exactly 0 for the topics that α closes."""
    weights = np.zeros(gamma.shape, np.float32)
    for item in range(gamma.shape[0]):
        total = _digamma(max(np.float64(gamma[item].sum()), 1e-30))
        for topic in range(gamma.shape[1]):
            if alpha[item, topic] > 0:
                expected_log = _digamma(np.float64(gamma[item, topic])) - total
                if expected_log > LOG_NEGLIGIBLE:
                    weights[item, topic] = math.exp(expected_log)
    return weights


@compiled
def _divide_into(counts: np.ndarray, mixture: np.ndarray) -> None:
    for item in range(counts.shape[0]):
        for word in range(counts.shape[1]):
            mixture[item, word] = counts[item, word] / (mixture[item, word] + TINY)


def dense_kernel(
    counts: np.ndarray, weights: np.ndarray, word_topics: np.ndarray, push: bool, fit: bool
) -> KernelResult:
    """Three matrix products."""
    ratio = weights @ word_topics.T
    score = float((counts * np.log(ratio + TINY)).sum(dtype=np.float64)) if fit else 0.0
    _divide_into(counts, ratio)
    return ratio @ word_topics, ratio.T @ weights if push else None, score


@compiled
def _gather(
    indptr: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    word_topics: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
    fit: bool,
) -> float:
    n_topics = weights.shape[1]
    score = 0.0
    for item in range(weights.shape[0]):
        for entry in range(indptr[item], indptr[item + 1]):
            word = words[entry]
            mixture = TINY
            for topic in range(n_topics):
                mixture += weights[item, topic] * word_topics[word, topic]
            ratio = counts[entry] / mixture
            for topic in range(n_topics):
                pull[item, topic] += ratio * word_topics[word, topic]
            if push.shape[0]:
                for topic in range(n_topics):
                    push[word, topic] += ratio * weights[item, topic]
            if fit:
                score += counts[entry] * math.log(mixture)
    return score


def sparse_kernel(
    counts: sparse.csr_array, weights: np.ndarray, word_topics: np.ndarray, push: bool, fit: bool
) -> KernelResult:
    """One visit to each distinct word of each item."""
    pull = np.zeros_like(weights)
    pushed = np.zeros_like(word_topics if push else word_topics[:0])
    indptr, words = counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False)
    score = _gather(indptr, words, counts.data, weights, word_topics, pull, pushed, fit)
    return pull, pushed if push else None, score
