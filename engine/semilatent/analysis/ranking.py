"""Rank statistics that several analyses share."""

import numpy as np


def auc(scores: np.ndarray, truth: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Each column's area under the ROC curve, comparing only items of the same stratum.

    scores, truth: (n_items, n_columns); NaN in `truth` is unknown. NaN where there is no pair.
    """
    from scipy.stats import rankdata  # It takes longer to load than most commands take.

    wins, pairs = np.zeros(scores.shape[1]), np.zeros(scores.shape[1])
    for rows in [slice(None)] if strata is None else rows_by_value(strata):
        present, absent = truth[rows].T >= 0.5, truth[rows].T < 0.5
        ranks = rankdata(np.where(present | absent, scores[rows].T, np.inf), axis=1)
        n_present = present.sum(axis=1)
        wins += (ranks * present).sum(axis=1) - n_present * (n_present + 1) / 2
        pairs += n_present * absent.sum(axis=1)
    return np.divide(wins, pairs, out=np.full(len(wins), np.nan), where=pairs > 0)


def rows_by_value(values: np.ndarray) -> list[np.ndarray]:
    """The row numbers of each distinct value, in the values' order."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest positive values, largest first."""
    values = np.nan_to_num(values)
    some = np.flatnonzero(values > 0)
    if len(some) > count:
        some = np.sort(some[np.argpartition(-values[some], count)[:count]])
    return some[np.argsort(-values[some], kind="stable")]


def less_stratum_means(table: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each value less the mean of its column in its stratum, and 0 for NaN."""
    residuals = table.astype(np.float32)
    for rows in rows_by_value(strata):
        residuals[rows] -= known_mean(residuals[rows])
    return np.nan_to_num(residuals)


def known_mean(table: np.ndarray) -> np.ndarray:
    """Column means over what is not NaN, and 0 for a column of NaN."""
    return np.nansum(table, axis=0) / np.maximum((~np.isnan(table)).sum(axis=0), 1)


def shuffled_within(strata: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A permutation of rows that stays inside each stratum, and moves groups as runs."""
    numbers = np.unique(groups, return_inverse=True)[1]
    source, target = (
        np.lexsort((rng.random(numbers.max() + 1)[numbers], strata)) for _ in range(2)
    )
    order = np.empty(len(strata), np.intp)
    order[target] = source
    return order
