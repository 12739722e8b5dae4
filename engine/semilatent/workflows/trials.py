"""Fitting a model on some of a collection's rows, and measuring it on others."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from semilatent.analysis.findings import Outcome
from semilatent.checkpoints import Checkpoints
from semilatent.errors import SemilatentError
from semilatent.experiments.metrics import (
    Metrics,
    confusion,
    label_metrics,
    text_metrics,
    zero_shot_accuracy,
)
from semilatent.inference.corpus import Source, is_present
from semilatent.models.dac_mmst import DACmmst
from semilatent.models.estimator import Start, TopicEstimator
from semilatent.models.fitted import MOST_WITH_WORDS, FittedJointly, Reading
from semilatent.models.labels import Supervision
from semilatent.models.m2latm import M2LATM
from semilatent.models.modalities import TEXT, in_memory, rows_of
from semilatent.progress import Progress
from semilatent.storage.collection import Collection
from semilatent.storage.run import Settings
from semilatent.workflows.model_inputs import collection_inputs
from semilatent.workflows.ontology import chosen_attributes, chosen_modalities

ESTIMATORS = {"m2latm": M2LATM, "dac-mmst": DACmmst}
MOST_ANNOTATED = 10_000  # held-out items on which a large collection's text is scored


@dataclass(frozen=True)
class Measured:
    metrics: Metrics  # against the labels without any change made on a model's suggestion
    with_corrections: Metrics
    n_corrected: int  # items on which the two differ
    classes: list[str]
    confusion: np.ndarray  # (n_classes, n_classes) behind `metrics`


@dataclass(frozen=True)
class JointOutcome(Outcome):
    model: FittedJointly


class Trials:
    """A collection's histograms and labels, read once for any number of fits."""

    def __init__(self, collection: Collection, settings: Settings) -> None:
        self.settings = settings
        self.labels = collection.labels()
        position = self.labels.position
        self.classes = collection.column(settings.target, position)
        self.unprompted = collection.labels(position, suggested=False).attributes
        self.unprompted_classes = collection.column(settings.target, position, suggested=False)
        self.groups = pd.factorize(collection.items["group"])[0]
        self.modalities = chosen_modalities(collection, settings.modalities)
        self.inputs = collection_inputs(collection, self.modalities)

    def rows(self, chosen: np.ndarray) -> dict[str, Source]:
        return rows_of(self.inputs, chosen)

    @property
    def task(self) -> object:
        """All that decides its fits and measures, but for the items' words."""
        classes = [pd.factorize(one) for one in (self.classes, self.unprompted_classes)]
        labels = self.labels.attribute_names, self.labels.attributes, self.unprompted
        return self.settings, self.modalities, classes, labels, self.groups

    def fit(
        self,
        trained: np.ndarray,
        progress: Progress,
        checkpoints: Checkpoints,
        start: Start | None = None,
    ) -> Outcome:
        """Fit on the rows of a mask."""
        kind = JointOutcome if ESTIMATORS[self.settings.model] is DACmmst else Outcome
        return checkpoints.step(
            "fit", kind, lambda: self._fit(trained, progress, checkpoints, start)
        )

    def _fit(
        self, trained: np.ndarray, progress: Progress, checkpoints: Checkpoints, start: Start | None
    ) -> Outcome:
        inputs, settings = self.rows(trained), self.settings
        if not any(is_present(matrix).any() for matrix in inputs.values()):
            raise SemilatentError(
                f"No training item has any words of {', '.join(self.modalities)}."
            )
        names = chosen_attributes(self.labels, settings.attributes, trained)
        values = self.labels.attributes[:, self._columns(names)]
        estimator = ESTIMATORS[settings.model](settings.n_topics, random_state=settings.seed)
        estimator.fit(
            inputs,
            self.classes[trained],
            values[trained],
            groups=self.groups[trained],
            start=start,
            progress=progress,
            checkpoints=checkpoints,
        )
        classes = estimator.classes_.tolist()
        known = self._known(classes, self.classes, values)
        reading = self._read_all(estimator, trained)
        return Outcome(estimator.fitted_, names, classes, known, trained, reading)

    def _columns(self, attributes: list[str]) -> np.ndarray:
        return pd.Index(self.labels.attribute_names, dtype=object).get_indexer(attributes)

    def _known(self, names: list[str], classes: np.ndarray, values: np.ndarray) -> Supervision:
        indices = pd.Index(names, dtype=object).get_indexer(classes)
        return Supervision(indices, len(names), values, self.groups)

    def _read_all(self, estimator: TopicEstimator, trained: np.ndarray) -> Reading:
        if estimator.held_out_ is None:
            return estimator.fitted_.read(self.inputs)
        if trained.all():
            return estimator.held_out_
        rest = estimator.fitted_.read_in_parts(self.inputs, np.flatnonzero(~trained))
        return Reading.assembled(len(trained), chain([(trained, estimator.held_out_)], rest))

    def measure(self, outcome: Outcome, tested: np.ndarray) -> Measured:
        """On the rows of a mask. If it has training rows, the others count for zero-shot alone."""
        values = self.unprompted[:, self._columns(outcome.attributes)]
        before = self._known(outcome.classes, self.unprompted_classes, values)
        zero_shot = self._zero_shot(outcome, tested, self.unprompted_classes, before)
        corrected = zero_shot
        if (self.classes != self.unprompted_classes).any() or not np.array_equal(
            values, outcome.known.attributes, equal_nan=True
        ):
            corrected = self._zero_shot(outcome, tested, self.classes, outcome.known)
        tested = tested & outcome.trained if (tested & outcome.trained).any() else tested
        answers = outcome.reading.answers[tested]
        before, after = (known.completed()[tested] for known in (before, outcome.known))
        has_text = TEXT in self.inputs and bool(is_present(self.inputs[TEXT])[tested].any())
        of_text = self._text_metrics(outcome, tested) if has_text else {}
        same_values = np.isclose(before.attributes, after.attributes, equal_nan=True).all(axis=1)
        return Measured(
            label_metrics(answers, before, has_text) | of_text | zero_shot,
            label_metrics(answers, after, has_text) | of_text | corrected,
            int(((before.classes != after.classes) | ~same_values).sum()),
            outcome.classes,
            confusion(answers, before),
        )

    def _text_metrics(self, outcome: Outcome, tested: np.ndarray) -> Metrics:
        model = outcome.model
        if len(tested) <= MOST_WITH_WORDS:
            text = in_memory({TEXT: self.inputs[TEXT][tested]})
            return text_metrics(model, outcome.reading[tested], text)
        rows = np.flatnonzero(tested & ~outcome.trained)
        counts = in_memory(self.inputs, rows[:: len(rows) // MOST_ANNOTATED + 1])
        return text_metrics(model, model.read(counts), counts) if len(rows) else {}

    def _zero_shot(
        self, outcome: Outcome, tested: np.ndarray, classes: np.ndarray, known: Supervision
    ) -> Metrics:
        rows = tested & ~outcome.trained & (known.classes < 0) & ~pd.isna(classes)
        if not rows.any():
            return {}
        answers, values = outcome.reading.answers[rows], known.attribute_targets[rows]
        found = zero_shot_accuracy(outcome.model, self.rows(rows), answers, classes[rows], values)
        return {"zero_shot_accuracy": found}

    def standard_rows(self, split: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
        """The rows to train on, those to measure on, and the latter in plain words."""
        trained, tested = split == "train", split == "test"
        if not trained.any():
            raise SemilatentError("Every item is in the test split: there is nothing to train on.")
        seen, asked = (set(self.classes[rows]) - {None} for rows in (trained, tested))
        if not (seen and asked and seen.isdisjoint(asked)):
            return trained, tested, f"{tested.sum()} test items" if tested.any() else "nothing"
        words = (
            f"{trained.sum()} training items, out of fold, since the test classes are unseen;"
            f" zero-shot on {tested.sum()} test items"
        )
        return trained, trained | tested, words
