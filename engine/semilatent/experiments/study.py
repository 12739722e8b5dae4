"""Fits and kernels, each made once for all the conditions and experiments that need it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from semilatent.analysis.worth import information, reliability
from semilatent.experiments.baselines import detector_folds, root_cosines
from semilatent.experiments.data import Dataset, Draw
from semilatent.experiments.published import concatenated, learn_topics, paper_layout
from semilatent.experiments.svm import chi2_kernel, detect
from semilatent.inference.corpus import Matrix
from semilatent.inference.priors import TopicLayout
from semilatent.models.estimator import TopicEstimator
from semilatent.models.labels import Supervision
from semilatent.models.m2latm import M2LATM
from semilatent.models.topics import Topics

Function = TypeVar("Function", bound=Callable[..., Any])

JOINED = "+joined"  # LATM's one modality
ALL, HALF, RANDOM, NONE, TOP, BOTTOM = "all", "half", "random", "none", "top", "bottom"


def remembered(function: Function) -> Function:
    """Keep a function's results in the `memory` of its first argument, and let them go with it."""

    @wraps(function)
    def recall(owner: Any, *arguments: Any) -> Any:
        key = function, *arguments
        if key not in owner.memory:
            owner.memory[key] = function(owner, *arguments)
        return owner.memory[key]

    return cast(Function, recall)


def ontology_size(ontology: str, n_attributes: int) -> int:
    """The paper's subsets are a tenth: 7 of 69, and 9 of 85."""
    sizes = {ALL: n_attributes, HALF: n_attributes // 2, NONE: 0}
    return sizes.get(ontology, -(-n_attributes // 10))


@dataclass(frozen=True)
class Task:
    """What a model is taught."""

    ontology: str = ALL
    per_class: int | None = None  # None for every training item
    transfer: bool = False  # of the source classes only
    noisy: bool = False
    modalities: tuple[str, ...] = ()  # by default, all


class Study:
    """What no repeat changes. `tick` is called often during long work, and may raise to stop it."""

    def __init__(self, data: Dataset, tick: Callable[..., None] = lambda *_: None) -> None:
        self.data, self.tick = data, tick
        self.trained = np.flatnonzero(~data.is_test)
        self.memory: dict[Any, Any] = {}

    @remembered
    def counts(self, modality: str) -> Matrix:
        counts = self.data.counts
        return concatenated(counts.values()) if modality == JOINED else counts[modality]

    @remembered
    def similarity(self, measure: Callable[..., np.ndarray], names: tuple[str, ...]) -> np.ndarray:
        """The mean over some modalities."""
        total = np.zeros((len(self.data.is_test),) * 2, np.float32)
        for name in names:
            self.tick()
            total += measure(self.data.counts[name], self.trained) / len(names)
        return total

    @cached_property
    def by_worth(self) -> np.ndarray:
        """The attributes, best first (section 5.3)."""
        known = self.data.known[self.trained]
        counts = {name: matrix[self.trained] for name, matrix in self.data.counts.items()}
        return np.argsort(-information(known) * reliability(counts, known), kind="stable")


class Repeat:
    """One draw of rows, classes and attributes, and the models that are fitted to it."""

    def __init__(self, study: Study, seed: int, number: int) -> None:
        self.study, self.data = study, study.data
        self.draw = Draw(self.data.known, self.data.is_test, seed, number)
        self.n_attributes = self.data.known.attributes.shape[1]
        self.memory: dict[Any, Any] = {}

    def modalities(self, task: Task) -> tuple[str, ...]:
        return task.modalities or tuple(self.data.counts)

    def inputs(self, task: Task, rows: np.ndarray) -> dict[str, Matrix]:
        return {name: self.data.counts[name][rows] for name in self.modalities(task)}

    def kernel(self, task: Task) -> np.ndarray:
        return self.study.similarity(chi2_kernel, self.modalities(task))

    def cosines(self, task: Task) -> np.ndarray:
        return self.study.similarity(root_cosines, self.modalities(task))

    def rows(self, task: Task) -> np.ndarray:
        draw = self.draw
        rows = draw.of_classes(draw.trained, draw.sources) if task.transfer else draw.trained
        return draw.sample(rows, task.per_class) if task.per_class else rows

    def columns(self, task: Task) -> np.ndarray:
        order = self.draw.rng("ontology").permutation(self.n_attributes)
        if task.ontology in (TOP, BOTTOM):
            order = self.study.by_worth[:: 1 if task.ontology == TOP else -1]
        return np.sort(order[: ontology_size(task.ontology, self.n_attributes)])

    def known(self, task: Task) -> Supervision:
        """The labels of `rows`, with their classes numbered from 0."""
        rows, known = self.rows(task), self.data.known
        values = self.draw.noisy_attributes if task.noisy else known.attributes
        names, classes = self.draw.classes_in(rows), known.classes[rows]
        numbers = np.where(classes < 0, -1, np.searchsorted(names, classes))
        return Supervision(
            numbers, len(names), values[rows][:, self.columns(task)], known.groups[rows]
        )

    def posteriors(self, task: Task) -> np.ndarray:
        """(n_items, len(columns)) from the SVM detectors, which all ontologies share."""
        if task.ontology == NONE:
            return np.empty((len(self.data.is_test), 0), np.float32)
        return self._detected(replace(task, ontology=ALL))[:, self.columns(task)]

    @remembered
    def _detected(self, task: Task) -> np.ndarray:
        known = self.known(task)
        folds = detector_folds(known, task.transfer)
        return detect(self.kernel(task), self.rows(task), known.attribute_targets, folds)

    def layout(self, task: Task) -> TopicLayout:
        known = self.known(task)
        return paper_layout(known.attributes.shape[1], known.n_classes)

    def prior(self, task: Task) -> np.ndarray:
        known = self.known(task)
        return self.layout(task).prior(known.classes, known.attributes)

    def learn(self, task: Task, modality: str, alpha: np.ndarray, *purpose: object) -> Topics:
        counts = self.study.counts(modality)[self.rows(task)]
        rng = self.draw.rng("topics", task.ontology, modality, *purpose)
        return learn_topics(counts, alpha, rng, self.study.tick)

    def topics(self, task: Task, modality: str) -> tuple[Topics, np.ndarray]:
        """The published model in one modality, and every item's shares with all topics open."""
        return self._topics(replace(task, modalities=()), modality)

    @remembered
    def _topics(self, task: Task, modality: str) -> tuple[Topics, np.ndarray]:
        topics = self.learn(task, modality, self.prior(task))
        return topics, topics.shares(self.study.counts(modality))

    def fitted(self, estimator: TopicEstimator, task: Task, text: Matrix | None = None) -> Any:
        """An estimator that has learned a task; with `text`, in place of the attributes."""
        known, rows = self.known(task), self.rows(task)
        estimator.set_params(random_state=int(self.draw.rng("estimator").integers(2**31)))
        return estimator.fit(
            self.inputs(task, rows) | ({} if text is None else {"text": text}),
            [None if one < 0 else one for one in known.classes] if known.n_classes else None,
            known.attributes if text is None else None,
            groups=known.groups,
            progress=self.study.tick,
        )

    @remembered
    def default(self, task: Task) -> M2LATM:
        return self.fitted(M2LATM(), task)
