"""What a run says about one new item: what it is, what is in it and when, and what is like it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from semilatent.analysis.ranking import largest
from semilatent.analysis.surprise import estimated_classes
from semilatent.analysis.topics import Topic, topic_weights, word_responsibility
from semilatent.storage.run import Evidence, Run
from semilatent.workflows.annotating import Annotation, annotate
from semilatent.workflows.encoding import EncodedItem
from semilatent.workflows.finding import nearest
from semilatent.workflows.predicting import Predictions
from semilatent.workflows.run_context import is_discovered


@dataclass(frozen=True)
class Appearance:
    """One topic in the item."""

    topic: Topic
    weight: float  # its share of the item's words or, for an attribute, its probability
    times: np.ndarray  # seconds into the file. Empty for an image, a text or bare histograms.
    curves: dict[str, np.ndarray]  # modality: the topic's share of the words around each time

    @property
    def curve(self) -> np.ndarray:
        """The mean of those."""
        return np.mean(list(self.curves.values()), axis=0) if self.curves else np.zeros(0)


@dataclass(frozen=True)
class Inspection:
    item: EncodedItem  # with its path, span, info and poster
    classes: dict[str, float]  # the likeliest first, under the run's names
    attributes: dict[str, float]  # likewise
    topics: list[Appearance]  # the likely attributes, and then the strongest discovered topics
    surprise: float  # near 1 for an ordinary item
    surprise_rank: float  # the share of the collection that is less surprising
    reasons: list[tuple[Topic, str]]
    nearest: list[tuple[str, float]]  # ids in the collection, with their likeness
    words: Annotation | None  # where the run learned from text beside the media

    def details(self) -> dict[str, Any]:
        """Plain values, to go beside those of `Predictions.listing`."""
        topics = [
            {
                "id": one.topic.id,
                "name": one.topic.name,
                "kind": one.topic.kind,
                "weight": one.weight,
                "times": one.times.round(3).tolist(),
                "over_time": {name: curve.round(4).tolist() for name, curve in one.curves.items()},
            }
            for one in self.topics
        ]
        return {
            "topics": topics,
            "surprise": self.surprise,
            "surprise_rank": self.surprise_rank,
            "reasons": [phrase for _, phrase in self.reasons],
            "nearest": [{"id": name, "likeness": likeness} for name, likeness in self.nearest],
            "visible": self.words and self.words.visible,
            "goes_with": self.words and self.words.goes_with,
        }


def inspect(
    found: Predictions, place: int = 0, n_topics: int = 6, n_nearest: int = 8
) -> Inspection:
    """The item at this place in what `predict` gave, with up to `n_topics` of each kind."""
    run, item, reading = found.run, found.items[place], found.reading[np.array([place])]
    summary, chances = run.summary, reading.answers.classes
    weights = topic_weights(run.topics, reading)[0]
    estimated = estimated_classes(chances, np.array([-1]))
    surprise, marks = run.findings.expectations.judge(weights[None], estimated)
    shares = {modality: reading.shares[modality][0] for modality in run.modalities}
    is_likely = np.array([topic.kind == "attribute" for topic in run.topics]) & (weights > 0.5)
    masks = is_likely, np.array([is_discovered(topic) for topic in run.topics])
    shown = np.concatenate([largest(weights * mask, n_topics) for mask in masks])
    return Inspection(
        item,
        _ranked(summary.classes, chances[0]),
        _ranked(summary.attributes, reading.answers.attributes[0]),
        [_appearance(run, run.topics[n], float(weights[n]), item, shares) for n in shown],
        float(surprise[0]),
        float((run.findings.surprise < surprise[0]).mean()),
        run.explained(marks[0], estimated[0]),
        nearest(run, shares, n_nearest),
        annotate(run, reading)[0],
    )


def _ranked(names: list[str], chances: np.ndarray) -> dict[str, float]:
    return dict(sorted(zip(names, chances.tolist(), strict=True), key=lambda pair: -pair[1]))


def _appearance(
    run: Run, topic: Topic, weight: float, item: EncodedItem, shares: dict[str, np.ndarray]
) -> Appearance:
    start, length = item.span[0] or 0.0, item.info.duration if item.info else 0.0
    end, times, curves = min(item.span[1] or length, length), np.zeros(0), {}
    for modality in topic.modalities if end > start else []:
        found = item.occurrences.get(modality)
        if found is not None and np.isfinite(found.places[:, 3]).any():
            word_topics = run.model.topics[modality].word_topics
            by_word = word_responsibility(word_topics, shares[modality], topic.rows[modality])
            evidence = Evidence(found.words, found.places, by_word[found.words])
            times, curves[modality] = evidence.over_time(start, end)
    return Appearance(topic, weight, times, curves)
