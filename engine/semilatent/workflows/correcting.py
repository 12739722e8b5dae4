"""Three queues of labels to put right, from a run and the labels as they are now."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from semilatent.analysis.label_queues import label_next, telling_topics, wrong_value_scores
from semilatent.analysis.ranking import largest
from semilatent.analysis.surprise import wrong_label_scores
from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.parallel import serial_blas
from semilatent.storage.run import Run
from semilatent.workflows.browsing import ranked_surprises
from semilatent.workflows.reviewing import current_names, decisions
from semilatent.workflows.run_context import Present, embedding, is_training

CLASSES, ATTRIBUTES, UNLABELLED = QUEUES = ("classes", "attributes", "unlabelled")
SURPRISES = "surprises"  # as a queue's name, for skips
CLASS_FROM, VALUE_FROM = 0.25, 0.5  # the scores above which an entry is worth a look
OWN_TOPIC_SAY = 2  # a class's own topic is plainer evidence than a discovered one that follows it


@dataclass(frozen=True)
class Suggestion:
    queue: str
    id: str
    row: int
    is_test: bool
    attribute: str | None  # None where it is about the class
    given: str | bool | None  # None for unknown
    suggested: str | bool | None  # None while fewer than two classes have examples
    score: float  # from 0 to 1; for an unlabelled item, what it teaches against the first entry
    why: str


@dataclass(frozen=True)
class Queue:
    entries: list[Suggestion]  # the first few
    n_waiting: int  # in all
    position: int  # of the labels, to pass as `seen` with a decision


def queue(run: Run, name: str, count: int = 1) -> Queue:
    """The head of one of the `QUEUES`. What anyone has decided or skipped is left out.

    Call it again after each decision: the unlabelled queue learns from every new class.
    """
    if name not in QUEUES:
        raise SemilatentError(f"There is no queue {name!r}. There are: {', '.join(QUEUES)}.")
    present = Present.of(run)
    rank = {CLASSES: _wrong_classes, ATTRIBUTES: _wrong_values, UNLABELLED: _unlabelled}[name]
    with serial_blas():
        return Queue(*rank(present, max(count, 0)), present.position)


def open_surprises(run: Run) -> pd.DataFrame:
    """The rows of `run.items` that are surprising and still wait, the most surprising first."""
    ranked = ranked_surprises(run)[0]
    return ranked[~_settled(run, SURPRISES)[ranked.index]]


def open_wrong_labels(run: Run) -> pd.DataFrame:
    """The same for the classes that are very likely wrong."""
    ranked = ranked_surprises(run)[1]
    return ranked[~_settled(run, CLASSES)[ranked.index]]


def interesting(run: Run) -> pd.DataFrame:
    """The rows of `run.items` that were marked correct and interesting, the latest first."""
    made = _decided(run)
    return run.items.take(pd.unique(made["row"][made["action"] == "interesting"][::-1]))


def _decided(run: Run) -> dict[str, np.ndarray]:
    """Columns of the `decisions` on the run's items. Arrays compare far faster than Series."""
    made = decisions(run.collection)
    is_ours = made["row"].to_numpy() < len(run.items)
    names = "row", "field", "attribute", "action", "value"
    return {name: made[name].to_numpy()[is_ours] for name in names}


def _settled(run: Run, name: str) -> np.ndarray:
    """(n_items,) those skipped in a queue, marked interesting, or given a class by a reviewer."""
    made, target = _decided(run), run.collection.column_name(run.summary.settings.target)
    is_column = (made["field"] == "column") & (made["attribute"] == target)
    decided = made["field"] == "class" if target == "class" else is_column
    skipped = (made["action"] == "skip") & (made["value"] == name)
    interesting = (made["action"] == "interesting") & (name != UNLABELLED)
    return np.isin(np.arange(len(run.items)), made["row"][decided | skipped | interesting])


def _item(run: Run, row: int) -> tuple[str, int, bool]:
    """The `id`, `row` and `is_test` of a suggestion."""
    items = run.collection.items
    return items["id"].iat[row], int(row), bool(items["split"].iat[row] == "test")


