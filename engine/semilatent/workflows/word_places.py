"""Where and when a topic's words occur in one item, ready to be drawn over it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from semilatent.analysis.ranking import largest
from semilatent.analysis.topics import Topic
from semilatent.features.modalities import sense_of
from semilatent.storage.run import Evidence, Run
from semilatent.workflows.item_facts import has_media_words, span_of_item

_MARKED_WORDS, _MOST_MARKS, _MARKS_A_MOMENT = 30, 1500, 30
_LIKELY, _FAINTEST = 0.5, 0.02  # Responsibilities
_WEAKEST_MARK = 0.4  # Against the best in the item
_SPACING = 0.055, 0.07, 0.15  # Between marks: in x, y and seconds


@dataclass(frozen=True)
class Trace:
    """One topic in one modality of one item."""

    modality: str
    marks: np.ndarray  # (n, 4): x, y, size, time. Empty for sound.
    times: np.ndarray  # Evenly spread over the item. Empty for an image.
    weights: np.ndarray  # The topic's share of the words around each of those times


def clearest_first(run: Run, topic: Topic) -> list[str]:
    """A topic's modalities. An attribute's are in the order of how well they detect it."""
    if topic.kind == "visual":  # Its words of text say the most about it.
        return sorted(topic.modalities, key=lambda name: sense_of(name) != "text")
    if topic.kind != "attribute":
        return topic.modalities
    strength = run.findings.association.strength()[run.summary.attributes.index(topic.name)]
    return sorted(topic.modalities, key=lambda name: -strength[run.modalities.index(name)])


def traces(run: Run, topic: Topic, item_id: str) -> list[Trace]:
    """One for each modality in which the topic shows and the item has words with places."""
    start, end = span_of_item(run.collection, item_id)
    found = []
    for modality in clearest_first(run, topic):
        if not has_media_words(run.collection, modality):
            continue
        evidence = run.evidence(topic, modality, item_id)
        if len(evidence.words):
            is_heard = sense_of(modality) == "heard"
            marks = _marks(
                evidence, [] if is_heard else run.top_words(topic, modality, _MARKED_WORDS)
            )
            curve = evidence.over_time(start, end) if end > start else (np.zeros(0), np.zeros(0))
            found.append(Trace(modality, marks, *curve))
    return found


def _marks(evidence: Evidence, top_words: list[int]) -> np.ndarray:
    """Where the top words gather and likely are the topic's, spaced to leave the picture visible.

    The other words are left out: a rare one may belong to the topic by chance alone.
    """
    chances = evidence.responsibility * np.isin(evidence.words, top_words)
    places, chances = evidence.places[chances >= _FAINTEST], chances[chances >= _FAINTEST]
    cells = pd.DataFrame(np.round(places[:, [0, 1, 3]] / _SPACING), columns=["x", "y", "time"])
    nearby = pd.Series(chances).groupby([cells[axis] // 3 for axis in cells]).transform("sum")
    merit = (chances * nearby**0.5).sort_values(ascending=False, kind="stable")
    best = cells.loc[merit.index[merit >= _WEAKEST_MARK * merit.max()]].drop_duplicates()
    return places[best.groupby("time").head(_MARKS_A_MOMENT).index[:_MOST_MARKS]]


def peak(found: list[Trace]) -> float | None:
    """The moment at which the traces are together strongest, moved onto a marked frame."""
    timed = [trace for trace in found if len(trace.times)]
    if not timed:
        return None
    together = sum(trace.weights / max(trace.weights.max(), 1e-9) for trace in timed)
    centrality = np.hanning(len(timed[0].times)) ** 0.05  # Of equal moments, not the very last
    moment = timed[0].times[np.argmax(together * centrality)]
    marked = next((trace.marks[:, 3] for trace in timed if len(trace.marks)), np.array([moment]))
    return float(marked[np.abs(marked - moment).argmin()])


def text_marks(run: Run, topic: Topic, item_id: str) -> list[list[int]]:
    """The start and end, in the item's text, of each word that likely belongs to the topic."""
    for modality in topic.modalities:
        if run.collection.modality(modality).origin == "text":
            offsets = run.collection.occurrences(modality, item_id).offsets
            if offsets is not None and len(offsets):
                likely = run.evidence(topic, modality, item_id).responsibility >= _LIKELY
                return offsets[likely].tolist()
    return []


def shared_items(first: tuple[Run, Topic], second: tuple[Run, Topic], count: int) -> list[str]:
    """The items in which both topics are strongest: those for the paper's Fig. 10."""
    n_common = min(len(run.items) for run, _ in (first, second))  # Items are only ever added.
    ranks = [pd.Series(run.weights(topic)).rank(pct=True) for run, topic in (first, second)]
    both = ranks[0].to_numpy()[:n_common] * ranks[1].to_numpy()[:n_common]
    return first[0].items["id"].take(largest(both, count)).tolist()


def word_weights(run: Run, topic: Topic, modality: str, count: int) -> dict[int, float]:
    """The top words, each with its probability in the topic."""
    chances = run.model.topics[modality].word_topics[:, topic.rows[modality]]
    return {word: float(chances[word]) for word in run.top_words(topic, modality, count)}
