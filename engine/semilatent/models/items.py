"""The training items, of which a large collection lends its costlier steps only the first."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from semilatent.inference.corpus import Matrix, Source
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.labels import Supervision
from semilatent.models.modalities import in_memory

MOST_ROWS = 12_000  # that the classifier, the detectors and DAC_mmst's topics learn from
EXAMPLES_FIRST = 20  # of every class and attribute, so that a sample misses no rare one


@dataclass(frozen=True)
class Items:
    counts: dict[str, Source]
    known: Supervision
    order: np.ndarray  # all rows, the most useful first

    @classmethod
    def of(cls, counts: dict[str, Source], known: Supervision, rng: np.random.Generator) -> "Items":
        """Examples of each label, then the other labelled items, at random and in whole groups."""
        groups = np.unique(known.groups, return_inverse=True)[1]
        chance = rng.random(groups.max() + 1)
        shuffled = np.argsort(chance[groups], kind="stable")
        rank = np.where(known.is_labelled, 1, 2)
        classes = known.classes[shuffled]
        marks = chain(
            (classes == one for one in range(known.n_classes)),
            (column[shuffled] >= 0.5 for column in known.attributes.T),
        )
        for has_label in marks:
            rank[shuffled[has_label][:EXAMPLES_FIRST]] = 0
        best = np.full(len(chance), 2)
        np.minimum.at(best, groups, rank)
        return cls(counts, known, np.argsort((best + chance)[groups], kind="stable"))

    @cached_property
    def core(self) -> np.ndarray:
        return np.sort(self.order[:MOST_ROWS])

    @cached_property
    def core_counts(self) -> dict[str, Matrix]:
        return in_memory(self.counts, self.core)

    @cached_property
    def core_known(self) -> Supervision:
        return self.known.completed()[self.core]

    def held_out(
        self, model: Fitted, of_core: Reading, shares: dict[str, np.ndarray] | None = None
    ) -> Reading:
        """Every item's reading, given the core's and, if they are known, everyone's shares."""
        rest = np.sort(self.order[len(self.core) :])
        parts = chain([(self.core, of_core)], model.read_in_parts(self.counts, rest, shares))
        return Reading.assembled(len(self.order), parts) if len(rest) else of_core
