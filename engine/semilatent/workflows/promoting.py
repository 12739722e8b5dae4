"""Turning a discovered topic into an attribute, a grid of yes-or-no questions at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from semilatent.analysis.promotion import Learner, is_beginning
from semilatent.analysis.ranking import known_mean
from semilatent.errors import SemilatentError
from semilatent.parallel import serial_blas
from semilatent.storage.names import fold
from semilatent.storage.run import Run
from semilatent.workflows.run_context import Present, embedding, is_training

GRID = 8
OTHER_MODALITIES = 0.6  # their weight, against 1 for those in which the topic shows


@dataclass(frozen=True)
class Round:
    ids: list[str]  # to ask about next; none once every training item has been
    stage: str  # "likely" at first, and then "instructive"
    scores: pd.Series  # every item's chance, by id. A guess: never to be stored as a label.


def next_round(
    run: Run,
    topic_ids: str | Sequence[str],
    answers: Mapping[str, bool],
    count: int = GRID,
    skipped: Iterable[str] = (),
) -> Round:
    """The next items to ask about, for one topic or for several that were merged.

    `answers` is by item id. Test items are neither asked about nor learned from. Nothing is saved.
    """
    topic_ids = [topic_ids] if isinstance(topic_ids, str) else topic_ids
    if not topic_ids or count < 1:
        raise SemilatentError("Promotion needs at least one topic, and one item to ask about.")
    learner, training = learner_for(run, tuple(sorted(set(topic_ids)))), is_training(run)
    given = np.full(len(run.collection.items), np.nan)
    given[run.collection.rows_of(answers)] = list(answers.values())
    given = np.where(training, given[: len(training)], np.nan)
    askable = training & ~run.items["id"].isin(list(skipped)).to_numpy()
    with serial_blas():
        belief = learner.believe(given)
        rows = learner.ask(belief, askable, count)
    scores = pd.Series(belief.chances, run.items["id"])
    stage = "likely" if is_beginning(given) else "instructive"
    return Round(scores.index[rows].tolist(), stage, scores)


def answers_so_far(run: Run, attribute: str) -> dict[str, bool]:
    """An attribute's current labels, by item id, from every reviewer. A new one has none."""
    present = Present.of(run)
    names = [fold(name) for name in present.attribute_names]
    if fold(attribute) not in names:
        return {}
    values = pd.Series(present.attributes[:, names.index(fold(attribute))], run.items["id"])
    return (values.dropna() >= 0.5).to_dict()


@lru_cache(maxsize=2)
def learner_for(run: Run, topic_ids: tuple[str, ...]) -> Learner:
    """With no topic, it starts from nothing."""
    topics = [run.topic(topic_id) for topic_id in topic_ids]
    weights = np.array([run.weights(topic) for topic in topics]).reshape(-1, len(run.items))
    together = np.where(np.isnan(weights).all(axis=0), np.nan, known_mean(weights))
    shown = {modality for topic in topics for modality in topic.modalities}
    words, of_modality = embedding(run)
    emphasis = np.where(np.isin(run.modalities, list(shown)), 1, OTHER_MODALITIES)[of_modality]
    detectors = run.findings.attribute_probabilities
    given = pd.Index(run.summary.classes, dtype=object).get_indexer(run.items["class"])
    # A test item's class is a label too, and must not shape its score.
    likeliest = np.pad(run.findings.class_probabilities, ((0, 0), (0, 1))).argmax(axis=1)
    classes = np.where(run.items["trained"] & (given >= 0), given, likeliest)
    return Learner(together, words, emphasis, detectors, classes)
