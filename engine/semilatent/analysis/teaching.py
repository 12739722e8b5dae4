"""Which items would teach a linear model the most: greedy A-optimal design."""

import numpy as np

MOST_CANDIDATES = 800


def shortlist(doubt: np.ndarray, askable: np.ndarray) -> np.ndarray:
    """The askable rows, or the most doubtful of them where there are very many."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(askable))
    return np.sort(rows[np.argsort(-doubt[rows], kind="stable")[:MOST_CANDIDATES]])


def most_instructive(
    candidates: np.ndarray,
    covariance: np.ndarray,
    noise: np.ndarray,
    targets: np.ndarray,
    count: int,
    favour: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates whose answers most lower the variance of the targets' scores, and by how much.

    candidates: (n, n_features), and targets: (n_targets, n_features). `covariance` is that of the
    model's coefficients, `noise` (n,) the variance of each answer, and `favour` multiplies the
    gains. Each choice allows for those before it, so near twins are not asked together.
    """
    spread = candidates @ covariance
    variances = (spread * candidates).sum(axis=1) + noise
    with_targets = spread @ targets.T
    chosen: list[int] = []
    gains = []
    for _ in range(min(count, len(candidates))):
        gain = favour * np.einsum("it,it->i", with_targets, with_targets) / variances
        gain[chosen] = -1
        best = int(gain.argmax())
        chosen.append(best)
        gains.append(gain[best])
        shared = spread @ candidates[best]
        step = (shared / variances[best]).astype(spread.dtype)
        with_targets -= np.outer(step, with_targets[best])
        spread -= np.outer(step, spread[best])
        variances = np.maximum(variances - step * shared, noise)
    return np.array(chosen, np.intp), np.array(gains)
