"""Learning how many free topics there are: a hierarchical Dirichlet process, by direct assignment.

Corpus-level sticks π give every item the prior α₀·π on the free topics, which is all the E-step
needs. Coordinate ascent alone never rejoins a topic that has split, so merges are proposed too,
and kept unless they hurt the prediction of held-out words. The variational bound cannot judge
them: it is looser the more topics overlap, and would merge those down to one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.special import digamma

from semilatent.inference.corpus import Corpus
from semilatent.inference.em import TopicFit, fit_topics, normalise_topics
from semilatent.inference.held_out import HeldOut

TRUNCATION = 120
STICK_CONCENTRATION = 1.0  # the paper's μ
SETTLING_PASSES = 40
SMOOTHINGS = (0.1, 0.5)  # η: the one whose first topics best predict held-out words is kept
TRIAL_PASSES = 8
MOST_TRIALS = 40
SMALLEST_ALPHA = 0.02  # below this, the E-step cannot give an item a topic that it once lost
LARGEST_ALPHA = 0.5  # the mean over topics: the fixed point overestimates α₀, and would run away
WORTH_A_TOPIC = 0.001  # the share of all that the topics explain which one must add, to stay
MOST_ROWS = 2000  # items that judge which merges to propose


def stick_weights(tables: np.ndarray) -> np.ndarray:
    """The posterior mean of π, given how often each topic was drawn from the corpus level."""
    order = np.argsort(-tables, kind="stable")
    later = np.cumsum(tables[order][::-1])[::-1] - tables[order]
    breaks = (1 + tables[order]) / (1 + tables[order] + STICK_CONCENTRATION + later)
    breaks[-1] = 1  # the truncation takes what is left
    weights = np.empty_like(breaks)
    weights[order] = breaks * np.concatenate([[1], np.cumprod(1 - breaks[:-1])])
    return weights


def stick_prior(item_counts: np.ndarray, named: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """α₀·π for the free topics, by fixed-point steps from `prior`. `named` is the others' α."""
    step = -(-len(named) // MOST_ROWS)
    counts = item_counts[::step, named.shape[1] :].astype(np.float64)
    lengths, named_total = item_counts[::step].sum(axis=1), named[::step].sum(axis=1)
    for _ in range(4):
        tables = prior * (digamma(prior + counts) - digamma(prior)).sum(axis=0)
        total = named_total + prior.sum()
        concentration = tables.sum() / ((digamma(total + lengths) - digamma(total)).sum() + 1e-9)
        concentration = min(concentration, LARGEST_ALPHA * len(prior))
        prior = np.maximum(concentration * stick_weights(tables), SMALLEST_ALPHA)
    return prior


def full_prior(named: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return np.hstack([named, np.broadcast_to(prior, (len(named), len(prior)))], dtype=np.float32)


@dataclass(frozen=True)
class FreeTopics:
    """The topics in use."""

    fit: TopicFit
    prior: np.ndarray  # (n_free,) α₀·π
    eta: float


@dataclass(frozen=True)
class StickFit(FreeTopics):
    gain: float  # the held-out words' log likelihood, above that of plain word frequencies


class _Search:
    """Short fits on most items, each scored on the rest."""

    def __init__(
        self, corpus: Corpus, named: np.ndarray, rng: np.random.Generator, tick: Callable[[], None]
    ) -> None:
        self.split, self.tick = HeldOut(corpus, rng), tick
        self.corpus, self.named = self.split.corpus, named[self.split.inside]
        self.named_outside = named[self.split.outside]

    def run(
        self, words: np.ndarray, items: np.ndarray | None, prior: np.ndarray, eta: float
    ) -> StickFit:
        fit = fit_topics(
            self.corpus,
            full_prior(self.named, prior),
            words,
            eta=eta,
            max_passes=SETTLING_PASSES if items is None else TRIAL_PASSES,
            start=items,
            on_pass=lambda done: self.tick(),
        )
        alpha = full_prior(self.named_outside, np.maximum(prior, LARGEST_ALPHA))
        return StickFit(fit, prior, eta, self.split.gain(fit.word_topics, alpha))

    def after_merges(self, state: StickFit, n_merges: int) -> StickFit:
        word_counts, items, prior = _merged(state, self.named.shape[1], n_merges)
        words = normalise_topics(word_counts, state.eta, self.corpus.blocks)
        return self.run(words, items, stick_prior(items, self.named, prior), state.eta)


def fit_with_sticks(
    corpus: Corpus,
    named: np.ndarray,
    word_topics: np.ndarray,
    rng: np.random.Generator,
    on_pass: Callable[[int], None] = lambda done: None,
) -> StickFit:
    """Topics for most of the items: go on from their words with `fit_topics`, on all.

    `named` is the (n_items, n_named) prior of the first topics, which always stay. The rest of
    `word_topics` are free, and their number is the truncation.
    """
    passes = count(1)
    search = _Search(corpus, named, rng, lambda: on_pass(next(passes)))
    even = np.full(word_topics.shape[1] - named.shape[1], LARGEST_ALPHA)
    state = max(
        (search.run(word_topics, None, even, eta) for eta in SMOOTHINGS), key=lambda one: one.gain
    )
    n_merges = len(even) // 3
    for _ in range(MOST_TRIALS):
        if not (n_merges := min(n_merges, len(state.prior) // 2)):
            break
        trial = search.after_merges(state, n_merges)
        state = search.after_merges(state, 0)  # the same passes, which may help or overfit
        if state.gain - trial.gain <= WORTH_A_TOPIC * n_merges * abs(state.gain):
            state, n_merges = trial, min(n_merges + 1, max(len(trial.prior) // 3, 1))
        else:
            n_merges //= 2
    return state


def _merge_costs(state: StickFit) -> np.ndarray:
    """(n_topics, n_topics) a rough loss of fit: how far the words differ, times how much the two
    topics' ratio varies from item to item."""
    counts = state.fit.item_counts[:: -(-len(state.fit.item_counts) // MOST_ROWS)] + np.float32(
        1e-9
    )
    totals = counts.sum(axis=0)
    mixed = np.stack([(own[:, None] * counts / (own[:, None] + counts)).sum(0) for own in counts.T])
    variation = np.outer(totals, totals) / np.add.outer(totals, totals) - mixed
    roots = np.sqrt(normalise_topics(state.fit.word_counts, 1e-9))
    return variation * (1 - roots.T @ roots)


def _merged(
    state: StickFit, n_named: int, n_merges: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Word counts, item counts and prior after the cheapest merges of free topics."""
    if not n_merges:
        return state.fit.word_counts, state.fit.item_counts, state.prior
    costs = _merge_costs(state)
    costs[np.tril_indices_from(costs)] = costs[:n_named] = np.inf
    words, items = state.fit.word_counts.copy(), state.fit.item_counts.copy()
    prior = np.concatenate([np.zeros(n_named), state.prior])
    kept = np.ones(len(costs), bool)
    for _ in range(n_merges):
        into, ended = np.unravel_index(costs.argmin(), costs.shape)
        for table in (words, items, prior):
            table[..., into] += table[..., ended]
        costs[[into, ended]] = costs[:, [into, ended]] = np.inf
        kept[ended] = False
    return words[:, kept], np.ascontiguousarray(items[:, kept]), prior[kept][n_named:]
