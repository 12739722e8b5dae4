"""A finished training run: one result for every page, export and notebook. It never changes."""

import hashlib
import shutil
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from semilatent.analysis.findings import Findings
from semilatent.analysis.ranking import largest
from semilatent.analysis.reasons import explain
from semilatent.analysis.similarity import TopicSet
from semilatent.analysis.topics import Topic, over_time, top_words, word_responsibility
from semilatent.errors import SemilatentError
from semilatent.models.fitted import Fitted, FittedJointly
from semilatent.storage.collection import Collection
from semilatent.storage.files import read_json, write_json
from semilatent.storage.run_format import Record, flatten, read_record, rebuild, write_record

RUNS, SUMMARY = "runs", "run.json"


@dataclass(frozen=True)
class Settings:
    """What to train. None is the default that suits the collection."""

    model: str = "m2latm"  # or "dac-mmst"
    attributes: list[str] | str | None = None  # names, "all", "none", or those with enough examples
    modalities: list[str] | None = None
    n_topics: int | str | None = None  # a number, or "auto"
    target: str = "class"
    folds: str | None = None  # a column whose values are held out in turn, for the metrics
    seed: int = 0


@dataclass(frozen=True)
class Summary:
    settings: Settings  # as they were asked for
    created: str  # ISO 8601, UTC
    started_from: str | None  # the run whose topics it went on from
    label_position: int
    codebooks: dict[str, str]  # modality: version, in the model's order
    attributes: list[str]
    classes: list[str]
    n_topics: int  # rows in each modality
    n_trained: int  # items
    evaluation: str  # what the metrics were measured on, in plain words
    metrics: dict[str, float | None]  # as if no test label had changed on a model's suggestion
    metrics_with_corrections: dict[str, float | None]
    n_corrected: int  # held-out items with such a change
    confusion_classes: list[str]
    confusion: list[list[int]]  # given class by predicted class
    topics: list[Topic]


@dataclass(frozen=True)
class RunItems:
    """The collection's items at the time of training, in its order."""

    ids: list[str]
    classes: list[str | None]  # the target column, as it was labelled
    trained: np.ndarray  # whether the model learned from each


