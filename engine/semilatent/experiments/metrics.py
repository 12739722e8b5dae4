"""Held-out metrics. Each is None where it is undefined."""

import numpy as np

from semilatent.analysis.ranking import auc
from semilatent.models.heads import Answers
from semilatent.models.labels import Supervision

Metrics = dict[str, float | None]

NAMES = (
    "accuracy",
    "accuracy_with_text",
    "accuracy_topics_only",
    "attribute_auc",
    "zero_shot_accuracy",
    "annotation_f5",
    "annotation_f5_topics_only",
    "text_perplexity",
)


def measure(answers: Answers, truth: Supervision, has_text: bool) -> Metrics:
    """Class and attribute metrics, over the items on which each is known."""
    metrics: Metrics = dict.fromkeys(NAMES)
    labelled = truth.classes >= 0

    def accuracy(probabilities: np.ndarray) -> float:
        return float((probabilities.argmax(axis=1) == truth.classes)[labelled].mean())

    if labelled.any():
        metrics["accuracy"] = accuracy(answers.classes_from_media)
        metrics["accuracy_topics_only"] = accuracy(answers.classes_from_topics)
        metrics["accuracy_with_text"] = accuracy(answers.classes) if has_text else None
    if truth.attributes.size:
        areas = auc(answers.attributes_from_media, truth.attributes)
        metrics["attribute_auc"] = None if np.isnan(areas).all() else float(np.nanmean(areas))
    return metrics


def confusion(answers: Answers, truth: Supervision) -> np.ndarray:
    """(n_classes, n_classes) counts behind `accuracy`: given class by predicted class."""
    table = np.zeros((truth.n_classes, truth.n_classes), int)
    labelled = truth.classes >= 0
    if labelled.any():
        predicted = answers.classes_from_media[labelled].argmax(axis=1)
        np.add.at(table, (truth.classes[labelled], predicted), 1)
    return table


def mean_metrics(each: list[Metrics]) -> Metrics:
    values = {name: [v for one in each if (v := one[name]) is not None] for name in NAMES}
    return {name: float(np.mean(found)) if found else None for name, found in values.items()}
