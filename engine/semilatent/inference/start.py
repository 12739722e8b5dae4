"""Where training starts: topics read off the corpus's main directions.

From random topics, EM spends most of its passes on finding out what varies at all. A randomised
SVD of the square-root histograms finds that at the cost of two, and rotating its directions until
each has a few strong words makes them nearly topics.

Where α opens some topics only for some items, each of those starts at what sets its items apart,
and the free ones start at random: with a head start, they would take the words of the named ones.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from semilatent.inference.corpus import Corpus, Matrix, root_shares
from semilatent.inference.em import normalise_topics
from semilatent.inference.estep import cold_start
from semilatent.parallel import ordered_map, run_all

DENSE_ROTATIONS, SPARSE_ROTATIONS = 12, 4  # sparse words are nearly apart to begin with
ROTATED_WORDS = 2000  # the words that vary most decide the rotation
CONTRAST = 16.0  # how far a topic lies beyond the items, in units of their spread along it
RIDGE = 0.05  # for labels that go together, against their mean variance

Roots = list[tuple[slice, Matrix]]


class Axes(NamedTuple):
    scores: np.ndarray  # (n_items, n_axes) centred columns of length 1
    loadings: np.ndarray  # (n_words, n_axes) how each word goes with them


def informed_start(
    corpus: Corpus, alpha: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(n_words, n_topics) topics, and the (n_items, n_topics) counts that go with them."""
    n_items, n_topics = alpha.shape
    roots = run_all(lambda chunk: (chunk[0], root_shares(chunk[1])), corpus.chunks)
    informed = np.flatnonzero((alpha != alpha[:1]).any(axis=0))
    if len(informed):
        scores, loadings = _label_axes(roots, alpha[:, informed])
    else:
        steps = DENSE_ROTATIONS if isinstance(roots[0][1], np.ndarray) else SPARSE_ROTATIONS
        scores, loadings = _rotated(_principal_axes(roots, n_topics, rng), steps)
        informed = np.arange(scores.shape[1])
    frequencies = normalise_topics(corpus.word_totals()[:, None], 1e-3)
    factors = np.empty((n_topics, corpus.n_words), np.float32)
    factors[informed] = _softened(CONTRAST * loadings * (n_topics / n_items / frequencies) ** 0.5).T
    others = np.setdiff1d(np.arange(n_topics), informed)
    factors[others] = rng.standard_gamma(2.0, (len(others), corpus.n_words), np.float32)
    uses = alpha.copy()
    uses[:, informed] *= _softened(n_items**0.5 * scores)
    topics = normalise_topics(frequencies * factors.T, 0, corpus.blocks)
    return topics, cold_start(corpus.lengths, uses)


def _softened(change: np.ndarray) -> np.ndarray:
    """About 1 + change where that is positive, and just above 0 elsewhere."""
    factor = np.maximum(1 + change, -100)
    return (factor + np.sqrt(factor * factor + 0.25)) / 2


def _with_loadings(roots: Roots, scores: np.ndarray) -> Axes:
    return Axes(scores, reduce(np.add, ordered_map(lambda one: one[1].T @ scores[one[0]], roots)))


def _label_axes(roots: Roots, labels: np.ndarray) -> Axes:
    """Ridge regression of the words on the labels."""
    labels = labels - labels.mean(axis=0)
    gram = labels.T @ labels
    gram[np.diag_indices_from(gram)] += RIDGE * np.trace(gram) / len(gram)
    scores = labels @ np.linalg.inv(gram)
    return _with_loadings(roots, scores / np.linalg.norm(scores, axis=0))


def _principal_axes(roots: Roots, most: int, rng: np.random.Generator) -> Axes:
    """Two steps of subspace iteration, from random directions."""
    directions = rng.random((roots[0][1].shape[1], most), np.float32) - np.float32(0.5)

    def step(directions: np.ndarray) -> Axes:
        scores = np.vstack(run_all(lambda chunk: chunk[1] @ directions, roots))
        scores -= scores.mean(axis=0)
        vectors, values = _principal(scores)
        return _with_loadings(roots, scores @ (vectors / values))

    return step(step(directions).loadings)


def _principal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The right singular vectors and values, the largest first, without those that are nil."""
    values, vectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = np.flatnonzero(values > max(1e-6 * values.max(initial=0), 1e-10))[::-1]
    return vectors[:, kept].astype(np.float32), np.sqrt(values[kept], dtype=np.float32)


def _rotated(axes: Axes, steps: int) -> Axes:
    """The same space, on axes along each of which a few words stand out."""
    vectors, values = _principal(axes.loadings)
    strongest = np.argsort(-np.einsum("vk,vk->v", axes.loadings, axes.loadings))[:ROTATED_WORDS]
    basis = axes.loadings[strongest] @ (vectors / values)
    rotation = np.eye(len(values), dtype=np.float32)
    for _ in range(steps if len(values) else 0):
        standing_out = np.maximum(basis @ rotation, 0)
        left, _, right = np.linalg.svd(basis.T @ (standing_out * standing_out * standing_out))
        rotation = left @ right
    return Axes(*(table @ (vectors @ rotation) for table in axes))
