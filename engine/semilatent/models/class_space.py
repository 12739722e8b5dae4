"""A space in which classes that were never seen can be placed, by examples or by attributes.

The seen classes show along which directions of the media's kernel classes differ, and along which
the items of one class do. The space's axes are those of probabilistic linear discriminant analysis:
on each, an item lies about 1 from the centre of its class, and the centres have variance `spread`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from semilatent.inference.corpus import Source, row_blocks, unit_rows
from semilatent.models.experts import KernelExperts
from semilatent.models.labels import Supervision
from semilatent.models.modalities import in_memory, rows_of
from semilatent.models.ridge import Linear
from semilatent.parallel import run_all

MOST_COMPONENTS, MOST_AXES = 768, 384
UNEXPLORED = 0.1  # new classes also differ where no seen one does: this share of the variance
FEW_ITEMS, FEW_CLASSES = 100, 5  # what is seen in so few counts as much as having seen nothing
ITEM_SAY = 0.02  # of an item against a class, in what attributes look like
PENALTY = 0.9  # on that regression, in units of a class's squared, standardised attributes
LEAST_DEVIATION = 0.1  # added to an attribute's, so that a rare one does not take over


@dataclass(frozen=True)
class ClassSpace:
    axes: Linear  # of the similarities to the kernel's landmarks
    spread: np.ndarray  # (n_axes,)
    centres: np.ndarray  # (n_classes, n_axes) of the seen classes
    attribute_means: np.ndarray  # (n_attributes,)
    attribute_products: np.ndarray  # (n_attributes, n_attributes) of their deviations
    attribute_places: np.ndarray  # (n_attributes, n_axes) the deviations' products with places
    attribute_penalties: np.ndarray  # (n_attributes,) squared scales, which standardise them
    n_rows: float = 1.0  # classes, and items at their say, behind those products
    usual_likeness: float = 1.0  # of a training item to the nearest seen class

    def places(self, experts: KernelExperts, counts: Mapping[str, Source]) -> np.ndarray:
        """(n_items, n_axes). An item without media lies at about the origin."""

        def place(rows: slice) -> np.ndarray:
            return self.axes(experts.similarities(in_memory(rows_of(counts, rows))))

        return np.vstack(run_all(place, row_blocks(next(iter(counts.values())).shape[0], 400)))

    def likeness(self, places: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """(n_items, n_centres) cosines, in which an axis counts by how much classes differ on it.

        An item far from the origin is no nearer to every class that lies on its side.
        """
        weights = self.spread / (1 + 2 * self.spread)
        lengths = np.sqrt(np.einsum("ia,ia,a->i", places, places, weights))
        directions = unit_rows(centres / np.sqrt(1 + self.spread)) * np.sqrt(weights)
        return places @ directions.T.astype(np.float32) / (lengths[:, None] + 1e-9)

    def familiarity(self, places: np.ndarray) -> np.ndarray:
        """(n_items,) the likeness to the nearest seen class; 0 if there are not two."""
        if len(self.centres) < 2:
            return np.zeros(len(places), np.float32)
        return self.likeness(places, self.centres).max(axis=1, initial=0)

    def expected(self, prototypes: np.ndarray) -> np.ndarray:
        """(n_prototypes, n_axes) where classes with these attributes should lie.

        Each is a ridge regression on just the attributes that it states.
        """
        centres = np.zeros((len(prototypes), len(self.spread)), np.float32)
        for centre, prototype in zip(centres, prototypes, strict=True):
            stated = np.flatnonzero(~np.isnan(prototype))
            products = self.attribute_products[np.ix_(stated, stated)]
            penalties = self.attribute_penalties[stated]
            penalty = PENALTY * (np.diag(products) / penalties).sum() / self.n_rows + 1e-3
            deviation = (prototype - self.attribute_means)[stated]
            weights = np.linalg.solve(products + penalty * np.diag(penalties), deviation)
            centre[:] = weights @ self.attribute_places[stated]
        return centres


def fit_class_space(similarities: np.ndarray, known: Supervision) -> ClassSpace:
    """From the items' similarities under the joint kernel."""
    mean = similarities.mean(axis=0)
    similarities = similarities - mean
    components = _components(similarities)
    features = similarities @ components
    spread, rotation = _discriminants(features, known, len(mean))
    places, axes = features @ rotation, components @ rotation
    centres = _class_means(places, known)
    space = ClassSpace(Linear(axes, -mean @ axes), spread, centres, *_regression(places, known))
    return replace(space, usual_likeness=float(np.median(space.familiarity(places))))


def _components(similarities: np.ndarray) -> np.ndarray:
    """(n_landmarks, n_components) turns similarities into the kernel's principal components."""
    n_items, n_landmarks = similarities.shape
    squares, vectors = linalg.eigh(similarities.T @ similarities, driver="evd", overwrite_a=True)
    values = np.sqrt(squares.clip(1e-6 * squares[-1] + 1e-9) * n_landmarks / n_items)
    return (vectors / np.sqrt(values))[:, -MOST_COMPONENTS:]


def _class_means(table: np.ndarray, known: Supervision) -> np.ndarray:
    """(n_classes, n_columns), passing over NaN; 0 where there is nothing else."""
    members = np.nan_to_num(known.class_targets).T
    return members @ np.nan_to_num(table) / np.maximum(members @ ~np.isnan(table), 1)


def _from_own_class(table: np.ndarray, known: Supervision) -> np.ndarray:
    """Each row less its class's mean. One of no known class stays as it is."""
    means = _class_means(table, known)
    return table - np.pad(means, [(0, 1), (0, 0)])[known.classes]


def _discriminants(
    features: np.ndarray, known: Supervision, n_landmarks: int
) -> tuple[np.ndarray, np.ndarray]:
    """The spread of class centres along each axis, the widest first, and the axes."""
    total, means = np.diag(features.var(axis=0)), _class_means(features, known)
    residuals = _from_own_class(features, known)[known.classes >= 0]
    within = (residuals.T @ residuals + FEW_ITEMS * total) / (len(residuals) + FEW_ITEMS)
    within[np.diag_indices_from(within)] += 1 / n_landmarks
    between = means.T @ means / (len(means) + FEW_CLASSES) + UNEXPLORED * total
    spread, axes = linalg.eigh(between, within, overwrite_a=True, overwrite_b=True)
    return spread[::-1][:MOST_AXES].clip(1e-6), axes[:, ::-1][:, :MOST_AXES].copy()


def _regression(
    places: np.ndarray, known: Supervision
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    """All that `ClassSpace.expected` needs, from differences between classes and within them."""
    values = known.attributes
    means = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    between = _class_means(values - means, known)
    within = np.nan_to_num(_from_own_class(values - means, known))
    products = between.T @ between + ITEM_SAY * within.T @ within
    crossed = between.T @ _class_means(places, known)
    crossed += ITEM_SAY * within.T @ _from_own_class(places, known)
    n_rows = max(known.n_classes + ITEM_SAY * float(within.any(axis=1).sum()), 1.0)
    scales = np.sqrt(np.diag(products) / n_rows) + LEAST_DEVIATION
    return means, products, crossed, scales**2, n_rows
