"""Which free topics of different modalities are one concept.

Nothing in the model ties them, so they are matched afterwards by how their shares rise and fall
together from item to item, once what the class explains is taken out.
"""

from itertools import combinations

import numpy as np
import scipy

from semilatent.analysis.ranking import less_stratum_means, shuffled_within

N_SHUFFLES = 40
MOST_ROWS = 5000
WEAKEST_MATCH = 0.3  # in a large collection, correlations far too weak to be one concept are real


def match_topics(
    shares: dict[str, np.ndarray],
    free: slice,
    classes: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
) -> list[dict[str, int]]:
    """Every free row in exactly one {modality: row}; those that match nothing stand alone."""
    some = np.sort(rng.permutation(len(classes))[:MOST_ROWS])
    links = []
    for first, second in combinations(shares, 2):
        rows = some[shares[first][some].any(axis=1) & shares[second][some].any(axis=1)]
        if len(rows) < 10:
            continue
        left, right = (_unit(shares[name][rows, free], classes[rows]) for name in (first, second))
        for value, a, b in _matches(left, right, classes[rows], groups[rows], rng):
            links.append((value, (first, free.start + a), (second, free.start + b)))
    concept = {(name, row): {name: row} for name in shares for row in range(free.start, free.stop)}
    for _, one, other in sorted(links, reverse=True):
        if not concept[one].keys() & concept[other].keys():
            joined = concept[one] | concept[other]
            concept |= dict.fromkeys(joined.items(), joined)
    distinct = {id(rows): rows for rows in concept.values()}.values()
    return [{name: rows[name] for name in shares if name in rows} for rows in distinct]


def _unit(shares: np.ndarray, classes: np.ndarray) -> np.ndarray:
    residuals = less_stratum_means(np.sqrt(shares), classes)
    return residuals / (np.linalg.norm(residuals, axis=0) + 1e-9)


def _matches(
    left: np.ndarray,
    right: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
) -> list[tuple[float, int, int]]:
    """The Hungarian pairs that beat the best pair of 95% of shuffles."""
    by_chance = [
        (left.T @ right[shuffled_within(classes, groups, rng)]).max() for _ in range(N_SHUFFLES)
    ]
    threshold = max(float(np.quantile(by_chance, 0.95)), WEAKEST_MATCH)
    correlation = left.T @ right
    pairs = zip(
        *scipy.optimize.linear_sum_assignment(np.where(correlation > threshold, -correlation, 0)),
        strict=True,
    )
    return [
        (float(correlation[a, b]), int(a), int(b))
        for a, b in pairs
        if correlation[a, b] > threshold
    ]
