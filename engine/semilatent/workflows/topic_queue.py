"""The order in which to review topics, and the intruder check."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from semilatent.analysis.coherence import TOP_ITEMS, TOP_WORDS, coherence, overlaps, pick_intruder
from semilatent.analysis.lineage import item_correlations
from semilatent.analysis.ranking import known_mean, largest
from semilatent.analysis.topics import Topic
from semilatent.inference.corpus import best_layout, root_shares, row_totals
from semilatent.models.labels import Supervision
from semilatent.parallel import serial_blas
from semilatent.storage.run import Run
from semilatent.workflows.carrying import CurrentReview
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.run_context import Arrays, Present, cached, is_discovered

MOST_ROWS = 5000
LIKE_FROM = 0.4  # the overlap from which a label is worth naming


@dataclass(frozen=True)
class QueuedTopic:
    topic: Topic
    coherence: float  # from 0 to 1: how far its top words rise and fall together
    novelty: float  # from 0 to 1: how little any attribute or class explains its top items
    like: str | None  # the attribute or class that explains them best, if one does at all
    why: str
    review: CurrentReview | None

    @property
    def is_done(self) -> bool:
        """Whether it has a verdict, carried over or not, or was hidden, merged or promoted."""
        one = self.review
        return one is not None and bool(
            one.verdict or one.hidden or one.merged_into or one.promoted
        )


def topic_queue(run: Run) -> list[QueuedTopic]:
    """Every discovered topic, by coherence × novelty, judged against the current labels.

    All the collection's attributes count, also those that the run was not given. Reviews do not
    change the order, so that going back and forth is stable.
    """
    present, reviews, shared = Present.of(run), reviewed(run).reviews, _shared(run)
    numbers, classes = pd.factorize(present.classes)
    known = Supervision(numbers, len(classes), present.attributes, numbers)[shared.rows]
    labels = np.hstack([known.attribute_targets, known.class_targets], dtype=np.float32)
    overlap, names = shared.overlap(labels), [*present.attribute_names, *classes]
    queue = []
    for topic, coherent, top, own in zip(
        shared.topics, shared.coherences, shared.tops, overlap, strict=True
    ):
        novelty, like = 1 - float(own.max(initial=0)), None
        why = "No attribute or class explains its top items."
        if 1 - novelty >= LIKE_FROM:
            best = int(own.argmax())
            like, verb = names[best], "have" if best < len(present.attribute_names) else "are"
            why = f"{np.nansum(labels[top, best]):.0f} of its top {top.sum()} items {verb} {like}."
        queue.append(QueuedTopic(topic, coherent, novelty, like, why, reviews.get(topic.id)))
    return sorted(queue, key=lambda one: -one.coherence * one.novelty)


class _Shared:
    """The part of a run's queue that all reviewers and clicks share."""

    def __init__(self, run: Run) -> None:
        places = [place for place, topic in enumerate(run.topics) if is_discovered(topic)]
        self.topics = [run.topics[place] for place in places]
        self.coherences = coherences(run)[places].tolist()
        some = np.arange(0, len(run.items), len(run.items) // MOST_ROWS + 1)
        tops = [largest(run.weights(topic), TOP_ITEMS) for topic in self.topics]
        self.rows = np.unique(np.concatenate([some, *tops]))  # No other item is looked at.
        self.sample = np.searchsorted(self.rows, some)
        self.weights = run.findings.weights[some][:, places]
        masks = [np.isin(self.rows, top) for top in tops]
        self.tops = np.array(masks, bool).reshape(len(tops), len(self.rows))
        self._last = np.zeros((0, 0), np.float32), np.zeros((0, 0))

    def overlap(self, labels: np.ndarray) -> np.ndarray:
        """(n_topics, n_labels), from the labels of `rows`. Only those that changed are measured."""
        before, table = self._last
        if before.shape == labels.shape:
            table, fresh = table.copy(), (before.view("i4") != labels.view("i4")).any(axis=0)
        else:
            table, fresh = (
                np.zeros((len(self.topics), labels.shape[1])),
                np.ones(labels.shape[1], bool),
            )
        if fresh.any():
            changed = labels[:, fresh]
            with serial_blas():
                among_top = overlaps(self.tops, changed, known_mean(changed[self.sample]))
                together = item_correlations(self.weights, changed[self.sample])
            table[:, fresh] = np.maximum(among_top, together)
        self._last = labels, table
        return table


_shared = lru_cache(4)(_Shared)


def coherences(run: Run) -> np.ndarray:
    """(n_topics,) the mean over the modalities in which each shows."""

    def measure() -> Arrays:
        table = np.full((len(run.modalities), len(run.topics)), np.nan)
        for row, modality in enumerate(run.modalities):
            counts = run.collection.counts(modality)[: len(run.items)]
            rows = np.flatnonzero(row_totals(counts) > 0)
            roots = root_shares(best_layout(counts[rows[:: len(rows) // MOST_ROWS + 1]]))
            for column, topic in enumerate(run.topics):
                if modality in topic.modalities:
                    table[row, column] = coherence(roots, run.top_words(topic, modality, TOP_WORDS))
        return {"coherence": known_mean(table)}

    return cached(run, "coherence", measure)["coherence"]


@dataclass(frozen=True)
class IntruderCheck:
    ids: list[str]  # in the order in which to show them
    intruder: str


def intruder_check(run: Run, topic_id: str, seed: int = 0, shown: int = 5) -> IntruderCheck | None:
    """`shown` of a topic's top items and one that does not belong. None if it has too few.

    Each seed gives another check. No two items are of one group, since near copies would pair off,
    and all are of one kind of media.
    """
    topic = run.topic(topic_id)
    weights, items = run.weights(topic), run.collection.items.iloc[: len(run.items)]
    order = np.argsort(-np.nan_to_num(weights), kind="stable")
    kinds = pd.factorize(items["kind"])[0]
    fair = kinds == kinds[order[0]]
    fair[order[items["group"].take(order).duplicated().to_numpy()]] = False
    alike = [n for n, one in enumerate(run.topics) if one.kind == topic.kind]
    strongest = np.nan_to_num(run.findings.weights[:, alike]).max(axis=1)
    rng = np.random.default_rng([seed, run.topics.index(topic)])
    picked = pick_intruder(np.where(fair, weights, np.nan), strongest, shown, rng)
    if picked is None:
        return None
    return IntruderCheck(items["id"].take(picked[0]).tolist(), items["id"].iat[picked[1]])