@dataclass(frozen=True)
class Evidence:
    """Where and when one topic's words occur in one item."""

    words: np.ndarray  # (n,)
    places: np.ndarray  # (n, 4): x, y, size, time
    responsibility: np.ndarray  # (n,) the chance that each occurrence belongs to the topic

    def over_time(self, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
        """Moments, and the topic's share of the words around each."""
        return over_time(self.places[:, 3], self.responsibility, start, end)


def runs_in(collection: Collection) -> list[Path]:
    """The folders of a collection's finished runs, the newest first."""
    found = [summary.parent for summary in (collection.path / RUNS).glob(f"[!.]*/{SUMMARY}")]
    return sorted(found, key=lambda path: (len(path.name), path.name), reverse=True)


@lru_cache(256)
def _summary(path: Path, *version: int) -> Summary:
    """Reviews are followed through every earlier run, after each decision."""
    return rebuild(Summary, read_json(path), {})


class Run:
    """Opening reads the summary alone. The rest loads on first use."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.name = self.path.name
        if not (self.path / SUMMARY).is_file():
            raise SemilatentError(f"{path} is not a run: give a folder that `train` printed.")
        try:
            stamp = (self.path / SUMMARY).stat()
            self.summary = _summary(self.path / SUMMARY, stamp.st_mtime_ns, stamp.st_size)
        except (KeyError, TypeError, AttributeError) as error:
            raise SemilatentError(f"{self.path / SUMMARY} is damaged: {error}") from error
        self.metrics, self.topics = self.summary.metrics, self.summary.topics
        self.modalities = list(self.summary.codebooks)
        self._positions = {topic.id: place for place, topic in enumerate(self.topics)}

    @classmethod
    def of(cls, given: "Run | str | PathLike[str]") -> "Run":
        """The same object, or the one in this folder."""
        return given if isinstance(given, Run) else cls(given)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @classmethod
    def save(
        cls,
        collection: Collection,
        summary: Summary,
        items: RunItems,
        model: Fitted,
        found: Findings,
    ) -> "Run":
        """Write a new run under the next free number. It appears whole or not at all."""
        folder = collection.path / RUNS
        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".lock"):
            draft = folder / ".draft"
            shutil.rmtree(draft, ignore_errors=True)  # of a save that was killed
            try:
                for name, record in {"items": items, "model": model, "findings": found}.items():
                    write_record(draft / f"{name}.npz", record)
                write_json(draft / SUMMARY, flatten(summary, {}))
                taken = [path.name.removeprefix("run-") for path in folder.glob("run-*")]
                number = max((int(name) for name in taken if name.isdecimal()), default=0) + 1
                return cls(draft.rename(folder / f"run-{number:03}"))
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def _read(self, name: str, kind: type[Record]) -> Record:
        try:
            return read_record(self.path / f"{name}.npz", kind)
        except (KeyError, TypeError) as error:
            raise SemilatentError(f"The run {self.path} is damaged: {error}") from error

    @cached_property
    def collection(self) -> Collection:
        return Collection(self.path.parents[1]).with_codebooks(self.summary.codebooks)

    @property
    def cache(self) -> Path:
        """For what can be made again. The time is in its name, since numbers are used again."""
        stamp = hashlib.sha256(self.summary.created.encode()).hexdigest()[:8]
        return self.collection.cache / "words" / f"{self.name}-{stamp}"

    @cached_property
    def model(self) -> Fitted:
        is_joint = self.summary.settings.model == "dac-mmst"
        return self._read("model", FittedJointly if is_joint else Fitted)

    @cached_property
    def findings(self) -> Findings:
        return self._read("findings", Findings)

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each item, in the collection's order, with held-out values throughout.

        Columns: id, class, trained, predicted, probability, surprise, wrong_label_score.
        """
        stored, found = self._read("items", RunItems), self.findings
        names, chances = np.array(self.summary.classes, object), found.class_probabilities
        predicted = names[chances.argmax(axis=1)] if len(names) else [None] * len(chances)
        return pd.DataFrame(
            {
                "id": stored.ids,
                "class": pd.Series(stored.classes, dtype=object),
                "trained": stored.trained,
                "predicted": pd.Series(predicted, dtype=object),
                "probability": chances.max(axis=1) if len(names) else np.nan,
                "surprise": found.surprise,
                "wrong_label_score": found.wrong_label_score,
            }
        )

    @cached_property
    def topic_set(self) -> TopicSet:
        return TopicSet(self.topics, {n: t.word_topics for n, t in self.model.topics.items()})

    def topic(self, topic_id: str) -> Topic:
        if topic_id not in self._positions:
            raise SemilatentError(f"{self.name} has no topic {topic_id!r}.")
        return self.topics[self._positions[topic_id]]

    def row_of(self, item_id: str) -> int:
        """In `items`, and in every table of `findings`."""
        row = int(self.collection.rows_of([item_id])[0])
        if row >= len(self.items):
            raise SemilatentError(
                f"{item_id!r} was imported after {self.name}: retrain to include it."
            )
        return row

    def weights(self, topic: Topic) -> np.ndarray:
        """(n_items,) its share of each item's words or, for an attribute, its probability."""
        return self.findings.weights[:, self._positions[topic.id]]

    def top_items(self, topic: Topic, count: int = 10) -> list[str]:
        return self.items["id"].take(largest(self.weights(topic), count)).tolist()

    def top_words(self, topic: Topic, modality: str, count: int = 10) -> list[int]:
        """Word numbers; none for a modality in which the topic does not show."""
        if modality not in topic.modalities:
            return []
        table, background = (
            self.model.topics[modality].word_topics,
            self.findings.background[modality],
        )
        if topic.kind == "non-visual":  # all borrow the same words from their side
            background = table[:, self.model.layout.n_topics :].mean(axis=1)
        return top_words(table[:, topic.rows[modality]], background, count).tolist()

    def evidence(self, topic: Topic, modality: str, item_id: str) -> Evidence:
        found = self.collection.occurrences(modality, item_id)
        shares = self.findings.shares[modality][self.row_of(item_id)]
        word_topics = self.model.topics[modality].word_topics
        by_word = word_responsibility(word_topics, shares, topic.rows[modality])
        return Evidence(found.words, found.places, by_word[found.words])

    def reasons(self, row: int) -> list[tuple[Topic, str]]:
        """Why the item in this row of `items` is surprising: each topic, and a phrase about it."""
        return self.explained(self.findings.reasons[row], self.findings.estimated[row])

    def explained(self, marks: np.ndarray, estimated: int) -> list[tuple[Topic, str]]:
        """The same for any item, from its marks and the class under which it was judged."""
        name = self.summary.classes[estimated] if self.summary.classes else None
        return [(topic, explain(topic, has, name)) for topic, has in self.marked(marks)]

    def marked(self, marks: np.ndarray) -> list[tuple[Topic, bool]]:
        """The topics in one row of `Findings.reasons`, and whether the item has or lacks each."""
        return [(self.topics[abs(mark) - 1], mark > 0) for mark in marks.tolist() if mark]
