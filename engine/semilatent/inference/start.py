"""Where training starts: topics read off the corpus's main directions.

From random topics, EM spends most of its passes on finding out what varies at all. A randomised
SVD of the square-root histograms finds that at the cost of two, and rotating its directions until
each has a few strong words makes them nearly topics. A topic that α opens only for some items
starts at what sets those apart, and the free ones start at what that leaves unexplained.
"""

from typing import NamedTuple

import numpy as np

from semilatent.inference.corpus import Corpus, Matrix, root_shares
from semilatent.inference.em import normalise_topics
from semilatent.inference.estep import cold_start
from semilatent.parallel import ordered_map, run_all

ROTATIONS = 12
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
    (n_items, n_topics), is_named = alpha.shape, (alpha != alpha[:1]).any(axis=0)
    roots = run_all(lambda chunk: (chunk[0], root_shares(chunk[1])), corpus.chunks)
    frequencies = normalise_topics(corpus.word_totals()[:, None], 1e-3)
    named, principal = _axes(roots, alpha[:, is_named], int((~is_named).sum()), rng)
    free = _rotated(principal)
    places = np.argsort(np.argsort(~is_named, kind="stable"))
    n_left = n_topics - named.scores.shape[1] - free.scores.shape[1]  # these start at random
    scores = np.hstack([named.scores, free.scores, np.zeros((n_items, n_left), np.float32)])
    loadings = np.hstack([named.loadings, free.loadings])
    loadings *= CONTRAST * (n_topics / n_items) ** 0.5 / np.sqrt(frequencies)
    noise = rng.standard_normal((corpus.n_words, n_left), np.float32)
    topics = frequencies * _softened(1 + np.hstack([loadings, noise]).take(places, axis=1))
    uses = _softened(1 + n_items**0.5 * scores.take(places, axis=1))
    return normalise_topics(topics, 0, corpus.blocks), cold_start(corpus.lengths, alpha * uses)


def _softened(values: np.ndarray) -> np.ndarray:
    """About the values where they are positive, and just above 0 elsewhere."""
    values = np.clip(values, -100, None)
    return (values + np.sqrt(values * values + 0.25)) / 2


def _axes(
    roots: Roots, labels: np.ndarray, n_free: int, rng: np.random.Generator
) -> tuple[Axes, Axes]:
    """The labels' own axes, and up to `n_free` principal ones of what they leave."""
    labels = labels - labels.mean(axis=0)
    gram = labels.T @ labels
    gram[np.diag_indices_from(gram)] += RIDGE * np.trace(gram) / max(len(gram), 1)
    regression = labels @ np.linalg.inv(gram)
    own = regression / np.linalg.norm(regression, axis=0)

    def unexplained(directions: np.ndarray) -> np.ndarray:
        scores = np.vstack(run_all(lambda chunk: chunk[1] @ directions, roots))
        scores -= scores.mean(axis=0)
        scores -= labels @ (regression.T @ scores)
        return scores @ _whitening(scores)

    def loadings(scores: np.ndarray) -> np.ndarray:
        first, *rest = ordered_map(lambda chunk: chunk[1].T @ scores[chunk[0]], roots)
        return sum(rest, first)

    probes = rng.random((roots[0][1].shape[1], n_free), np.float32) - np.float32(0.5)
    scores = unexplained(loadings(unexplained(probes)))
    both = loadings(np.hstack([own, scores]))
    return Axes(own, both[:, : len(gram)]), Axes(scores, both[:, len(gram) :])


def _principal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The right singular vectors and values, the largest first, without those that are nil."""
    values, vectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = np.flatnonzero(values > max(1e-6 * values.max(initial=0), 1e-10))[::-1]
    return vectors[:, kept].astype(np.float32), np.sqrt(values[kept], dtype=np.float32)


def _whitening(columns: np.ndarray) -> np.ndarray:
    vectors, values = _principal(columns)
    return vectors / values


def _rotated(axes: Axes) -> Axes:
    """The same space, on axes along each of which a few words stand out."""
    vectors, values = _principal(axes.loadings)
    strongest = np.argsort(-np.einsum("vk,vk->v", axes.loadings, axes.loadings))[:ROTATED_WORDS]
    basis = axes.loadings[strongest] @ (vectors / values)
    rotation = np.eye(len(values), dtype=np.float32)
    for _ in range(ROTATIONS if len(values) else 0):
        standing_out = np.maximum(basis @ rotation, 0)
        left, _, right = np.linalg.svd(basis.T @ (standing_out * standing_out * standing_out))
        rotation = left @ right
    return Axes(*(table @ (vectors @ rotation) for table in axes))
