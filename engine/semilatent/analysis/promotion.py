"""A detector for a new attribute, from a topic and a few dozen answers.

It is Bayesian logistic regression that starts out as the topic. The class has coefficients of its
own, so that answers teach what tells items of one class apart: the class is known already.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import expit, logit

from semilatent.analysis.ranking import known_mean, largest, less_stratum_means
from semilatent.analysis.teaching import most_instructive, shortlist

# The prior, in logits: where it starts, and how far each part may move an average item.
BASE, TOPIC_SLOPE = -1.0, 0.3
CLASS_SPREAD, WORDS_SPREAD, ATTRIBUTES_SPREAD = 1.5, 2.0, 1.3
TOPIC_SPREADS = (0.2, 2.0)  # a hint of the attribute, or the attribute itself: the answers decide
ODDS_OF_HINT = 5.0
FEWEST_ANSWERS = 8  # before which, and until one is yes, the likeliest items are asked about
MOST_CLASSES = 100  # with coefficients of their own
MOST_AVERAGED = 10_000


@dataclass(frozen=True)
class Belief:
    chances: np.ndarray  # (n_items,) that each has the attribute
    covariance: np.ndarray  # (n_features, n_features) of the coefficients
    answers: np.ndarray  # (n_items,) 1, 0, or NaN where nobody has answered


class Learner:
    """topic: (n_items,) weights, NaN where missing. words: (n_items, n) embedding, whose columns
    count by their (n,) `emphasis`. attributes: (n_items, n_attributes) detectors' probabilities.
    classes: (n_items,) as given or estimated.
    """

    def __init__(
        self,
        topic: np.ndarray,
        words: np.ndarray,
        emphasis: np.ndarray,
        attributes: np.ndarray,
        classes: np.ndarray,
    ) -> None:
        signal = _scaled(np.sqrt(topic)[:, None])
        common = largest(np.bincount(classes), MOST_CLASSES)
        parts = [
            signal,
            np.full_like(signal, CLASS_SPREAD),
            CLASS_SPREAD * (classes[:, None] == common),
            ATTRIBUTES_SPREAD * _scaled(logit(attributes.clip(0.01, 0.99))),
        ]
        self.others, self.classes = np.hstack(parts, dtype=np.float32), classes
        self.start = BASE + TOPIC_SLOPE * signal[:, 0]
        # The embedding is large and serves every topic, so it is scaled where it is used.
        some = words[:: len(words) // MOST_AVERAGED + 1]
        self.words, self.centre = words, some.mean(axis=0)
        self.scales = WORDS_SPREAD * emphasis / _length((some - self.centre) * emphasis)

    def _features(self, rows: np.ndarray) -> np.ndarray:
        words = (self.words[rows] - self.centre) * self.scales
        return np.hstack([self.others[rows], words], dtype=np.float32)

    def _logits(self, coefficients: np.ndarray) -> np.ndarray:
        of_others, of_words = np.split(coefficients.astype(np.float32), [self.others.shape[1]])
        of_words *= self.scales
        return self.start + self.others @ of_others + self.words @ of_words - self.centre @ of_words

    def believe(self, answers: np.ndarray) -> Belief:
        rows = np.flatnonzero(~np.isnan(answers))
        known = self._features(rows).astype(float), self.start[rows], answers[rows]
        hint, whole = (_laplace(*known, spread) for spread in TOPIC_SPREADS)
        _, mean, factor = hint if hint[0] + np.log(ODDS_OF_HINT) >= whole[0] else whole
        covariance = linalg.cho_solve(factor, np.eye(len(mean))).astype(np.float32)
        return Belief(expit(self._logits(mean).astype(float)), covariance, answers)

    def ask(self, belief: Belief, askable: np.ndarray, count: int) -> np.ndarray:
        """Rows among the `askable` that have no answer yet."""
        askable = askable & np.isnan(belief.answers)
        if is_beginning(belief.answers):
            return largest(belief.chances * askable, count)
        rows = shortlist(belief.chances * (1 - belief.chances), askable)
        if not len(rows):
            return rows
        features, logits = self._features(rows), logit(belief.chances[rows].clip(1e-4, 1 - 1e-4))
        variances = ((features @ belief.covariance) * features).sum(axis=1)
        chances = expit(logits / np.sqrt(1 + np.pi * variances / 8)).astype(np.float32)
        doubt = chances * (1 - chances)
        targets = less_stratum_means(features, self.classes[rows]) * doubt[:, None]
        # A yes is the rarer answer, and the one that people are looking for.
        chosen, _ = most_instructive(
            features, belief.covariance, 1 / doubt, targets, count, np.sqrt(chances)
        )
        return rows[chosen]


def is_beginning(answers: np.ndarray) -> bool:
    return bool((~np.isnan(answers)).sum() < FEWEST_ANSWERS or not (answers == 1).any())


def _scaled(table: np.ndarray) -> np.ndarray:
    """Centred, with a mean squared length of 1, and 0 for NaN."""
    centred = np.nan_to_num(table - known_mean(table)).astype(np.float32)
    return centred / _length(centred)


def _length(table: np.ndarray) -> float:
    """The root mean square of the rows' lengths."""
    return max(float(np.linalg.norm(table)) / len(table) ** 0.5, 1e-6)


def _laplace(
    features: np.ndarray, start: np.ndarray, answers: np.ndarray, topic_spread: float
) -> tuple[float, np.ndarray, tuple[np.ndarray, bool]]:
    """The log evidence, the likeliest coefficients, and the Cholesky factor of their precision."""
    prior = np.ones(features.shape[1])
    prior[0] = topic_spread**-2

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = start + features @ point
        loss = (np.logaddexp(0, logits) - answers * logits).sum() + prior @ point**2 / 2
        return loss, features.T @ (expit(logits) - answers) + prior * point

    found = minimize(cost, np.zeros(len(prior)), jac=True, method="L-BFGS-B")
    chances = expit(start + features @ found.x)
    weighted = features * np.sqrt(chances * (1 - chances))[:, None]
    factor = linalg.cho_factor(weighted.T @ weighted + np.diag(prior), check_finite=False)
    evidence = -found.fun - np.log(np.diag(factor[0])).sum() - np.log(topic_spread)
    return evidence, found.x, factor
