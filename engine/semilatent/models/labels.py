"""What is known about the training items, in the form that every part of a model takes."""

from dataclasses import dataclass

import numpy as np

from semilatent.models.ridge import usable_groups

N_FOLDS = 5


@dataclass(frozen=True)
class Supervision:
    classes: np.ndarray  # (n_items,) class index, −1 for unknown
    n_classes: int
    attributes: np.ndarray  # (n_items, n_attributes) float32 in [0, 1], NaN for unknown
    groups: np.ndarray  # (n_items,) items of one group are held out together

    def __getitem__(self, rows: np.ndarray) -> "Supervision":
        return Supervision(
            self.classes[rows], self.n_classes, self.attributes[rows], self.groups[rows]
        )

    def completed(self) -> "Supervision":
        """With `attribute_targets` settled, so that no subset of the rows decides them anew."""
        return Supervision(self.classes, self.n_classes, self.attribute_targets, self.groups)

    @property
    def any(self) -> bool:
        """Whether there are classes or attributes at all."""
        return bool(self.n_classes or self.attributes.shape[1])

    @property
    def is_labelled(self) -> np.ndarray:
        return (self.classes >= 0) | ~np.isnan(self.attributes).all(axis=1)

    @property
    def class_targets(self) -> np.ndarray:
        """(n_items, n_classes) of 0 and 1, with rows of NaN for unknown."""
        marks = self.classes[:, None] == np.arange(self.n_classes)
        return np.where(self.classes[:, None] < 0, np.nan, marks).astype(np.float32)

    @property
    def attribute_targets(self) -> np.ndarray:
        """The attributes as a detector needs them.

        One that is never marked absent, such as a social tag, is contrasted with the items on
        which it is unknown: there is nothing else to tell it from.
        """
        only_present = (self.attributes > 0).any(axis=0) & ~(self.attributes < 0.5).any(axis=0)
        return np.where(only_present, np.nan_to_num(self.attributes), self.attributes)

    def folds(self, rng: np.random.Generator, n_folds: int = N_FOLDS) -> np.ndarray:
        """(n_items,) fold numbers that keep groups whole and deal each class's groups in turn."""
        _, first, numbers = np.unique(
            usable_groups(self.groups), return_index=True, return_inverse=True
        )
        order = np.lexsort((rng.random(len(first)), self.classes[first]))
        return (np.argsort(order) % n_folds)[numbers]
