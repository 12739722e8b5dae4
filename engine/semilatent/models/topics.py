"""Topics over one vocabulary: fitting them, and reading items in their terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from semilatent.inference.corpus import Blocks, Corpus, Matrix, row_totals, scale_rows
from semilatent.inference.em import TopicFit, fit_topics, random_topics
from semilatent.inference.estep import e_step, open_counts
from semilatent.inference.sticks import FreeTopics, fit_with_sticks, full_prior
from semilatent.parallel import ordered_map

REFIT_PASSES = 6
REFIT_STREAK = 10  # the first pass takes the fold away, and momentum carries that on
SPREAD_CHUNKS_FROM = 2_000_000  # cells
WARM_ITERATIONS = 6  # for the items to catch up with topics that are already trained
WARM_PASSES = 10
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
    return min(LONGEST_RESCALED, WORDS_PER_DISTINCT * usual_length(counts > 0))


def usual_length(counts: Matrix) -> float:
    lengths = row_totals(counts)
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 0.0


def rescaled(counts: Matrix, length: float) -> Matrix:
    return scale_rows(counts, length / np.maximum(row_totals(counts), 1e-30)) if length else counts


def as_shares(counts: np.ndarray) -> np.ndarray:
    """Rows that sum to 1, or that stay all zero."""
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), np.float32(1e-30))


def open_shares(counts: Matrix, word_topics: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """(n_items, n_topics): how each item's words divide among the topics, whatever its labels.

    An item with no words gets a row of zeros.
    """
    return as_shares(open_counts(Corpus.of(counts), word_topics, prior))


@dataclass(frozen=True)
class Topics:
    word_topics: np.ndarray  # (n_words, n_topics) β transposed
    prior: np.ndarray  # (n_topics,) float32 α of a new item; 0 for a row that is not in use
    length: float  # what rows are rescaled to; 0 leaves them as they are

    def shares(self, counts: Matrix) -> np.ndarray:
        return open_shares(rescaled(counts, self.length), self.word_topics, self.prior)


def first_topics(
    corpus: Corpus, n_topics: int, rng: np.random.Generator, start: np.ndarray | None
) -> np.ndarray:
    """Random topics, or the rows of `start`, (n_topics, n_words), where those are not NaN."""
    topics = random_topics(corpus, n_topics, rng)
    return (
        topics if start is None else np.where(np.isnan(start.T), topics, start.T).astype("f4", "C")
    )


def resume_topics(
    corpus: Corpus,
    alpha: np.ndarray,
    topics: np.ndarray,
    eta: float,
    on_pass: Callable[[int], None],
) -> TopicFit:
    """A few passes from topics that were trained before."""
    items = e_step(corpus, topics, alpha, iterations=WARM_ITERATIONS).item_counts
    return fit_topics(
        corpus, alpha, topics, eta=eta, max_passes=WARM_PASSES, start=items, on_pass=on_pass
    )


def count_topics(
    corpus: Corpus,
    named: np.ndarray,
    topics: np.ndarray,
    rng: np.random.Generator,
    on_pass: Callable[[int], None],
) -> FreeTopics:
    """As many of `topics` as are needed. `named` is the α of the first ones, which all stay."""
    found = fit_with_sticks(corpus, named, topics, rng, on_pass)
    alpha = full_prior(named, found.prior)
    fit = resume_topics(corpus, alpha, found.fit.word_topics, found.eta, lambda _: None)
    return FreeTopics(fit, found.prior, found.eta)


def held_out_shares(
    counts: Matrix,
    blocks: Blocks,
    alpha: np.ndarray,
    prior: np.ndarray,
    fit: TopicFit,
    folds: np.ndarray,
    eta: float,
) -> np.ndarray:
    """Each training item's open shares under `prior`, from topics refitted without its fold.

    The shares found in training hold the item's labels, and the topics hold its words. Refitting
    from the full model forgets most of both in a few passes, and keeps each topic in its place.
    Forgetting more would let its topics drift from the model's, and the classifier would suffer.
    """
    shares = np.zeros_like(fit.item_counts)

    def fill(fold: int) -> None:
        inside = folds == fold
        rest = fit_topics(
            Corpus.of(counts[~inside], blocks),
            alpha[~inside],
            fit.word_topics,
            eta=eta,
            max_passes=REFIT_PASSES,
            streak=REFIT_STREAK,
            start=fit.item_counts[~inside],
        )
        shares[inside] = open_shares(counts[inside], rest.word_topics, prior)

    # Five folds leave cores idle, so a matrix with chunks enough spreads those instead.
    list((map if counts.size > SPREAD_CHUNKS_FROM else ordered_map)(fill, np.unique(folds)))
    return shares
