"""Several experts' held-out scores turned into one calibrated probability."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, log_softmax, softmax

TRUST_IN_PRIOR = 10.0  # the precision with which weights are held to their prior proportions
SMALLEST_WEIGHT = 0.05  # of a leading expert, so that two or three examples still rank items
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Blend:
    """Logits are a weighted sum of the experts' scores, with no negative weight."""

    weights: dict[str, np.ndarray]  # expert: (n_targets,), or (1,) if exclusive
    intercept: np.ndarray  # (n_targets,)
    exclusive: bool  # classes exclude each other; attributes do not

    def __call__(self, scores: dict[str, np.ndarray]) -> np.ndarray:
        logits = self.intercept + sum(scores[name] * w for name, w in self.weights.items())
        return (softmax(logits, axis=1) if self.exclusive else expit(logits)).astype(np.float32)

    @classmethod
    def fit(
        cls,
        scores: dict[str, np.ndarray],
        targets: np.ndarray,
        prior: dict[str, np.ndarray | float],
        exclusive: bool,
    ) -> "Blend":
        """Maximise the likelihood of `targets`: (n_items, n_targets) of 0, 1 and NaN.

        `prior` names the experts and their expected proportions, for all targets or for each. An
        expert at 0 has to earn its place; one at NaN is kept out.
        """
        rows = np.flatnonzero(~np.isnan(targets).all(axis=1))
        if len(rows) > MOST_ROWS:
            rows = np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)
        stacked = np.stack([scores[name][rows] for name in prior]).astype(np.float64)
        centre = stacked.sum(axis=1, keepdims=True) / max(len(rows), 1)
        stacked -= centre
        variance = (stacked**2).sum(axis=1) / max(len(rows), 1)
        spread = np.sqrt(variance.mean(axis=1, keepdims=True) if exclusive else variance) + 1e-3
        proportions = np.stack([np.broadcast_to(p, spread.shape[1]) for p in prior.values()])
        weights, intercept = _maximise(
            stacked / spread[:, None], targets[rows], proportions, exclusive
        )
        weights /= spread
        intercept -= (centre[:, 0] * weights).sum(axis=0)
        return cls(dict(zip(prior, weights, strict=True)), intercept, exclusive)


def _maximise(
    scores: np.ndarray, targets: np.ndarray, proportions: np.ndarray, exclusive: bool
) -> tuple[np.ndarray, np.ndarray]:
    """scores: (n_experts, n_items, n_targets), standardised. Returns weights and intercept."""
    known, truth = ~np.isnan(targets), np.nan_to_num(targets)
    allowed, proportions = ~np.isnan(proportions), np.nan_to_num(proportions)
    direction = proportions / np.linalg.norm(proportions, axis=0)
    rate = (truth.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
    base = np.log(rate) if exclusive else np.log(rate / (1 - rate))
    # Each parameter is measured in units of its rough standard error, which conditions the search.
    error = (1 + known.sum(axis=0) * rate * (1 - rate)) ** -0.5
    weight_error = np.array([(error**-2).sum() ** -0.5]) if exclusive else error
    unit = np.concatenate([np.broadcast_to(weight_error, direction.shape).ravel(), error])

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = point * unit
        return values[: direction.size].reshape(direction.shape), values[direction.size :]

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, shift = unpack(point)
        each = np.broadcast_to(weights, (len(weights), len(base)))
        logits = np.einsum("eit,et->it", scores, each) + base + shift
        if exclusive:
            log_chance = log_softmax(logits, axis=1)
            loss, slope = -(truth * log_chance).sum(), np.exp(log_chance) - truth
        else:
            chance = expit(logits)
            loss = -(known * np.log(np.abs(1 - truth - chance) + 1e-15)).sum()
            slope = known * (chance - truth)
        by_weight = np.einsum("eit,it->et", scores, slope)
        by_weight = by_weight.sum(axis=1, keepdims=True) if exclusive else by_weight
        astray = weights - direction * (direction * weights).sum(axis=0)
        loss += (TRUST_IN_PRIOR * astray**2 + 0.1 * weights**2).sum() / 2 + 0.05 * shift @ shift
        by_weight += TRUST_IN_PRIOR * astray + 0.1 * weights
        return loss, np.concatenate([by_weight.ravel(), slope.sum(axis=0) + 0.1 * shift]) * unit

    free = np.full(len(base), np.inf)
    lower = np.concatenate([SMALLEST_WEIGHT * direction.ravel(), -free]) / unit
    upper = np.concatenate([np.where(allowed, np.inf, 0).ravel(), free])
    start = np.concatenate([direction.ravel(), 0 * base]) / unit
    found = scipy.optimize.minimize(
        cost,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([lower, upper]),
        options={"maxiter": 60, "ftol": 1e-7},
    )
    weights, shift = unpack(found.x)
    return weights, base + shift
