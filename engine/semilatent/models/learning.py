"""M2LATM's topics, one modality at a time: a sample in full, and any other items in a stream."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from semilatent.checkpoints import Checkpoints
from semilatent.cluster import is_on_cluster, spread
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Corpus, Matrix, Source, best_layout
from semilatent.inference.em import TopicFit, fit_topics, random_topics
from semilatent.inference.held_out import useful_passes
from semilatent.inference.priors import TopicLayout
from semilatent.inference.start import HEAD_START, informed_start
from semilatent.inference.sticks import full_prior
from semilatent.inference.streaming import Piece, Stream
from semilatent.models.labels import Supervision
from semilatent.models.topics import (
    Topics,
    as_shares,
    automatic_length,
    count_topics,
    first_topics,
    held_out_shares,
    rescaled,
    resume_topics,
)
from semilatent.progress import Progress

# Classes and attributes stop gaining from further passes long before the likelihood does.
PASSES_WITH_LABELS, PASSES_WITHOUT = 15, 200
ALWAYS_USEFUL, ITEMS_ENOUGH = 30, 50  # passes; and items to a topic, with which none is copied
# exp ψ(n + α) is about n + α − ½. With the half put back, plain LDA weighs topics as a collapsed
# sampler does, and predicts held-out words better.
COLLAPSED_SHIFT = 0.5
# With labels, α grows until it is worth this share of an item's words more. At α = 1 a long item
# hardly uses the topics of its labels, and they predict held-out words less well.
PRIOR_SHARE = 0.03
# The sample holds this many cells of a dense matrix. Plain LDA, with no folds to refit, takes more.
CELLS_WITH_LABELS, CELLS_WITHOUT = 6_000_000, 80_000_000
CELLS_PER_ENTRY = 4  # what an entry of a sparse matrix costs
FEWEST_SAMPLED, MOST_SAMPLED = 3000, 100_000

OnPass = Callable[[int], None]


@dataclass(frozen=True)
class Recipe:
    """The estimator's parameters, for one modality."""

    learns_count: bool
    max_passes: int | None
    tolerance: float
    eta: float
    length: float | None


