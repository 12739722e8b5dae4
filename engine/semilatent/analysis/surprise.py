"""Items that are unusual for their class (section 4.3.5), and labels that are likely wrong."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.ranking import known_mean, rows_by_value
from semilatent.inference.corpus import row_blocks
from semilatent.parallel import run_all

BORROWED_ITEMS = 10.0  # each class's variance counts the pooled one as this many items
SMALLEST_SPREAD = 0.1  # of an attribute's probability: no detector is surer than that
N_REASONS = 3
REASON_FROM = 2.5  # standard deviations
LATENT_REASON_FROM = 4.5  # there are many more latent topics, and their tails are long
LABEL_ODDS = 3.0
MOST_DESCRIBED, MOST_ROWS = 100_000, 5000  # items behind the means, and behind the correlations


@dataclass(frozen=True)
class Expectations:
    """A Gaussian for each class over the profile: attribute probabilities, then latent topics.

    Classes have their own means and variances, and share one shrunk correlation matrix, since there
    are often more dimensions than items.
    """

    n_attributes: int
    means: np.ndarray  # (n_classes, n_topics)
    spreads: np.ndarray  # (n_classes, n_topics)
    precision: np.ndarray  # (n_topics, n_topics)

    @classmethod
    def fit(
        cls, weights: np.ndarray, classes: np.ndarray, n_classes: int, n_attributes: int
    ) -> "Expectations":
        """weights: (n_items, n_topics), NaN where missing. classes: as estimated."""
        step = -(-len(weights) // MOST_DESCRIBED)
        profile, classes = _profile(weights[::step], n_attributes), classes[::step]
        means = np.tile(known_mean(profile), (n_classes, 1))
        squares, sizes = np.zeros_like(means), np.zeros_like(means)
        for rows in rows_by_value(classes):
            own = classes[rows[0]]
            sizes[own] = (~np.isnan(profile[rows])).sum(axis=0)
            means[own] = (np.nansum(profile[rows], axis=0) + means[own]) / (sizes[own] + 1)
            squares[own] = np.nansum((profile[rows] - means[own]) ** 2, axis=0)
        pooled = squares.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)
        variances = (squares + BORROWED_ITEMS * pooled) / (sizes + BORROWED_ITEMS) + 1e-5
        variances[:, :n_attributes] += SMALLEST_SPREAD**2
        spreads = np.sqrt(variances)
        step = -(-len(profile) // MOST_ROWS)
        deviations = np.nan_to_num((profile - means[classes]) / spreads[classes])[::step]
        correlation = np.eye(means.shape[1])
        if min(deviations.shape) > 1:
            from sklearn.covariance import ledoit_wolf  # Reading a run must not wait for it.

            # Half of it stays diagonal, or the directions with the least data would decide.
            correlation = (correlation + ledoit_wolf(deviations, assume_centered=True)[0]) / 2
        return cls(n_attributes, means, spreads, np.linalg.inv(correlation).astype(np.float32))

    def judge(self, weights: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's surprise, near 1 for an ordinary one, and its reasons.

        Surprise is the root of the Mahalanobis distance a dimension, in which the attributes and
        the latent topics each count half. Reasons are (n_items, N_REASONS) topic positions counted
        from 1: positive for unexpected presence, negative for absence, 0 for none.
        """
        blocks = row_blocks(len(weights), MOST_ROWS)
        parts = run_all(lambda rows: self._judge(weights[rows], classes[rows]), blocks)
        return np.concatenate([one for one, _ in parts]), np.vstack([one for _, one in parts])

    def _judge(self, weights: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        profile, expected = _profile(weights, self.n_attributes), self.means[classes]
        deviations = np.nan_to_num((profile - expected) / self.spreads[classes])
        is_attribute = np.arange(profile.shape[1]) < self.n_attributes
        sizes = np.where(is_attribute, is_attribute.sum(), (~is_attribute).sum())
        scaled = deviations / np.sqrt(sizes * len(np.unique(is_attribute)))
        surprise = np.sqrt(((scaled @ self.precision) * scaled).sum(axis=1))
        # An attribute is a reason if it is there and the class mostly lacks it, or the reverse.
        contrary = (profile > 0.5) != (expected > 0.5)
        telling = np.where(is_attribute, contrary, deviations > LATENT_REASON_FROM)
        strength = np.abs(deviations) * (telling & (np.abs(deviations) > REASON_FROM))
        # Where nothing else stands out, the strongest latent topic is the reason.
        rows = np.flatnonzero(~strength.any(axis=1))
        latent = np.where(is_attribute | (deviations[rows] < REASON_FROM), 0, deviations[rows])
        strength[rows] = latent * (latent == latent.max(axis=1, keepdims=True, initial=0))
        order = np.argsort(-(strength * np.where(is_attribute, 3, 1)), axis=1)[:, :N_REASONS]
        signs = np.take_along_axis(np.sign(deviations) * (strength > 0), order, axis=1)
        return surprise.astype(np.float32), ((order + 1) * signs).astype(np.int32)


def _profile(weights: np.ndarray, n_attributes: int) -> np.ndarray:
    return np.hstack([weights[:, :n_attributes], np.sqrt(weights[:, n_attributes:])])


def estimated_classes(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The likeliest class, with a given label counted as evidence that settles a close call.

    An indoor parade half looks like a party, and what is worth saying is that it is indoors.
    """
    if not probabilities.size:
        return np.zeros(len(classes), int)
    is_given = classes[:, None] == np.arange(probabilities.shape[1])
    return (probabilities * np.where(is_given, np.float32(LABEL_ODDS), np.float32(1))).argmax(
        axis=1
    )


def wrong_label_scores(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """From 0 to 1: the average other class's share against the given one. NaN for class −1."""
    is_given = classes[:, None] == np.arange(probabilities.shape[1])
    rival = np.where(is_given, 0, probabilities).sum(axis=1) / max(probabilities.shape[1] - 1, 1)
    own = (probabilities * is_given).sum(axis=1)
    return np.where(classes >= 0, rival / np.maximum(rival + own, 1e-30), np.nan)