def _wrong_classes(present: Present, count: int) -> tuple[list[Suggestion], int]:
    run, table = present.run, present.class_chances()
    chances, given = table.to_numpy(), table.columns.get_indexer(present.classes)
    scores = wrong_label_scores(chances, given)
    now = current_names(run, "class")
    if len(now) == len(table.columns):  # The run's own, better, scores hold if nothing was merged.
        same = run.items["class"].map(now).to_numpy(object) == present.classes
        scores = np.where(same, run.findings.wrong_label_score, scores)
    suspect = (scores > CLASS_FROM) & ~_settled(run, CLASSES)
    if suspect.any():
        suspect[suspect] = chances[suspect].argmax(axis=1) != given[suspect]
    entries = []
    for row in largest(scores * suspect, count):
        label, rival = present.classes[row], table.columns[chances[row].argmax()]
        why = (
            f"Judged without its label, it is {rival} with a chance of {chances[row].max():.0%}, "
            f"and {label} with {chances[row, given[row]]:.0%}."
        )
        score = float(scores[row])
        entries.append(Suggestion(CLASSES, *_item(run, row), None, label, rival, score, why))
    return entries, int(suspect.sum())


def _wrong_values(present: Present, count: int) -> tuple[list[Suggestion], int]:
    run, table = present.run, present.attribute_chances()
    columns = pd.Index(present.attribute_names, dtype=object).get_indexer(table.columns)
    chances, values = table.to_numpy(), present.attributes.take(columns, axis=1)
    scores = wrong_value_scores(chances, values)
    suspect = (scores > VALUE_FROM) & ~present.per_class[columns]
    made = _decided(run)
    rows, about = made["row"], table.columns.get_indexer(made["attribute"])
    skipped = (made["action"] == "skip") & (made["value"] == ATTRIBUTES)
    suspect[rows[(made["action"] == "interesting") | (skipped & pd.isna(made["attribute"]))]] = (
        False
    )
    single = (skipped | (made["field"] == "attribute")) & (about >= 0)
    suspect[rows[single], about[single]] = False
    entries = []
    for place in largest((scores * suspect).ravel(), count):
        cell = row, column = divmod(place, len(columns))
        name, given = table.columns[column], None if np.isnan(values[cell]) else bool(values[cell])
        said = {None: "Nobody has said", True: "It is marked present", False: "It is marked absent"}
        why = f"{said[given]}, but the detector gives {name} a chance of {chances[cell]:.0%}."
        score = float(scores[cell])
        entries.append(Suggestion(ATTRIBUTES, *_item(run, row), name, given, not given, score, why))
    return entries, int(suspect.sum())


def _unlabelled(present: Present, count: int) -> tuple[list[Suggestion], int]:
    run, training = present.run, is_training(present.run)
    numbers, names = pd.factorize(present.classes)
    askable = training & (numbers < 0) & ~_settled(run, UNLABELLED)
    if not (count and askable.any()):
        return [], int(askable.sum())
    found = label_next(embedding(run)[0], np.where(training, numbers, -1), askable, count)
    entries = []
    for row, gain, guesses in zip(found.rows, found.gains, names[found.guesses], strict=True):
        guess, why = None, "It is typical of many items that have no class."
        if len(guesses):
            guess = guesses[0]
            why = f"It may be {guess} or {guesses[1]}, and its class would help to settle others."
        entries.append(
            Suggestion(UNLABELLED, *_item(run, row), None, None, guess, float(gain), why)
        )
    return entries, int(askable.sum())


def evidence(run: Run, entry: Suggestion) -> Topic | None:
    """The topic that speaks for a suggestion. `word_places.traces` says where and when it does."""
    return _attribute_topic(run, entry) if entry.attribute else _class_topic(run, entry)


def _attribute_topic(run: Run, entry: Suggestion) -> Topic | None:
    now = current_names(run, "attribute")
    own = (t for t in run.topics if t.kind == "attribute" and now[t.name] == entry.attribute)
    return max(own, key=lambda topic: run.weights(topic)[entry.row], default=None)


def _class_topic(run: Run, entry: Suggestion) -> Topic | None:
    """The topic that tells most for the suggested class, or else the item's strongest."""
    found, weights = run.findings, run.findings.weights[entry.row]
    names = enumerate(current_names(run, "class").values())
    numbers: dict[object, int] = {name: number for number, name in names if name is not None}
    shows = np.array([bool(topic.modalities) for topic in run.topics])
    merits = [weights]
    if entry.suggested in numbers:
        pair = numbers[entry.suggested], numbers.get(entry.given)
        is_own = np.array([topic.kind == "class" for topic in run.topics])
        telling = telling_topics(found.expectations, weights, *pair)
        merits.insert(0, np.where(is_own, OWN_TOPIC_SAY, 1) * telling)
    return next((run.topics[best] for one in merits for best in largest(one * shows, 1)), None)
