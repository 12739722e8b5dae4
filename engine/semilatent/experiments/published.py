"""M2LATM as its paper has it, and the paper's variants: LATM, independent learning and ST."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.spatial.distance import cdist

from semilatent.experiments.baselines import logistic, prototype_distances
from semilatent.inference.corpus import Corpus, Matrix, best_layout, joined
from semilatent.inference.em import fit_topics
from semilatent.inference.priors import TopicLayout
from semilatent.models.labels import Supervision
from semilatent.models.topics import (
    Topics,
    automatic_length,
    first_topics,
    rescaled,
    usual_length,
)

N_TOPICS, MORE_TOPICS, FEWEST_FREE = 100, 50, 10  # 100 for USAA, and 150 for AwA
ETA, MOST_PASSES, TOLERANCE = 0.1, 200, 5e-4
NEAREST_SHARE = 0.05  # K of section 4.4
N_SYNTHETIC = 50  # items a class, in ST


def paper_layout(n_attributes: int, n_classes: int) -> TopicLayout:
    """100 topics, or the next 50 up that leave some free."""
    short = max(n_attributes + n_classes + FEWEST_FREE - N_TOPICS, 0)
    return TopicLayout(n_attributes, n_classes, 1, N_TOPICS - MORE_TOPICS * (-short // MORE_TOPICS))


def learn_topics(
    counts: Matrix, alpha: np.ndarray, rng: np.random.Generator, on_pass: Callable[[int], None]
) -> Topics:
    """One modality's topics under the training items' priors."""
    length = automatic_length(counts)
    corpus = Corpus.of(rescaled(counts, length))
    fit = fit_topics(
        corpus,
        np.ascontiguousarray(alpha),
        first_topics(corpus, alpha.shape[1], rng, None),
        eta=ETA,
        max_passes=MOST_PASSES,
        tolerance=TOLERANCE,
        on_pass=on_pass,
    )
    return Topics(fit.word_topics, np.ones(alpha.shape[1], np.float32), length)


def concatenated(counts: Iterable[Matrix]) -> Matrix:
    """LATM's one modality: all of them side by side, rescaled to their mean length."""
    parts = list(counts)
    length = np.mean([automatic_length(part) or usual_length(part) for part in parts])
    return joined([rescaled(part, float(length)) for part in parts])[0]


def profile(posteriors: np.ndarray, latent: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Detectors' posteriors, and the square roots of each modality's latent shares.

    The paper does not say how the two are brought to one scale. Here each part's variance among
    `rows` is its number of attributes.
    """
    parts = [(posteriors, posteriors.shape[1]), (np.sqrt(np.hstack(latent)), latent[0].shape[1])]
    return np.hstack([t * np.sqrt(n / (t[rows].var(axis=0).sum() + 1e-9)) for t, n in parts])


def semi_latent_zero_shot(
    posteriors: np.ndarray, profiles: np.ndarray, prototypes: np.ndarray
) -> np.ndarray:
    """Section 4.4: the nearest mean profile of each prototype's nearest items (Eq. 7 and 8)."""
    count = max(1, round(NEAREST_SHARE * len(profiles)))
    nearest = np.argsort(prototype_distances(posteriors, prototypes), axis=0, kind="stable")
    return cdist(profiles, profiles[nearest[:count]].mean(axis=0)).argmin(axis=1)


def synthetic_transfer(
    topics: list[Topics],
    lengths: list[float],
    shares: list[np.ndarray],
    layout: TopicLayout,
    prototypes: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """ST (Yu and Aloimonos, 2010): learn the new classes from items that the topics generate.

    `shares` are those of the items to classify, in each modality. Made and real items are
    standardised apart, since they differ in more than their class.
    """
    classes = np.repeat(np.arange(len(prototypes)), N_SYNTHETIC)
    alpha = layout.prior(np.full(len(classes), -1), prototypes[classes])
    made = []
    for one, length in zip(topics, lengths, strict=True):
        chances = rng.standard_gamma(alpha) @ one.word_topics.T.astype(float)
        counts = rng.multinomial(max(round(length), 1), chances / chances.sum(1, keepdims=True))
        made.append(one.shares(best_layout(counts)))
    tables = [
        np.sqrt(np.hstack([t[:, layout.attributes] for t in side])) for side in (made, shares)
    ]
    features = np.vstack([(t - t.mean(axis=0)) / (t.std(axis=0) + 1e-6) for t in tables])
    rows = np.arange(len(classes))
    known = Supervision(classes, len(prototypes), np.empty((len(rows), 0), np.float32), rows)
    return logistic(features, rows, known)[len(rows) :]
