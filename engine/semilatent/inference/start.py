"""Where training starts: topics read off the corpus's main directions.

From random topics, EM spends most of its passes on finding out what varies at all. A randomised
SVD of the square-root histograms finds that at the cost of one or two. Words that point the same
way in it occur together, so clusters of them are nearly topics, however many are asked for.

Where α opens a topic only for some items, its cluster lies in the direction that sets them apart.
The free topics cluster what is left, and start faint, or they would take the named ones' words.
"""

from functools import reduce

import numpy as np
from scipy import sparse

from semilatent.inference.corpus import Corpus, root_shares, row_blocks, unit_rows
from semilatent.inference.em import normalise_topics, word_frequencies
from semilatent.inference.estep import cold_start
from semilatent.parallel import ordered_map, run_all

AXES, SHARPNESS = 4.5, 0.55  # each times the root of the number of topics
CLUSTER_WORK, CLUSTER_STEPS = 200, (2, 8)  # steps times topics: small clusters settle at once
CLUSTERED_WORDS = 2000  # those that vary most; more, if a topic would have fewer than four
CELLS_AT_ONCE = 100_000
FLOOR = 0.01  # of each word, spread over all topics: EM never raises what is nil
RIDGE = 0.05  # for labels that go together, against their mean variance
HEAD_START = 4  # passes' worth of momentum with which plain LDA can leave this start
FAINT_WORDS, FAINT_USE = 0.01, 0.03  # of free topics beside named ones


def informed_start(
    corpus: Corpus, alpha: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(n_words, n_topics) topics, and the (n_items, n_topics) counts that go with them."""
    n_items, n_topics = alpha.shape
    scores, loadings = _principal_axes(corpus, min(n_topics, int(AXES * n_topics**0.5)), rng)
    is_free = (alpha == alpha[:1]).all(axis=0)
    centres = np.empty((n_topics, scores.shape[1]), np.float32)
    centres[~is_free], unexplained = _label_centres(alpha[:, ~is_free], scores)
    centres[is_free] = _cluster_centres(loadings @ unexplained, is_free.sum(), rng)
    frequencies = word_frequencies(corpus)
    topics = _memberships(loadings, centres)
    topics *= frequencies
    sizes = topics.sum(axis=0)
    uses = alpha * sizes * _softened(2 * n_items**0.5 * scores @ centres.T)
    if not is_free.all():
        topics[:, is_free] = FAINT_WORDS * topics[:, is_free] + frequencies * sizes[is_free]
        uses[:, is_free] *= FAINT_USE
    return normalise_topics(topics, 0, corpus.blocks), cold_start(corpus.lengths, uses)


def _principal_axes(
    corpus: Corpus, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(n_items, n_axes) centred scores of length 1, and (n_words, n_axes) how words go with them.

    Two steps of subspace iteration, from random directions.
    """
    roots = run_all(lambda chunk: (chunk[0], root_shares(chunk[1])), corpus.chunks)

    def step(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = np.vstack(run_all(lambda chunk: chunk[1] @ directions, roots))
        scores -= scores.mean(axis=0)
        values, vectors = np.linalg.eigh((scores.T @ scores).astype(np.float64))
        kept = values > max(1e-6 * values[-1], 1e-10)
        kept[-1] = True  # even if all items are the same
        scores = scores @ (vectors / np.sqrt(values.clip(1e-10)))[:, kept].astype(np.float32)
        return scores, reduce(np.add, ordered_map(lambda one: one[1].T @ scores[one[0]], roots))

    return step(step(rng.random((corpus.n_words, most), np.float32) - np.float32(0.5))[1])


def _label_centres(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's direction, by ridge regression, and the matrix that takes them all away."""
    labels = labels - labels.mean(axis=0)
    gram, along = labels.T @ labels, labels.T @ scores
    gram[np.diag_indices_from(gram)] += RIDGE * np.trace(gram) / max(len(gram), 1)
    slopes = np.linalg.solve(gram, along)
    return unit_rows(slopes), np.eye(scores.shape[1], dtype=np.float32) - along.T @ slopes


def _cluster_centres(loadings: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, n_axes) spherical k-means, from the strong words that are furthest apart."""
    lengths = np.linalg.norm(loadings, axis=1)
    strongest = np.argsort(-lengths)[: max(CLUSTERED_WORDS, 4 * count)]
    words, strengths = unit_rows(loadings[strongest]), lengths[strongest]
    centres = unit_rows(rng.random((count, words.shape[1]), np.float32) - np.float32(0.5))
    apart = strengths.copy()
    for centre in centres:
        if apart[chosen := apart.argmax()] <= 1e-4 * strengths[0]:
            break  # There are more topics than words that differ. The others stay random.
        centre[:] = words[chosen]
        np.minimum(apart, strengths * (1 - words @ centre), out=apart)
    for _ in range(np.clip(CLUSTER_WORK // count, *CLUSTER_STEPS) if count else 0):
        nearest, columns = (words @ centres.T).argmax(axis=1), np.arange(len(words) + 1)
        members = sparse.csc_array((strengths, nearest, columns), (count, len(words)))
        centres = unit_rows(members @ words + 1e-6 * strengths[0] * centres)
    return centres


def _memberships(loadings: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n_words, n_topics) each word shared among the centres that are nearest to it."""
    sharpness = np.float32(1 + SHARPNESS * len(centres) ** 0.5)
    memberships = np.empty((len(loadings), len(centres)), np.float32)

    def share_out(words: slice) -> None:
        near = loadings[words] @ centres.T
        near *= sharpness / np.abs(near).max(axis=1, keepdims=True).clip(1e-20)
        np.exp(near, out=near)
        near /= near.sum(axis=1, keepdims=True)
        np.add(near, FLOOR / len(centres), out=memberships[words])

    run_all(share_out, row_blocks(len(loadings), CELLS_AT_ONCE // len(centres)))
    return memberships


def _softened(change: np.ndarray) -> np.ndarray:
    """About 1 + change where that is positive, and just above 0 elsewhere."""
    factor = np.maximum(1 + change, -100)
    return (factor + np.sqrt(factor * factor + 0.25)) / 2
