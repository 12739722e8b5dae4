"""Eq. 9 of the M2LATM paper on one chunk of items, dense or sparse.

Both kernels take `weights` (n_items, n_topics), the paper's e, and `word_topics`
(n_words, n_topics), its β transposed. With r = counts / (e βᵀ) they return

    pull   (n_items, n_topics)   Σ_v r_iv β_kv, so that e · pull is each topic's expected count
    push   (n_words, n_topics)   Σ_i e_ik r_iv, so that β · push is each word's; only if asked
    fit    Σ counts · log(e βᵀ); only if asked

No word-by-topic posterior is ever stored.
"""

import math
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
from scipy import sparse

KernelResult = tuple[np.ndarray, np.ndarray | None, float]

TINY = np.float32(1e-30)
# Weights below exp(-25) are set to zero: products of them are denormal, and those are slow.
LOG_NEGLIGIBLE = np.float32(-25)
LARGEST_STEP = np.float32(2)  # no factor of momentum goes beyond this, up or down


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """numba loads at the first call, which reading a run never makes. These cannot nest."""

    @cache
    def built() -> Callable[..., Any]:
        import numba

        return numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function)

    return wraps(function)(lambda *arguments: built()(*arguments))


@compiled
def _split_exp_digamma(x: np.ndarray, factor: np.ndarray, exponent: np.ndarray) -> None:
    """exp(ψ(x)) = factor · exp(exponent): four steps of ψ's recurrence, then its series."""
    one = np.float32(1)
    for place in range(len(x)):
        low = x[place] + TINY
        z = one / (low + np.float32(3.5))
        factor[place] = one / z + z * (np.float32(1 / 24) - z * z * np.float32(37 / 5760))
        steps = one / low + one / (low + one) + one / (low + 2 * one) + one / (low + 3 * one)
        exponent[place] = max(-steps, LOG_NEGLIGIBLE)
        if steps > -LOG_NEGLIGIBLE:
            factor[place] = 0


def _exp_digamma(x: np.ndarray) -> np.ndarray:
    """NumPy takes the exponential, since numba's is not vectorised."""
    x = np.ascontiguousarray(x, np.float32)
    factor, exponent = np.empty_like(x), np.empty_like(x)
    _split_exp_digamma(x.ravel(), factor.ravel(), exponent.ravel())
    factor *= np.exp(exponent, out=exponent)
    return factor


def topic_weights(gamma: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """e = exp(E[log θ]), and exactly 0 for the topics that α closes."""
    weights = _exp_digamma(gamma)
    weights *= alpha > 0
    weights /= _exp_digamma(gamma.sum(axis=1, keepdims=True)) + TINY
    return weights


@compiled
def extrapolate(new: np.ndarray, old: np.ndarray, strength: float) -> np.ndarray:
    """new · (new / old) ^ strength, with the power in its rational approximation."""
    ahead, more, less = np.empty_like(new), np.float32(1 + strength), np.float32(1 - strength)
    for row in range(new.shape[0]):
        for topic in range(new.shape[1]):
            now = new[row, topic]
            before = min(max(old[row, topic], now / LARGEST_STEP), now * LARGEST_STEP)
            ahead[row, topic] = now * (
                (more * now + less * before) / (less * now + more * before + TINY)
            )
    return ahead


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


def kernel(
    counts: np.ndarray | sparse.csr_array,
    weights: np.ndarray,
    word_topics: np.ndarray,
    push: bool = False,
    fit: bool = False,
) -> KernelResult:
    """Whichever of the two suits the layout of `counts`."""
    weights, word_topics = np.ascontiguousarray(weights), np.ascontiguousarray(word_topics)
    if isinstance(counts, np.ndarray):
        return dense_kernel(counts, weights, word_topics, push, fit)
    return sparse_kernel(counts, weights, word_topics, push, fit)
