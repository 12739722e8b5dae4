"""Text given an image's topics: each word is visual, as in Corr-LDA, or non-visual, as in LDA.

A word of item d is drawn from Σ_k b_d z̄_dk ρ_k + Σ_j (1 − b_d) θ_dj φ_j. That is a mixture with
given weights, so a pass is one call of the E-step's kernel. The weights use the posterior means of
b and θ: their mean-field values send every word of a short text to the visual side.
"""

from dataclasses import dataclass

import numpy as np

from semilatent.inference.corpus import Matrix, is_present
from semilatent.inference.kernels import kernel

THETA_PRIOR = 0.1


@dataclass(frozen=True)
class TextPriors:
    n_nonvisual: int  # 0 makes every word visual
    visual_rate: float  # the mean of b's Beta prior
    firmness: float  # and its strength in words: twice the paper's σ
    smoothing: float  # words that each topic borrows from all the topics of its side


def mixing_weights(
    visual: np.ndarray, counts: np.ndarray, priors: TextPriors, offset: np.ndarray | None = None
) -> np.ndarray:
    """(n_items, n_visual + n_nonvisual): b z̄ beside (1 − b) θ.

    visual: z̄, zero for an item without an image. counts: the item's words in each topic so far.
    offset: (n_items, n_nonvisual), added to log θ.
    """
    if not priors.n_nonvisual:
        return visual
    unseen = counts[:, visual.shape[1] :]
    total = counts.sum(axis=1, keepdims=True)
    seen = total - unseen.sum(axis=1, keepdims=True)
    rate = (seen + priors.firmness * priors.visual_rate) / (total + priors.firmness)
    rate *= is_present(visual)[:, None]
    theta = (unseen + THETA_PRIOR) * (1 if offset is None else np.exp(offset))
    theta /= theta.sum(axis=1, keepdims=True)
    return np.hstack([rate * visual, (1 - rate) * theta], dtype=np.float32)


def smoothed_topics(word_counts: np.ndarray, n_visual: int, smoothing: float) -> np.ndarray:
    """The M-step. A word that is rare on one side stays rare in all of that side's topics."""
    topics = np.empty_like(word_counts)
    for side in (slice(n_visual), slice(n_visual, None)):
        pooled = word_counts[:, side].sum(axis=1, keepdims=True) + np.float32(0.05)
        topics[:, side] = word_counts[:, side] + pooled * (smoothing / pooled.sum())
    return topics / topics.sum(axis=0)


class TextEM:
    """The state of the text's topics. `step` is one pass, under the visual shares of the moment."""

    def __init__(
        self,
        text: Matrix,
        visual: np.ndarray,
        priors: TextPriors,
        visibility: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """visibility: (n_words,) from 0 to 1, a first guess at which words the image predicts."""
        self.text, self.priors, self.n_visual = text, priors, visual.shape[1]
        guess = visibility[:, None] if priors.n_nonvisual else 1
        noise = rng.standard_gamma(1.0, (text.shape[0], priors.n_nonvisual))
        noise = noise**3 / (noise**3).sum(axis=1, keepdims=True)
        start = [guess * (text.T @ visual), (1 - guess) * (text.T @ noise)]
        self.word_counts = np.hstack(start, dtype=np.float32)
        self.item_counts = np.zeros((text.shape[0], self.word_counts.shape[1]), np.float32)

    @property
    def word_topics(self) -> np.ndarray:
        return smoothed_topics(self.word_counts, self.n_visual, self.priors.smoothing)

    def step(self, visual: np.ndarray, offset: np.ndarray | None = None) -> np.ndarray:
        """Returns the gradient of the text's log likelihood in `visual`."""
        weights = mixing_weights(visual, self.item_counts, self.priors, offset)
        word_topics = self.word_topics
        pull, push, _ = kernel(self.text, weights, word_topics, push=True)
        # An item whose weights are all zero has no say, and its ratios are meaningless.
        pull[~is_present(weights)] = 0
        self.item_counts, self.word_counts = weights * pull, word_topics * push
        return pull[:, : self.n_visual] * weights[:, : self.n_visual].sum(axis=1, keepdims=True)


def read_text(
    text: Matrix, visual: np.ndarray, word_topics: np.ndarray, priors: TextPriors
) -> tuple[np.ndarray, np.ndarray]:
    """The mixing weights of items whose text is known, and their words in each topic."""
    counts = np.zeros((len(visual), word_topics.shape[1]), np.float32)
    for _ in range(20):
        weights = mixing_weights(visual, counts, priors)
        counts = weights * kernel(text, weights, word_topics)[0]
    return mixing_weights(visual, counts, priors), counts
