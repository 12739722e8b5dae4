"""In which modalities each attribute and class shows (section 5.5).

The paper's Σγ names whichever modality has the most words. Here an attribute shows in a modality
if a detector on that modality alone finds it in held-out items, *within class*, better than
detectors of shuffled labels do. An attribute that never varies within a class is tested on
held-out whole classes instead.
"""

from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from semilatent.analysis.ranking import auc, less_stratum_means, rows_by_value, shuffled_within
from semilatent.inference.corpus import Matrix, Source, best_layout, row_totals
from semilatent.models.kernel import Kernel, choose_landmarks, nystrom
from semilatent.models.labels import Supervision
from semilatent.models.ridge import Ridge, known_together
from semilatent.parallel import run_all

MOST_ROWS = 1500
PENALTY = 0.5
FALSE_DISCOVERIES = 0.02  # the share of detections that may be chance, over all tests together
NULL_DRAWS = 3000  # shuffled detectors in all; each test gets between the two counts below
FEWEST_SHUFFLES, MOST_SHUFFLES = 30, 200
FEWEST_ROWS = 6


@dataclass(frozen=True)
class Association:
    """Each array is (n_attributes or n_classes, n_modalities)."""

    auc: np.ndarray  # NaN where there is nothing to test
    detected: np.ndarray

    def shown(self, names: list[str], modalities: list[str]) -> dict[str, list[str]]:
        rows = zip(names, self.detected, strict=True)
        return {name: list(compress(modalities, row)) for name, row in rows}

    def strength(self) -> np.ndarray:
        """From 0 (chance, or not detected) to 1 (perfect)."""
        return np.where(self.detected, 2 * self.auc - 1, 0.0)


def associate(
    counts: dict[str, Source], known: Supervision, rng: np.random.Generator
) -> tuple[Association, Association]:
    """The association of the attributes, and that of the classes."""
    rows = choose_landmarks(known.is_labelled, rng, MOST_ROWS)
    known = known[rows]
    n_attributes = known.attributes.shape[1]
    n_tests = max((n_attributes + known.n_classes) * len(counts), 1)
    n_shuffles = int(np.clip(NULL_DRAWS // n_tests, FEWEST_SHUFFLES, MOST_SHUFFLES))
    tasks = zip(counts.values(), rng.spawn(len(counts)), strict=True)
    found = run_all(
        lambda task: _test_modality(best_layout(task[0][rows]), known, n_shuffles, task[1]), tasks
    )
    areas = np.stack(found, axis=2)
    return _decide(areas[:, :n_attributes]), _decide(areas[:, n_attributes:])


def _test_modality(
    counts: Matrix, known: Supervision, n_shuffles: int, rng: np.random.Generator
) -> np.ndarray:
    """(1 + n_shuffles, n_attributes + n_classes) AUCs: the true labels', then shuffled ones'."""
    targets = np.hstack([known.attribute_targets, known.class_targets])
    areas = np.full((1 + n_shuffles, targets.shape[1]), np.nan)
    present = row_totals(counts) > 0
    if present.sum() < FEWEST_ROWS or not targets.size:
        return areas
    counts, known, targets = counts[present], known[present], targets[present]
    features, _ = nystrom(Kernel.with_own_view(counts)[1], np.arange(len(targets)))
    is_class = np.arange(targets.shape[1]) >= known.attributes.shape[1]
    members = [rows for rows in rows_by_value(known.classes) if known.classes[rows[0]] >= 0]
    by_class, class_values = _constant_within(targets, members)
    by_class &= ~is_class
    within = ~is_class & ~by_class
    tests = _Tests(features, known.groups, n_shuffles, rng)
    areas[:, within] = tests.run(targets[:, within], known.classes)
    areas[:, is_class] = tests.run(targets[:, is_class], np.zeros(len(targets), int))
    if by_class.any():
        centres = np.stack([features[rows].mean(axis=0) for rows in members])
        tests = _Tests(centres, np.arange(len(members)), n_shuffles, rng)
        areas[:, by_class] = tests.run(class_values[:, by_class], np.zeros(len(members), int))
    return areas


def _constant_within(
    targets: np.ndarray, members: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Which columns never vary within a class, and each class's value of every column."""
    if len(members) < 2:
        return np.zeros(targets.shape[1], bool), targets[:0]
    highest = np.stack([np.fmax.reduce(targets[rows]) for rows in members])
    lowest = np.stack([np.fmin.reduce(targets[rows]) for rows in members])
    return (highest > lowest).sum(axis=0) == 0, highest


class _Tests:
    """Held-out AUCs of true and of shuffled labels, each from a detector of its own."""

    def __init__(
        self, features: np.ndarray, groups: np.ndarray, n_shuffles: int, rng: np.random.Generator
    ) -> None:
        self.ridge = Ridge(features, groups)
        self.n_shuffles, self.rng = n_shuffles, rng

    def run(self, targets: np.ndarray, strata: np.ndarray) -> np.ndarray:
        areas = np.full((1 + self.n_shuffles, targets.shape[1]), np.nan)
        for rows, columns in known_together(targets):
            if len(rows) >= FEWEST_ROWS:
                areas[:, columns] = self._block(rows, targets[np.ix_(rows, columns)], strata[rows])
        return areas

    def _block(self, rows: np.ndarray, targets: np.ndarray, strata: np.ndarray) -> np.ndarray:
        solver = self.ridge.decomposition(rows)
        residuals = less_stratum_means(targets, strata)
        groups = self.ridge.groups[rows]
        orders = [np.arange(len(rows))]
        orders += [shuffled_within(strata, groups, self.rng) for _ in range(self.n_shuffles)]
        areas = []
        for batch in np.array_split(orders, -(-len(orders) * targets.shape[1] // 1000)):
            if len(batch):
                scores = solver.held_out(np.hstack(list(residuals[batch])), PENALTY)
                areas.append(auc(scores, np.hstack(list(targets[batch])), strata))
        return np.concatenate(areas).reshape(len(orders), -1)


def _decide(areas: np.ndarray) -> Association:
    """Standardise each test by its own shuffles, and cut where false discoveries are few enough."""
    testable = ~np.isnan(areas[0])
    detected = np.zeros(testable.shape, bool)
    if testable.any():
        tested = np.nan_to_num(areas[:, testable], nan=0.5)
        scores = (tested - tested[1:].mean(axis=0)) / (tested[1:].std(axis=0, ddof=1) + 1e-3)
        found, null = np.sort(scores[0])[::-1], np.sort(scores[1:].ravel())
        by_chance = (len(null) - np.searchsorted(null, found)) / (len(areas) - 1)
        passing = found[by_chance <= FALSE_DISCOVERIES * np.arange(1, len(found) + 1)]
        detected[testable] = (scores[0] >= passing.min(initial=np.inf)) & (tested[0] > 0.5)
    return Association(areas[0], detected)


def with_pairs(strength: np.ndarray, modalities: list[str]) -> dict[tuple[str, ...], np.ndarray]:
    """Every attribute's strength in each modality, and in each pair by geometric mean."""
    singles = dict(zip(modalities, strength.T, strict=True))
    pairs: dict[tuple[str, ...], np.ndarray] = {
        (a, b): np.sqrt(singles[a] * singles[b]) for a, b in combinations(modalities, 2)
    }
    return {**{(name,): values for name, values in singles.items()}, **pairs}
