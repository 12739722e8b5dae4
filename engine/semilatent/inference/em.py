"""Variational EM for one modality's topics.

Each pass updates every item once and keeps its counts for the next, which reaches a given fit in
far less time than converging each item on every pass. Both updates are multiplicative, so momentum
is applied to their logarithms, and dropped for a while whenever it lowers the objective.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from semilatent.inference.corpus import WHOLE, Blocks, Corpus
from semilatent.inference.estep import cold_start, e_step
from semilatent.inference.kernels import compiled, extrapolate

CHECK_EVERY = 10  # passes between looks at the objective, which costs about a pass
MOMENTUM = 0.9


@dataclass(frozen=True)
class TopicFit:
    word_topics: np.ndarray  # (n_words, n_topics) β transposed; columns sum to 1
    word_counts: np.ndarray  # (n_words, n_topics) the statistics behind it
    item_counts: np.ndarray  # (n_items, n_topics) γ − α, under the prior that was given
    objective: list[float]  # per word: the bound plus η Σ log β, at every check
    n_passes: int
    topics_ahead: np.ndarray  # where momentum would take β next: after few passes, the better


def normalise_topics(word_counts: np.ndarray, eta: float, blocks: Blocks = WHOLE) -> np.ndarray:
    """The M-step. Each block of words is a modality, in which every topic sums to 1."""
    word_counts = np.ascontiguousarray(word_counts, np.float32)
    topics = np.empty_like(word_counts)
    for block in blocks:
        _normalise(word_counts[block], np.float32(eta), topics[block])
    return topics


@compiled
def _normalise(counts: np.ndarray, eta: np.float32, topics: np.ndarray) -> None:
    totals = np.zeros(counts.shape[1], np.float32)
    for word in range(counts.shape[0]):
        for topic in range(counts.shape[1]):
            totals[topic] += counts[word, topic] + eta
    for word in range(counts.shape[0]):
        for topic in range(counts.shape[1]):
            topics[word, topic] = (counts[word, topic] + eta) / totals[topic]


def word_frequencies(corpus: Corpus, eta: float = 1e-3) -> np.ndarray:
    """(n_words, 1) the whole corpus as one topic."""
    return normalise_topics(corpus.word_totals()[:, None], eta, corpus.blocks)


def random_topics(corpus: Corpus, n_topics: int, rng: np.random.Generator) -> np.ndarray:
    """The corpus's word frequencies times Gamma(2) noise."""
    noise = rng.standard_gamma(2.0, (corpus.n_words, n_topics), dtype=np.float32)
    return normalise_topics(corpus.word_totals()[:, None] * noise, 1e-3, corpus.blocks)


def fit_topics(
    corpus: Corpus,
    alpha: np.ndarray,
    word_topics: np.ndarray,
    *,
    eta: float,
    max_passes: int,
    tolerance: float = 0.0,
    momentum: float = MOMENTUM,
    streak: int = 0,
    start: np.ndarray | None = None,
    steer: Callable[[np.ndarray], np.ndarray] | None = None,
    on_pass: Callable[[int], None] = lambda done: None,
    is_done: Callable[[int, np.ndarray], bool] = lambda done, word_topics: False,
) -> TopicFit:
    """Improve `word_topics` until a pass gains less than `tolerance` nats a word.

    A tolerance of 0 makes every pass, and never looks at the objective. With `momentum=0` this is
    plain EM, which never lowers it. `steer` is given the items' topic counts before each pass, and
    returns the E-step's offset. Momentum builds up as if `streak` passes had been made already.
    """
    item_counts = cold_start(corpus.lengths, alpha) if start is None else start
    ahead_items, ahead_words = item_counts, word_topics
    n_tokens = max(float(corpus.lengths.sum()), 1.0)
    objective: list[float] = []
    done = 0
    is_watched = tolerance > 0 and max_passes > 3 * CHECK_EVERY  # or it could never stop early
    for done in range(1, max_passes + 1):
        check = done % CHECK_EVERY == 0 and done < max_passes and is_watched
        offset = None if steer is None else steer(item_counts)
        step = e_step(
            corpus,
            ahead_words,
            alpha,
            start=ahead_items,
            offset=offset,
            statistics=True,
            bound=check,
        )
        gain = np.inf
        if check:
            penalty = eta * float(np.log(ahead_words).sum(dtype=np.float64))
            objective.append((step.bound + penalty) / n_tokens)
            gain = (objective[-1] - objective[-2]) / CHECK_EVERY if objective[1:] else gain
        streak = 0 if gain < 0 else streak + 1
        strength = min(momentum, 1 - 1 / max(streak, 1))
        improved = normalise_topics(step.word_counts, eta, corpus.blocks)
        ahead_items = extrapolate(step.item_counts, item_counts, strength)
        ahead_words = extrapolate(improved, word_topics, strength)
        ahead_words = normalise_topics(ahead_words, 0, corpus.blocks)
        item_counts, word_topics = step.item_counts, improved
        on_pass(done)
        if is_done(done, ahead_words) or (abs(gain) < tolerance and done > 2 * CHECK_EVERY):
            break
    return TopicFit(word_topics, step.word_counts, item_counts, objective, done, ahead_words)
