"""Which labels to look at again, and which items to label next."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from semilatent.analysis.surprise import Expectations
from semilatent.analysis.teaching import most_instructive, shortlist
from semilatent.models.kernel import choose_landmarks

UNKNOWN_COUNTS = 0.75  # a value that nobody gave matters less than one that is given and wrong
FAR = 5.0
PENALTY = 0.5
DOUBT_WIDTH = 0.1  # the lead of the best class, from 0 to 1, at which doubt has fallen to 1/e
MOST_LABELLED, MOST_SORTED = 3000, 10_000


def wrong_value_scores(chances: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(n_items, n_attributes) from 0 to 1: how strongly the detectors contradict each value.

    A weak detector gives a rare attribute a low chance everywhere. So a present one is in doubt
    only if its chance is far below that of others which are present, or could be the noise alone:
    the rate of present values among the items that look least like it.
    """
    present, unknown = values >= 0.5, np.isnan(values)
    scores = np.where(unknown, UNKNOWN_COUNTS * chances, np.abs(values - chances))
    if not scores.size:
        return scores
    middle = np.median(chances[:: len(chances) // MOST_SORTED + 1], axis=0)
    unlike = ~unknown & (chances <= middle)
    noise = np.median((present & unlike).sum(axis=0) / np.maximum(unlike.sum(axis=0), 1))
    usual = (chances * present).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    return np.where(present & (chances > np.maximum(FAR * noise, usual / FAR)), 0, scores)


def telling_topics(
    expectations: Expectations, weights: np.ndarray, suggested: int, given: int | None
) -> np.ndarray:
    """(n_topics,) how far each topic's presence in one item speaks for the suggested class."""
    means, is_attribute = expectations.means, np.arange(len(weights)) < expectations.n_attributes
    ours, theirs = means[suggested], means.mean(axis=0) if given is None else means[given]
    profile = np.where(is_attribute, weights, np.sqrt(weights))
    beyond = np.nan_to_num(profile - (ours + theirs) / 2).clip(0)
    return beyond * (ours - theirs).clip(0) / (expectations.spreads**2).mean(axis=0)


@dataclass(frozen=True)
class NextLabels:
    rows: np.ndarray  # (n,) in the order in which to ask
    gains: np.ndarray  # (n,) what each teaches, as a share of what the first does
    guesses: np.ndarray  # (n, up to 2) the likeliest classes


def label_next(
    embedding: np.ndarray, classes: np.ndarray, askable: np.ndarray, count: int
) -> NextLabels:
    """The items whose classes would settle the most doubt about all the askable ones.

    classes: (n_items,) numbers to learn from, −1 for none. Until two classes have examples, all
    items are equally in doubt, and the choice is of typical items from every part.
    """
    rows = choose_landmarks(classes >= 0, np.random.default_rng(0), MOST_LABELLED)
    rows = rows[classes[rows] >= 0]
    known = np.pad(embedding[rows], ((0, 0), (0, 1)), constant_values=1)
    covariance = linalg.inv(known.T @ known + PENALTY * np.eye(known.shape[1], dtype=np.float32))
    seen = np.unique(classes[rows])
    coefficients = covariance @ (known.T @ (classes[rows, None] == seen).astype(np.float32))
    pool = np.flatnonzero(askable)
    pool = pool[:: len(pool) // MOST_SORTED + 1]
    scores = embedding[pool] @ coefficients[:-1] + coefficients[-1]
    doubt = np.ones(len(pool), np.float32)
    if len(seen) > 1:
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        doubt = np.exp((second - best) / DOUBT_WIDTH)
    rows = shortlist(doubt, np.ones(len(pool), bool))
    candidates = np.pad(embedding[pool[rows]], ((0, 0), (0, 1)), constant_values=1)
    targets = candidates * np.sqrt(doubt[rows, None])
    chosen, gains = most_instructive(candidates, covariance, np.ones(len(rows)), targets, count)
    guesses = seen[np.argsort(-scores[rows[chosen]], axis=1)[:, : 2 * (len(seen) > 1)]]
    return NextLabels(pool[rows[chosen]], gains / gains.max(initial=1e-30), guesses)
