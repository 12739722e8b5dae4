"""The two sides of a DAC_mmst run: words that the media show, and words that only go with them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from semilatent.analysis.ranking import known_mean, largest
from semilatent.analysis.ties import bright_places, ties
from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.features.modalities import sense_of
from semilatent.models.fitted import FittedJointly
from semilatent.models.modalities import TEXT, media_of
from semilatent.storage.run import Evidence, Run
from semilatent.workflows.annotating import VISUAL_FROM
from semilatent.workflows.item_facts import has_media_words, span_of_item
from semilatent.workflows.word_places import Trace

VISUAL, NON_VISUAL = "visual", "non-visual"


def has_sides(run: Run) -> bool:
    return run.summary.settings.model == "dac-mmst"


def _model(run: Run) -> FittedJointly:
    if not isinstance(run.model, FittedJointly):
        raise SemilatentError(f"{run.name} has no visual topics: train with the model dac-mmst.")
    return run.model


@lru_cache(maxsize=4)
def _class_weights(run: Run, class_name: str | None) -> tuple[np.ndarray | bool, np.ndarray]:
    """Which items are labelled with the class, and their mean weights. None is all items."""
    if class_name is None:
        return True, known_mean(run.findings.weights)
    if class_name not in run.summary.classes:
        raise SemilatentError(f"{run.name} has no class {class_name!r}.")
    members = (run.items["class"] == class_name).to_numpy(bool)
    return members, known_mean(run.findings.weights[members])


def topics_in(run: Run, kind: str, class_name: str | None = None) -> list[tuple[Topic, float]]:
    """A side's topics with their mean weights in a class, or in all items; the heaviest first.

    A class has the topics that weigh more in it than in the whole collection.
    """
    inside, overall = (_class_weights(run, name)[1] for name in (class_name, None))
    is_own = np.array([topic.kind == kind for topic in run.topics])
    is_own &= (inside >= overall) | (class_name is None)
    return [(run.topics[n], float(inside[n])) for n in largest(inside * is_own, len(inside))]


def top_items_in(run: Run, topic: Topic, class_name: str | None, count: int) -> list[str]:
    """The paper's Eq. 13, within a class."""
    rows = largest(run.weights(topic) * _class_weights(run, class_name)[0], count)
    return run.items["id"].take(rows).tolist()


def stick_weights(run: Run) -> dict[str, float]:
    """By the id of each visual topic, its corpus-level weight π."""
    sticks = _model(run).sticks
    visual = [topic for topic in run.topics if topic.kind == VISUAL]
    return {} if sticks is None else {t.id: float(sticks[min(t.rows.values())]) for t in visual}


def visual_rate(run: Run) -> float | None:
    """The share of the collection's words of text that are visual. None without text."""
    if (annotator := _model(run).annotator) is None:
        return None
    return float(annotator.topics.class_words[-1] @ annotator.topics.visual_share)


def has_written_text(run: Run) -> bool:
    """Whether the run's text is people's own, and no ready-made histogram."""
    return _model(run).annotator is not None and run.collection.modality(TEXT).origin == "text"


@dataclass(frozen=True)
class SidedWord:
    """One occurrence in an item's text."""

    word: int
    start: int
    end: int
    visual: float  # The chance that it comes from a visual topic
    topic: Topic | None  # Its likeliest on its side; None for one that is hardly in use

    @property
    def kind(self) -> str:
        return VISUAL if self.visual >= VISUAL_FROM else NON_VISUAL


def sided_words(run: Run, item_id: str) -> list[SidedWord]:
    """The words of an item's text that the run knows, in order."""
    if not has_written_text(run):
        return []
    found, n_visual = run.collection.occurrences(TEXT, item_id), run.model.layout.n_topics
    shares = run.findings.shares[TEXT][run.row_of(item_id)]
    joint = run.model.topics[TEXT].word_topics[found.words] * shares
    visual = joint[:, :n_visual].sum(axis=1) / np.maximum(joint.sum(axis=1), 1e-30)
    on_its_side = (np.arange(joint.shape[1]) < n_visual) == (visual >= VISUAL_FROM)[:, None]
    by_row = {topic.rows[TEXT]: topic for topic in run.topics}
    offsets = [] if found.offsets is None else found.offsets.tolist()
    return [
        SidedWord(int(word), start, end, float(chance), by_row.get(row))
        for word, (start, end), chance, row in zip(
            found.words, offsets, visual, (joint * on_its_side).argmax(axis=1), strict=True
        )
    ]


def tied_regions(run: Run, item_id: str, word: int) -> list[Trace]:
    """Where and when the media's words are that a word of text is tied to.

    One trace is of all that is seen, with a strength in place of each mark's size. One is of sound.
    Marks and curves show how much more a part is tied than the rest of the item is.
    """
    model, (start, end) = _model(run), span_of_item(run.collection, item_id)
    chances = model.topics[TEXT].word_topics[word, : model.layout.n_topics]
    parts: dict[str, list[tuple[np.ndarray, ...]]] = {}
    for name in media_of(model.topics):
        if has_media_words(run.collection, name):
            found = run.collection.occurrences(name, item_id)
            shares = run.findings.shares[name][run.row_of(item_id)]
            tied = ties(model.topics[name].word_topics, shares, chances)
            sense = "heard" if sense_of(name) == "heard" else "seen"
            if len(found.words):
                parts.setdefault(sense, []).append((found.words, found.places, tied[found.words]))
    traces = []
    for sense, some in parts.items():
        evidence = Evidence(*map(np.concatenate, zip(*some, strict=True)))
        is_seen = sense == "seen"
        marks = bright_places(evidence.places, evidence.responsibility) if is_seen else np.zeros(0)
        times, curve = evidence.over_time(start, end) if end > start else np.zeros((2, 0))
        traces.append(Trace(sense, marks.reshape(-1, 4), times, curve - curve.min(initial=1)))
    return traces
