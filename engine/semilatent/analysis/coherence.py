"""Whether a topic is one thing, whether it is new, and a fair way to test it on a person."""

import numpy as np

from semilatent.analysis.ranking import largest
from semilatent.inference.corpus import Matrix, densify

TOP_WORDS, TOP_ITEMS = 10, 15
INTRUDER_BELOW = 0.5  # the quantile of the topic's weights that an intruder stays under
ALIKE = 5  # the intruder is drawn from this many of the best candidates


def coherence(roots: Matrix, words: list[int]) -> float:
    """From 0 to 1: the mean correlation of a topic's top words from item to item.

    roots: (n_items, n_words) root shares of the items that have the modality. Correlation stands in
    for the usual NPMI, which says nothing where every item has nearly every word.
    """
    if len(words) < 2 or roots.shape[0] < 3:
        return 0.0
    columns = densify(roots[:, words])
    columns = columns - columns.mean(axis=0)
    columns /= np.linalg.norm(columns, axis=0) + 1e-9
    return max(float((columns.T @ columns)[np.triu_indices(len(words), 1)].mean()), 0.0)


def overlaps(tops: np.ndarray, labels: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """(n_topics, n_labels) by how much a label's rate among a topic's top items exceeds its usual.

    tops: (n_topics, n_items) masks. labels: (n_items, n_labels) of 1, 0 and NaN. The rate is taken
    one standard error low (Wilson), so that a label known on two items explains nothing. A broad
    label explains little: lanterns are new, even if they are all outdoors.
    """
    used = tops.any(axis=0)
    tops, is_known = tops[:, used].astype(np.float32), ~np.isnan(labels[used])
    count = np.maximum(tops @ is_known, 1)
    rate = tops @ np.where(is_known, labels[used], 0) / count
    error = np.sqrt(rate * (1 - rate) / count + 0.25 / count**2)
    low = (rate + 0.5 / count - error) / (1 + 1 / count)
    return (low - rates).clip(0)


def pick_intruder(
    weights: np.ndarray, others: np.ndarray, shown: int, rng: np.random.Generator
) -> tuple[np.ndarray, int] | None:
    """Rows in a random order, and which of them intrudes. None if there are too few items.

    weights: (n_items,) the topic's, NaN for items that must not be shown. others: (n_items,) each
    item's weight in its strongest topic. The rows are `shown` of the top items and one that has
    little of the topic, and is as strong in some other: a blank or a muddle would give itself away.
    """
    top = largest(weights, 2 * shown)
    if len(top) < shown:
        return None
    limit = np.nanquantile(weights, INTRUDER_BELOW)
    top = top[weights[top] > limit]
    low = np.flatnonzero(weights <= limit)
    if len(top) < shown:
        return None
    members = rng.choice(top, shown, replace=False)
    low = rng.permutation(low)
    alike = np.argsort(np.abs(others[low] - np.median(others[members])), kind="stable")
    intruder = int(rng.choice(low[alike[: max(ALIKE, len(low) // 5)]]))
    return rng.permutation([*members, intruder]), intruder
