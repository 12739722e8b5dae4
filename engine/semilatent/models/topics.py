"""One modality's topics: fitting them, and reading items in their terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from semilatent.inference.corpus import Corpus, Matrix, row_totals, scale_rows
from semilatent.inference.em import TopicFit, fit_topics, random_topics
from semilatent.inference.estep import e_step
from semilatent.parallel import run_all

OPEN_ITERATIONS = 40
REFIT_PASSES = 10
HEAD_START_PASSES, HEAD_START_FREE = 15, 3
LONGEST_RESCALED = 5000.0
WORDS_PER_DISTINCT = 10.0


def automatic_length(counts: Matrix) -> float:
    """The length to rescale rows to, or 0 for true counts, which need none.

    Soft-weighted or normalised histograms have no length of their own, and the prior would drown
    them.
    """
    values = counts if isinstance(counts, np.ndarray) else counts.data
    if np.array_equal(values, np.rint(values)):
        return 0.0
    distinct = row_totals(counts > 0)
    return min(LONGEST_RESCALED, WORDS_PER_DISTINCT * float(np.median(distinct[distinct > 0])))


def rescaled(counts: Matrix, length: float) -> Matrix:
    return scale_rows(counts, length / np.maximum(row_totals(counts), 1e-30)) if length else counts


def open_shares(counts: Matrix, word_topics: np.ndarray) -> np.ndarray:
    """(n_items, n_topics): how each item's words divide among the topics, with all of them open.

    An item with no words gets a row of zeros.
    """
    alpha = np.broadcast_to(np.float32(1), (counts.shape[0], word_topics.shape[1]))
    found = e_step(Corpus.of(counts), word_topics, alpha, iterations=OPEN_ITERATIONS).item_counts
    return found / np.maximum(found.sum(axis=1, keepdims=True), np.float32(1e-30))


@dataclass(frozen=True)
class Topics:
    word_topics: np.ndarray  # (n_words, n_topics) β transposed
    length: float  # what rows are rescaled to; 0 leaves them as they are

    def shares(self, counts: Matrix) -> np.ndarray:
        return open_shares(rescaled(counts, self.length), self.word_topics)


def learn_topics(
    counts: Matrix,
    alpha: np.ndarray,
    n_named: int,
    rng: np.random.Generator,
    *,
    eta: float,
    max_passes: int,
    tolerance: float,
    on_pass: Callable[[int], None],
) -> TopicFit:
    """From a random start, in which the named topics get ahead with only a few free ones.

    Otherwise free topics, which every item may use, take over the words of the attributes.
    """
    corpus = Corpus.of(counts)
    start = random_topics(corpus, alpha.shape[1], rng)
    if n_named and HEAD_START_PASSES:
        early = slice(n_named + HEAD_START_FREE)
        start[:, early] = fit_topics(
            corpus,
            alpha[:, early],
            np.ascontiguousarray(start[:, early]),
            eta=eta,
            max_passes=min(HEAD_START_PASSES, max_passes),
        ).word_topics
    return fit_topics(
        corpus, alpha, start, eta=eta, max_passes=max_passes, tolerance=tolerance, on_pass=on_pass
    )


def held_out_shares(
    counts: Matrix, alpha: np.ndarray, fit: TopicFit, folds: np.ndarray, eta: float
) -> np.ndarray:
    """Each training item's open shares, under topics refitted without its fold.

    The shares found in training hold the item's labels, and the topics hold its words. Refitting
    from the full model forgets both in a few passes, and keeps each topic in its place.
    """
    shares = np.zeros_like(fit.item_counts)

    def fill(fold: int) -> None:
        inside = folds == fold
        rest = fit_topics(
            Corpus.of(counts[~inside]),
            alpha[~inside],
            fit.word_topics,
            eta=eta,
            max_passes=REFIT_PASSES,
            start=fit.item_counts[~inside],
        )
        shares[inside] = open_shares(counts[inside], rest.word_topics)

    run_all(fill, np.unique(folds))
    return shares
