"""Choices that are made on items left out of a fit: half of their words, given the other half.

Words held out of the fitted items themselves would reward a topic for each item.
"""

from collections.abc import Callable

import numpy as np

from semilatent.inference.corpus import Corpus
from semilatent.inference.em import fit_topics, word_frequencies
from semilatent.inference.estep import e_step, log_likelihood
from semilatent.inference.start import HEAD_START, informed_start

HELD_OUT = 0.15
MOST_SEARCHED = 10_000
JUDGED_PASSES = (3, 5, 7, 10, 14, 20, 30, 45, 70, 100, 150)
PATIENCE = 2  # of those, after the best


class HeldOut:
    """`corpus` is that of the rows `inside`, on which topics are to be fitted."""

    def __init__(self, whole: Corpus, rng: np.random.Generator) -> None:
        order = rng.permutation(len(whole.lengths))[:MOST_SEARCHED]
        self.outside = order[: max(1, round(HELD_OUT * len(order)))]
        self.inside = order[len(self.outside) :] if len(order) > 1 else order
        counts = whole.matrix()
        self.corpus = Corpus.of(counts[self.inside], whole.blocks)
        self._given, self._asked = Corpus.of(counts[self.outside]).split(0.5, rng)
        ones = np.ones((len(self.outside), 1), np.float32)
        self._unigram = log_likelihood(self._asked, ones, word_frequencies(self.corpus, 0.5))

    def gain(self, word_topics: np.ndarray, alpha: np.ndarray, momentum: bool = False) -> float:
        """The log likelihood above that of plain word frequencies. `alpha` is the rows' outside."""
        found = e_step(self._given, word_topics, alpha, iterations=25, momentum=momentum)
        gamma = alpha + found.item_counts
        shares = gamma / gamma.sum(axis=1, keepdims=True)
        return log_likelihood(self._asked, shares, word_topics) - self._unigram


def useful_passes(
    corpus: Corpus,
    alpha: np.ndarray,
    eta: float,
    most: int,
    rng: np.random.Generator,
    on_pass: Callable[[int], None],
) -> int:
    """The passes after which topics begin to copy single items, and predict others less well."""
    split, gains = HeldOut(corpus, rng), dict[int, float]()
    inside, outside = alpha[split.inside], alpha[split.outside]

    def is_past_best(done: int, word_topics: np.ndarray) -> bool:
        if done in JUDGED_PASSES or done == most:
            gains[done] = split.gain(word_topics, outside, momentum=True)
        return bool(gains and np.argmax([*gains.values()]) + PATIENCE < len(gains))

    topics, items = informed_start(split.corpus, inside, rng)
    fit_topics(
        split.corpus,
        inside,
        topics,
        eta=eta,
        max_passes=most,
        streak=HEAD_START,
        start=items,
        on_pass=on_pass,
        is_done=is_past_best,
    )
    return max(gains, key=gains.__getitem__)