@dataclass(frozen=True)
class Lesson:
    counts: Source
    known: Supervision
    order: np.ndarray  # of the collection's rows, the most useful first
    folds: np.ndarray | None  # None without labels
    layout: TopicLayout
    recipe: Recipe
    start: np.ndarray | None  # (n_topics, n_words) to go on from
    seed: int

    def sample(self) -> "Lesson":
        """The first rows in that order, as many as are worth many passes."""
        if len(self.order) <= FEWEST_SAMPLED:
            return self
        first = best_layout(self.counts[np.sort(self.order[:200])])
        cells = first.size * (1 if isinstance(first, np.ndarray) else CELLS_PER_ENTRY)
        allowed = CELLS_WITHOUT if self.folds is None else CELLS_WITH_LABELS
        size = np.clip(allowed * first.shape[0] // max(cells, 1), FEWEST_SAMPLED, MOST_SAMPLED)
        rows = np.sort(self.order[:size])
        folds = None if self.folds is None else self.folds[rows]
        return replace(
            self, counts=self.counts[rows], known=self.known[rows], order=rows, folds=folds
        )


@dataclass(frozen=True)
class Learned:
    """One modality's topics, and the items' held-out shares if there are folds."""

    topics: Topics
    shares: np.ndarray
    n_passes: int

    def padded(self, n_topics: int) -> "Learned":
        """With rows that are not in use, up to the count of the modality that needs the most."""
        extra, words = (0, n_topics - len(self.topics.prior)), self.topics.word_topics
        if not extra[1]:
            return self
        words = np.pad(words, [(0, 0), extra], constant_values=1 / len(words))
        topics = Topics(words, np.pad(self.topics.prior, extra), self.topics.length)
        return Learned(topics, np.pad(self.shares, [(0, 0), extra]), self.n_passes)


@dataclass(frozen=True)
class _Sampled:
    learned: Learned
    stream: Stream
    free_prior: np.ndarray  # (n_free,) α in training
    present: float  # and that of a label that an item has


def learn(lessons: list[Lesson], progress: Progress, checkpoints: Checkpoints) -> list[Learned]:
    named = {f"topics-{place}": lesson for place, lesson in enumerate(lessons)}
    done = {name: checkpoints.find(name, Learned) for name in named}
    rest = _learn([lesson for name, lesson in named.items() if not done[name]], progress)
    return [one or checkpoints.keep(name, partial(next, rest)) for name, one in done.items()]


def _learn(lessons: list[Lesson], progress: Progress) -> Iterator[Learned]:
    """On a cluster, each modality's sample is read and fitted by a worker."""
    samples, n_done = [lesson.sample() for lesson in lessons], 0

    def report(part: float) -> None:
        progress("Learning topics", n_done + part, len(lessons))

    def on_pass(done: int) -> None:  # the count is not known in advance
        report(done / (done + 10) * len(samples[n_done].order) / len(lessons[n_done].order))

    fit = _fit_sample if is_on_cluster() else partial(_fit_sample, on_pass=on_pass)
    for lesson, sample, found in zip(lessons, samples, spread(fit, samples, map), strict=True):
        is_whole = len(sample.order) == len(lesson.order)
        yield found.learned if is_whole else _streamed(lesson, sample.order, found, report)
        n_done += 1


def _fit_sample(lesson: Lesson, on_pass: OnPass = lambda done: None) -> _Sampled:
    counts, asked = best_layout(lesson.counts), lesson.recipe.length
    length = automatic_length(counts) if asked is None else float(asked)
    corpus = Corpus.of(counts := rescaled(counts, length))
    fit, alpha, eta = _fit(corpus, lesson, on_pass)
    prior, shares = np.ones(alpha.shape[1], np.float32), fit.item_counts[:0]
    if lesson.folds is not None:
        shares = held_out_shares(counts, corpus.blocks, alpha, prior, fit, lesson.folds, eta)
    learned = Learned(Topics(fit.word_topics, prior, length), shares, fit.n_passes)
    free_prior = alpha[0, lesson.layout.free.start :].copy()
    present = 1.0 if lesson.recipe.learns_count else float(free_prior[0])
    return _Sampled(learned, Stream(fit.word_counts, eta, prior), free_prior, present)


def _fit(corpus: Corpus, lesson: Lesson, on_pass: OnPass) -> tuple[TopicFit, np.ndarray, float]:
    """The topics, and the α and η under which they were fitted."""
    layout, known, recipe = lesson.layout, lesson.known, lesson.recipe
    rng = np.random.default_rng(lesson.seed)
    if lesson.start is not None:
        layout = replace(layout, n_topics=len(lesson.start))
        if layout.n_topics <= layout.free.start:
            raise SemilatentError(f"start needs more than {layout.free.start} topics.")
    alpha = layout.prior(known.classes, known.attributes)
    if known.any and not recipe.learns_count:
        alpha *= 1 + PRIOR_SHARE * float(corpus.lengths.sum() / alpha.sum())
    if lesson.start is not None:
        topics = first_topics(corpus, layout.n_topics, rng, lesson.start)
        return resume_topics(corpus, alpha, topics, recipe.eta, on_pass), alpha, recipe.eta
    if recipe.learns_count:
        named, topics = alpha[:, : layout.free.start], random_topics(corpus, layout.n_topics, rng)
        found = count_topics(corpus, named, topics, rng, on_pass)
        return found.fit, full_prior(named, found.prior), found.eta
    passes = recipe.max_passes or (PASSES_WITH_LABELS if known.any else PASSES_WITHOUT)
    if not known.any:
        alpha += COLLAPSED_SHIFT
        if (
            recipe.tolerance
            and passes > ALWAYS_USEFUL
            and len(alpha) < ITEMS_ENOUGH * layout.n_topics
        ):
            passes = useful_passes(corpus, alpha, recipe.eta, passes, rng.spawn(1)[0], on_pass)
    topics, items = informed_start(corpus, alpha, rng)
    fit = fit_topics(
        corpus,
        alpha,
        topics,
        eta=recipe.eta,
        max_passes=passes,
        tolerance=recipe.tolerance,
        streak=0 if known.any else HEAD_START,
        start=items,
        on_pass=on_pass,
    )
    return fit if known.any else replace(fit, word_topics=fit.topics_ahead), alpha, recipe.eta


def _streamed(
    lesson: Lesson, sampled: np.ndarray, found: _Sampled, report: Callable[[float], None]
) -> Learned:
    learned, n_items, n_seen = found.learned, len(lesson.order), len(sampled)
    has_shares = lesson.folds is not None
    load = partial(_load, lesson.layout, found.present, found.free_prior)
    shares = np.empty((n_items * has_shares, learned.shares.shape[1]), np.float32)
    shares[sampled[: len(shares)]] = learned.shares

    def piece(rows: np.ndarray) -> Piece:
        return partial(load, lesson.counts[rows], learned.topics.length, lesson.known[rows])

    for rows, item_counts in found.stream.take_in(lesson.order, n_seen, piece):
        if has_shares:
            shares[rows] = as_shares(item_counts)
        n_seen += len(rows)
        report(n_seen / n_items)
    topics = replace(learned.topics, word_topics=found.stream.word_topics)
    return Learned(topics, shares, learned.n_passes)


def _load(
    layout: TopicLayout,
    present: float,
    free_prior: np.ndarray,
    counts: Source,
    length: float,
    known: Supervision,
) -> tuple[Matrix, np.ndarray]:
    named = present * layout.prior(known.classes, known.attributes)[:, : layout.free.start]
    return rescaled(best_layout(counts), length), full_prior(named, free_prior)
