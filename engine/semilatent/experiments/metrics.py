"""Held-out metrics. Each is None where it is undefined."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from semilatent.analysis.ranking import auc
from semilatent.inference.corpus import Matrix, Source, densify, is_present, row_blocks
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.heads import Answers
from semilatent.models.labels import Supervision
from semilatent.models.modalities import TEXT
from semilatent.models.shots import described_scores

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


def label_metrics(answers: Answers, truth: Supervision, has_text: bool) -> Metrics:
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


def mean_over_classes(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Accuracy in which every class counts the same, whatever its size."""
    return float(np.mean([(predicted[truth == one] == one).mean() for one in np.unique(truth)]))


def zero_shot_accuracy(
    model: Fitted,
    counts: dict[str, Source],
    answers: Answers,
    classes: np.ndarray,
    attributes: np.ndarray,
) -> float | None:
    """For items of unseen classes, each class described by the mean of its known attributes."""
    prototypes = pd.DataFrame(attributes).groupby(classes).mean().dropna(how="all")
    if model.space is None or len(prototypes) < 2:
        return None
    truth = prototypes.index.get_indexer(classes)
    rows = np.flatnonzero(truth >= 0)
    places, chances = model.places(counts)[rows], answers.attributes_from_media[rows]
    scores = described_scores(model.space, places, chances, prototypes.to_numpy())
    return mean_over_classes(scores.argmax(axis=1), truth[rows])


def text_metrics(model: Fitted, reading: Reading, counts: dict[str, Matrix]) -> Metrics:
    """How well the media predict the text, over the items that have both."""
    if model.annotator is None:
        return {}
    rows = np.flatnonzero(is_present(counts[TEXT]) & is_present(model.visual(reading.shares)))
    if not len(rows):
        return {}
    text, reading = counts[TEXT][rows], reading[rows]
    best, _ = score_annotations(lambda some: model.annotate(reading[some]), text)
    of_topics, perplexity = score_annotations(
        lambda some: model.annotate(reading[some], True), text
    )
    return {
        "annotation_f5": best,
        "annotation_f5_topics_only": of_topics,
        "text_perplexity": perplexity,
    }


def score_annotations(annotate: Callable[[slice], np.ndarray], text: Matrix) -> tuple[float, float]:
    """The micro-averaged F measure of each item's five best words, and the text's perplexity."""
    hits = offered = present = log_chance = 0.0
    for rows in row_blocks(text.shape[0], 500):
        chances, counts = annotate(rows), densify(text[rows])
        best = np.argpartition(-chances, min(5, chances.shape[1]) - 1, axis=1)[:, :5]
        hits += np.count_nonzero(np.take_along_axis(counts, best, axis=1))
        offered, present = offered + best.size, present + np.count_nonzero(counts)
        log_chance += float(counts[counts > 0] @ np.log(np.maximum(chances[counts > 0], 1e-30)))
    return float(2 * hits / (offered + present)), float(np.exp(-log_chance / text.sum()))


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
