"""Incremental EM, for more items than are worth holding in memory or visiting many times.

Topics that were fitted to some items take in the others in batches, each as large as all before it.
A batch is read twice. First every topic is open, which gives its shares under topics that have seen
neither its words nor its labels. Then it is read under its own prior, for the statistics.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from semilatent.cluster import spread
from semilatent.inference.corpus import Corpus, Matrix, row_blocks
from semilatent.inference.em import normalise_topics
from semilatent.inference.estep import cold_start, e_step, open_counts

TASK_ROWS = 2000
ITERATIONS_UNDER_PRIOR = 3

Piece = Callable[[], tuple[Matrix, np.ndarray]]
"""Loads some items' counts and α, wherever it is called."""


@dataclass
class Stream:
    word_counts: np.ndarray  # (n_words, n_topics) of all the items so far
    eta: float
    open_prior: np.ndarray  # (n_topics,)

    @property
    def word_topics(self) -> np.ndarray:
        return normalise_topics(self.word_counts, self.eta)

    def take_in(
        self, order: np.ndarray, n_seen: int, piece: Callable[[np.ndarray], Piece]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Learn from `order[n_seen:]`, yielding some rows and their open topic counts at a time."""
        while len(batch := np.sort(order[n_seen : 2 * n_seen])):
            tasks = [batch[rows] for rows in row_blocks(len(batch), TASK_ROWS)]
            found = spread(partial(_expect, self.word_topics, self.open_prior), map(piece, tasks))
            for rows, (item_counts, word_counts) in zip(tasks, found, strict=True):
                self.word_counts = self.word_counts + word_counts
                yield rows, item_counts
            n_seen *= 2


def _expect(
    word_topics: np.ndarray, open_prior: np.ndarray, piece: Piece
) -> tuple[np.ndarray, np.ndarray]:
    counts, alpha = piece()
    corpus = Corpus.of(counts)
    opened = open_counts(corpus, word_topics, open_prior)
    start = cold_start(corpus.lengths, (opened + alpha) * (alpha > 0))
    step = e_step(
        corpus, word_topics, alpha, start=start, iterations=ITERATIONS_UNDER_PRIOR, statistics=True
    )
    return opened, step.word_counts
