"""Which topics of two runs are the same topic.

A name on the wrong topic misleads, and a missing one only has to be typed again. So a match needs
both the same words and the same items, and no close rival in either run.
"""

import numpy as np

from semilatent.analysis.ranking import known_mean

SAME_WORDS = 0.8  # the least cosine of the two topics' word distributions
SAME_ITEMS = 0.8  # the least correlation of their weights over the items that both runs have
MARGIN = 0.1  # by which the pair must beat every rival of either topic
FEWEST_ITEMS = 10


def item_correlations(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """(n_earlier, n_later) from two (n_items, n_topics) tables of weights, NaN where missing."""
    if len(earlier) < FEWEST_ITEMS:
        return np.zeros((earlier.shape[1], later.shape[1]), np.float32)

    def unit(weights: np.ndarray) -> np.ndarray:
        centred = np.where(np.isnan(weights), 0, weights - known_mean(weights).astype(np.float32))
        return centred / (np.sqrt(np.einsum("ij,ij->j", centred, centred)) + 1e-9)

    return (unit(earlier).T @ unit(later)).clip(0, 1)


def clear_matches(by_words: np.ndarray, by_items: np.ndarray) -> list[tuple[int, int, float]]:
    """(earlier topic, later topic, similarity), with each topic at most once.

    Both tables are (n_earlier, n_later), from 0 to 1, with NaN for a pair that cannot be compared.
    The similarity is their geometric mean.
    """
    by_words, by_items = np.nan_to_num(by_words), np.nan_to_num(by_items)
    similarity = np.sqrt(by_words * by_items)
    rival = np.maximum(_second_best(similarity)[:, None], _second_best(similarity.T))
    clear = (by_words >= SAME_WORDS) & (by_items >= SAME_ITEMS) & (similarity >= rival + MARGIN)
    return [(int(a), int(b), float(similarity[a, b])) for a, b in np.argwhere(clear)]


def _second_best(table: np.ndarray) -> np.ndarray:
    """Of each row; 0 where there is no second."""
    return np.sort(np.pad(table, ((0, 0), (2, 0))), axis=1)[:, -2]
