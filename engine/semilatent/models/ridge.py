"""Ridge regression whose held-out predictions are exact and come from a single decomposition.

A row's held-out prediction is that of the model fitted without the row's whole group.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)  # in units of a row's mean squared norm
FEWEST_GROUPS = 3  # with fewer, holding one out leaves too little to say anything
MOST_JUDGED, MOST_JUDGES = 100, 2000  # targets and rows on which a common penalty is chosen
SHARED_FROM = 0.7  # targets known on this share of the labelled rows share one decomposition


def usable_groups(groups: np.ndarray) -> np.ndarray:
    """Group numbers from 0, or a group for each row where there are too few."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return numbers if numbers.max(initial=0) + 1 >= FEWEST_GROUPS else np.arange(len(groups))


@dataclass(frozen=True)
class Linear:
    coefficients: np.ndarray  # (n_features, n_targets)
    intercept: np.ndarray  # (n_targets,)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.coefficients + self.intercept


def side_by_side(parts: list[tuple[Linear, np.ndarray]]) -> tuple[Linear, np.ndarray]:
    """Several (model, held-out scores) of the same features as one."""
    coefficients = np.hstack([model.coefficients for model, _ in parts])
    intercept = np.concatenate([model.intercept for model, _ in parts])
    return Linear(coefficients, intercept), np.hstack([scores for _, scores in parts])


class Decomposition:
    """The centred features' singular vectors: enough to solve for any target and any penalty."""

    def __init__(self, features: np.ndarray, groups: np.ndarray) -> None:
        n_rows = len(features)
        self.mean = features.mean(axis=0)
        self.centred = features - self.mean
        is_wide = n_rows <= features.shape[1]
        gram = self.centred @ self.centred.T if is_wide else self.centred.T @ self.centred
        self.unit = max(float(np.trace(gram)) / n_rows, 1e-12)
        values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
        kept = values > max(1e-4 * self.unit, 1e-5 * values[-1])
        self.values, vectors = values[kept], vectors[:, kept]
        left = vectors if is_wide else self.centred @ (vectors / np.sqrt(self.values))
        # The constant column is the intercept, which is never shrunk.
        self.left = np.hstack([np.full((n_rows, 1), n_rows**-0.5, left.dtype), left])
        self.batches = _equal_sized_groups(usable_groups(groups))

    def held_out(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        """(n_rows, n_targets) predictions, each made without the row's group."""
        predictions, projected = targets.copy(), self.left.T @ targets
        for rows in self.batches:
            predictions[rows] -= self._errors(rows, targets, projected, penalty)
        return predictions

    def _errors(
        self, rows: np.ndarray, targets: np.ndarray, projected: np.ndarray, penalty: float
    ) -> np.ndarray:
        """(n_groups, size, n_targets) held-out residuals of a batch of groups."""
        kept = np.concatenate([[1], self.values / (self.values + penalty * self.unit)])
        scales = np.sqrt(kept, dtype=self.left.dtype)
        smoother = self.left[rows.ravel()] * scales  # times its transpose
        residuals = targets[rows.ravel()] - smoother @ (scales[:, None] * projected)
        return _without_own_group(*(t.reshape(*rows.shape, -1) for t in (smoother, residuals)))

    def best_penalty(self, targets: np.ndarray) -> float:
        spread, projected = targets.var(axis=0) + 1e-9, self.left.T @ targets
        judges = [rows[:: -(-len(targets) // MOST_JUDGES)] for rows in self.batches]

        def error(penalty: float) -> float:
            errors = (self._errors(rows, targets, projected, penalty) for rows in judges)
            return sum(float((one * one / spread).sum()) for one in errors)

        return min(PENALTIES, key=error)

    def solve(self, targets: np.ndarray, penalty: float) -> Linear:
        left = self.left[:, 1:]
        dual = left @ ((left.T @ targets) / (self.values + penalty * self.unit)[:, None])
        coefficients = self.centred.T @ dual
        return Linear(coefficients, targets.mean(axis=0) - self.mean @ coefficients)


def _equal_sized_groups(groups: np.ndarray) -> list[np.ndarray]:
    """Row numbers, as one (n_groups, size) array for each size of group."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def _without_own_group(smoother: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I − S Sᵀ)⁻¹ residuals for each group's rows S, through the smaller of its two forms."""
    _, size, rank = smoother.shape
    transposed = smoother.swapaxes(1, 2)
    identity = np.eye(min(size, rank), dtype=smoother.dtype)
    if size == 1:
        return residuals / (1 - smoother @ transposed)
    if size <= rank:
        return np.linalg.inv(identity - smoother @ transposed) @ residuals
    inner = np.linalg.solve(identity - transposed @ smoother, transposed @ residuals)
    return residuals + smoother @ inner


def known_together(targets: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """(rows, columns) blocks of targets that are known on the same rows, or nearly so."""
    known = ~np.isnan(targets)
    labelled = known.any(axis=1)
    known[:, known.sum(axis=0) >= SHARED_FROM * labelled.sum()] = labelled[:, None]
    columns_by_rows: dict[bytes, list[int]] = {}
    for column in range(known.shape[1]):
        columns_by_rows.setdefault(known[:, column].tobytes(), []).append(column)
    return [
        (np.flatnonzero(known[:, columns[0]]), np.array(columns))
        for columns in columns_by_rows.values()
    ]


class Ridge:
    """Fits any number of target tables to the same features, reusing decompositions."""

    def __init__(self, features: np.ndarray, groups: np.ndarray) -> None:
        self.features, self.groups = features, groups
        self._last: tuple[np.ndarray, Decomposition] | None = None

    def decomposition(self, rows: np.ndarray) -> Decomposition:
        if self._last is None or not np.array_equal(self._last[0], rows):
            self._last = rows, Decomposition(self.features[rows], self.groups[rows])
        return self._last[1]

    def fit(self, targets: np.ndarray) -> tuple[Linear, np.ndarray]:
        """The model, and every row's held-out prediction. NaN targets are unknown."""
        n_targets = targets.shape[1]
        coefficients = np.zeros((self.features.shape[1], n_targets), np.float32)
        model = Linear(coefficients, np.zeros(n_targets, np.float32))
        held_out = np.zeros(targets.shape, np.float32)
        for rows, columns in known_together(targets):
            if len(rows) < 2:
                continue
            block = targets[np.ix_(rows, columns)].astype(np.float32)
            block = np.where(np.isnan(block), np.nanmean(block, axis=0), block)
            solver = self.decomposition(rows)
            penalty = solver.best_penalty(block[:, :MOST_JUDGED])
            part = solver.solve(block, penalty)
            coefficients[:, columns], model.intercept[columns] = part.coefficients, part.intercept
            held_out[:, columns] = part(self.features)
            held_out[np.ix_(rows, columns)] = solver.held_out(block, penalty)
        return model, held_out
