"""The M2LATM paper's discriminative machine: support vector machines with the χ² kernel.

Every machine here works on one matrix of similarities among all the items of an experiment, and
holds items out by giving them no weight. So folds, attributes and conditions share that matrix.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numba import njit

from semilatent.analysis.ranking import auc, known_mean
from semilatent.inference.corpus import Matrix, best_layout, is_present, row_blocks
from semilatent.models.blend import Blend
from semilatent.models.topics import rescaled
from semilatent.parallel import run_all

COSTS = (0.3, 1.0, 3.0, 10.0, 30.0)  # C
DETECTOR_COSTS = COSTS[1:]  # Below 1, a rare attribute's scores hardly vary.
AS_GOOD = 0.01  # AUC
MOST_JUDGED = 12  # attributes on which their common C is chosen
BIAS = 0.2  # a constant added to the kernel, which gives each machine an intercept
_TOLERANCE, _MOST_SWEEPS = 0.005, 200


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _dense_rows(shares: np.ndarray, first: int, last: int, distances: np.ndarray) -> None:
    for j in range(first, len(shares)):
        for i in range(first, min(last, j)):
            total = np.float32(0)
            for word in range(shares.shape[1]):
                a, b = shares[i, word], shares[j, word]
                total += (a - b) * (a - b) / (a + b + np.float32(1e-20))
            distances[i, j] = distances[j, i] = total


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _sparse_rows(
    shares: tuple[np.ndarray, np.ndarray, np.ndarray], first: int, last: int, distances: np.ndarray
) -> None:
    """For rows that sum to 1, χ² is 2 − 4 Σ ab / (a + b), which only shared words add to."""
    values, words, starts = shares
    own = np.zeros(words.max() + 1 if len(words) else 0, np.float32)
    for i in range(first, last):
        own[words[starts[i] : starts[i + 1]]] = values[starts[i] : starts[i + 1]]
        for j in range(i + 1, len(distances)):
            total = np.float32(0)
            for at in range(starts[j], starts[j + 1]):
                a, b = own[words[at]], values[at]
                total += a * b / (a + b + np.float32(1e-20))
            distances[i, j] = distances[j, i] = max(2 - 4 * total, 0)
        own[words[starts[i] : starts[i + 1]]] = 0


def chi2_kernel(counts: Matrix, trained: np.ndarray) -> np.ndarray:
    """(n_items, n_items) exp(−χ² / its mean among the `trained` rows); 0 for an empty item."""
    shares, present = rescaled(best_layout(counts), 1.0), is_present(counts)
    distances = np.zeros((len(present), len(present)), np.float32)
    if isinstance(shares, np.ndarray):
        fill = partial(_dense_rows, shares)
    else:
        fill = partial(_sparse_rows, (shares.data, shares.indices, shares.indptr))
    run_all(lambda rows: fill(rows.start, rows.stop, distances), row_blocks(len(present), 32))
    rows = trained[present[trained]]
    mean = distances[np.ix_(rows, rows)].sum() / max(len(rows) * (len(rows) - 1), 1)
    distances *= -1 / (mean or 1)
    return np.exp(distances, out=distances) * np.outer(present, present)


def centred(kernel: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(n_items, len(rows)) similarities to some rows, about their mean in the kernel's space."""
    columns = kernel.take(rows, axis=1)
    columns -= columns[rows].mean(axis=0)
    return columns - columns.mean(axis=1, keepdims=True)


@njit(nogil=True, cache=True, fastmath=True)
def _descend(among: np.ndarray, signs: np.ndarray, cost: float, duals: np.ndarray) -> None:
    """Coordinate descent on the hinge loss's dual, from `duals`. A sign of 0 leaves a row out."""
    scores = among @ duals
    order = np.flatnonzero(signs)
    order = order[np.argsort(order * 0.6180339887 % 1)]  # sorted classes would slow it down
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for i in order:
            weight = signs[i] * duals[i] + (1 - signs[i] * scores[i]) / among[i, i]
            step = np.float32(signs[i] * min(max(weight, 0.0), cost) - duals[i])
            if abs(step) > 1e-4:
                duals[i] += step
                for j in range(len(scores)):
                    scores[j] += step * among[i, j]
                largest = max(largest, abs(step) * among[i, i])
        if largest < _TOLERANCE:
            return


class Machines:
    """One SVM for each column of `targets`: (len(rows), n_targets) of 0, 1 and NaN."""

    def __init__(self, kernel: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> None:
        self.similarities = centred(kernel, rows) + np.float32(BIAS)
        self.among = self.similarities[rows]
        self.signs = np.nan_to_num(np.sign(targets.T - 0.499)).astype(np.float32, "C")

    def _solve(self, signs: np.ndarray, cost: float, duals: np.ndarray) -> np.ndarray:
        run_all(lambda at: _descend(self.among, signs[at], cost, duals[at]), range(len(signs)))
        return duals.T

    def held_out(
        self, folds: np.ndarray, costs: tuple[float, ...], step: int = 1
    ) -> Iterator[np.ndarray]:
        """For each cost, the rows' scores out of fold, for every `step`th target."""
        signs = self.signs[::step]
        duals = {fold: np.zeros(signs.shape, np.float32) for fold in np.unique(folds)}
        for cost in costs:
            scores = np.zeros(signs.T.shape, np.float32)
            for fold, start in duals.items():
                inside = folds == fold
                scores[inside] = self.among[inside] @ self._solve(signs * ~inside, cost, start)
            yield scores

    def scores(self, cost: float) -> np.ndarray:
        """(n_items, n_targets) for every item of the kernel."""
        return self.similarities @ self._solve(self.signs, cost, np.zeros_like(self.signs))


def detect(
    kernel: np.ndarray, rows: np.ndarray, attributes: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """(n_items, n_attributes) posteriors of detectors that learn from `rows`.

    C is the smallest whose AUC within the folds is about the best. Platt's sigmoids are fitted to
    the held-out scores.
    """
    machines, step = Machines(kernel, rows, attributes), -(-attributes.shape[1] // MOST_JUDGED)
    tried = machines.held_out(folds, DETECTOR_COSTS, step)
    areas = known_mean(np.transpose([auc(one, attributes[:, ::step], folds) for one in tried]))
    cost = DETECTOR_COSTS[int(np.argmax(areas >= areas.max() - AS_GOOD))]
    [held_out] = machines.held_out(folds, (cost,))
    return platt(held_out, attributes, machines.scores(cost))


def platt(examples: np.ndarray, attributes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`scores` as posteriors, through a rising sigmoid for each column of the examples' scores."""
    sigmoids = Blend.fit({"score": examples}, attributes, {"score": 1.0}, exclusive=False)
    return sigmoids({"score": scores}).astype(np.float32)
