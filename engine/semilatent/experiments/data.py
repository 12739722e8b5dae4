"""The items of an experiment as arrays, and the random choices that one repeat makes of them."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semilatent.analysis.ranking import rows_by_value
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Matrix
from semilatent.models.labels import Supervision


@dataclass(frozen=True)
class Dataset:
    counts: dict[str, Matrix]  # the modalities that the methods learn from
    text: Matrix | None  # beside them; only DAC_mmst and its baselines see it
    known: Supervision
    is_test: np.ndarray  # (n_items,)


@dataclass(frozen=True)
class Draw:
    """One repeat's rows and classes. They depend on the labels and the seeds alone."""

    known: Supervision
    is_test: np.ndarray
    seed: int
    repeat: int

    def rng(self, *purpose: object) -> np.random.Generator:
        """The same numbers for the same purpose, whatever was drawn before."""
        return np.random.default_rng([self.seed, self.repeat, zlib.crc32(repr(purpose).encode())])

    def of_classes(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return rows[np.isin(self.known.classes[rows], classes)]

    def classes_in(self, rows: np.ndarray) -> np.ndarray:
        return np.setdiff1d(self.known.classes[rows], [-1])

    @cached_property
    def seen(self) -> np.ndarray:
        return self.classes_in(np.flatnonzero(~self.is_test))

    @cached_property
    def unseen(self) -> np.ndarray:
        return np.setdiff1d(self.classes_in(np.flatnonzero(self.is_test)), self.seen)

    @cached_property
    def _halves(self) -> tuple[np.ndarray, np.ndarray]:
        """The stored split; or, if it tests no seen class, a fifth of its training rows."""
        trained, tested = np.flatnonzero(~self.is_test), np.flatnonzero(self.is_test)
        if len(self.seen):
            tested = self.of_classes(tested, self.seen)
        if len(tested) or not len(trained):
            return trained, tested
        held_out = self.known[trained].folds(self.rng("split")) == 0
        return trained[~held_out], trained[held_out]

    @property
    def trained(self) -> np.ndarray:
        return self._halves[0]

    @property
    def tested(self) -> np.ndarray:
        return self._halves[1]

    def sample(self, rows: np.ndarray, per_class: int, *purpose: object) -> np.ndarray:
        """Up to that many labelled rows of each class. A larger sample holds a smaller one."""
        rows = self.rng("sample", *purpose).permutation(rows[self.known.classes[rows] >= 0])
        by_class = rows_by_value(self.known.classes[rows])
        return np.sort(np.concatenate([rows[own[:per_class]] for own in by_class]))

    def class_sizes(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.known.classes[rows] + 1)[self.classes_in(rows) + 1]

    @cached_property
    def targets(self) -> np.ndarray:
        """The classes to transfer to: the unseen ones, or else a random half."""
        if len(self.unseen) >= 2 and len(self.seen) >= 2:
            return self.unseen
        usable = np.intersect1d(self.classes_in(self.trained), self.classes_in(self.tested))
        if len(usable) < 4:
            raise SemilatentError(
                "it needs four classes with training and test items, so that two can be held out,"
                f" and there are {len(usable)}"
            )
        return np.sort(self.rng("targets").permutation(usable)[: len(usable) // 2])

    @cached_property
    def sources(self) -> np.ndarray:
        return np.setdiff1d(self.classes_in(self.trained), self.targets)

    @cached_property
    def novel(self) -> np.ndarray:
        """The test items of the target classes."""
        rows = np.flatnonzero(self.is_test) if self.targets[0] in self.unseen else self.tested
        return self.of_classes(rows, self.targets)

    @cached_property
    def examples(self) -> np.ndarray:
        """The rows from which target classes are described, and their examples are drawn."""
        rows = self.of_classes(self.trained, self.targets)
        return rows if len(rows) else self.novel

    @property
    def most_shots(self) -> int:
        """Where examples come from the test items, half of each class stays to be judged."""
        fewest = int(self.class_sizes(self.examples).min())
        return max(fewest // 2, 1) if self.targets[0] in self.unseen else fewest

    def episode(self, shots: int, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Examples of each target class, and the test items that share no group with them."""
        examples, groups = self.sample(self.examples, shots, number), self.known.groups
        judged = self.novel[~np.isin(groups[self.novel], groups[examples])]
        if not len(judged):
            raise SemilatentError("every test item of the new classes is in an example's group")
        return examples, judged

    def prototypes(self, classes: np.ndarray) -> np.ndarray:
        """(len(classes), n_attributes): each one's mean attributes above a half; NaN if unknown."""
        rows = np.union1d(self.trained, self.examples)
        members = (self.known.classes[rows] == classes[:, None]).astype(np.float32)
        values = self.known.attribute_targets[rows]
        n_known = members @ ~np.isnan(values)
        is_usual = members @ np.nan_to_num(values) > n_known / 2
        return np.where(n_known > 0, is_usual, np.nan).astype(np.float32)

    @cached_property
    def noisy_attributes(self) -> np.ndarray:
        """Section 5.6: half of the labels flipped, on half of each class's items.

        Items are chosen in pairs along the order of `sample`, so that this holds of any sample.
        """
        values, rng = self.known.attribute_targets, self.rng("noise")
        rows = self.rng("sample").permutation(self.trained[self.known.classes[self.trained] >= 0])
        spoiled = np.concatenate(
            [rows[own[::2]] for own in rows_by_value(self.known.classes[rows])]
        )
        flipped = np.zeros(values.shape, bool)
        flipped[spoiled] = rng.random((len(spoiled), values.shape[1])) < 0.5
        return np.where(flipped, 1 - values, values)
