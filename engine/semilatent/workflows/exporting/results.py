"""A run's results as tables. Classes, attributes and topics bear their current names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from semilatent.analysis.topics import topic_weights
from semilatent.storage.run import Run
from semilatent.workflows.carrying import CurrentReview, current_reviews, renamed, topic_names

if TYPE_CHECKING:
    from semilatent.workflows.predicting import Predictions


def topics_table(run: Run) -> pd.DataFrame:
    """A row for each topic, with what reviewers have said of it."""
    reviews = current_reviews(run)
    names = topic_names(run, reviews)
    rows = [
        {
            "run": run.name,
            "topic": topic.id,
            "name": names[topic.id],
            "kind": topic.kind,
            "modalities": "; ".join(topic.modalities),
            "share": round(topic.share, 6),
            "verdict": review.verdict,
            "note": review.note,
            "merged_into": review.merged_into,
            "hidden": review.hidden,
            "promoted": review.promoted,
            "intruders_found": review.intruders_found,
            "intruders_asked": review.intruders_asked,
            "carried_from": review.from_run and f"{review.from_run} {review.from_topic}",
            "who": review.who,
            "time": review.time,
            "verdicts": "; ".join(f"{who}: {said}" for who, said in review.verdicts.items()),
            "top_items": "; ".join(run.top_items(topic)),
        }
        for topic in run.topics
        for review in [reviews.get(topic.id, CurrentReview())]
    ]
    return pd.DataFrame(rows)


def _numbers(values: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(values.astype(float).round(6), columns=names)


def profiles_table(found: Run | Predictions) -> pd.DataFrame:
    """Items by topics: each topic's share of the words or, for an attribute, its probability."""
    if isinstance(found, Run):
        run, ids, weights = found, found.items["id"].tolist(), found.findings.weights
    else:
        run, ids, weights = found.run, found.ids, topic_weights(found.run.topics, found.reading)
    names = topic_names(run, current_reviews(run))
    table = _numbers(weights, [f"{topic.id}: {names[topic.id]}" for topic in run.topics])
    return pd.concat([pd.DataFrame({"id": ids}), table], axis=1)


def _probabilities(run: Run, field: str, values: np.ndarray) -> pd.DataFrame:
    """Merged classes add up, and of merged attributes the likeliest counts."""
    groups = pd.DataFrame(values.T, index=list(renamed(run, field).values())).groupby(
        level=0, sort=False
    )
    joined = groups.sum() if field == "class" else groups.max()
    return _numbers(joined.to_numpy().T, joined.index.tolist())


def predictions_table(found: Run | Predictions) -> pd.DataFrame:
    """A row for each item. No column is named `class` or `attr:`, so that import can never take a
    model's guess for a label. A run's own items have held-out values."""
    if isinstance(found, Run):
        run, items = found, found.items
        classes = run.findings.class_probabilities
        attributes = run.findings.attribute_probabilities
        head = items[["id"]].assign(
            labelled=items["class"].map(renamed(run, "class")).fillna(items["class"])
        )
        head["use"] = np.where(items["trained"], "trained on", "held out")
        scores = ["surprise", "wrong_label_score"]
        head = head.join(_numbers(items[scores].to_numpy(), scores))
    else:
        run, head = found.run, pd.DataFrame({"id": found.ids})
        classes, attributes = found.reading.answers.classes, found.reading.answers.attributes
    of_classes = _probabilities(run, "class", classes)
    if run.summary.classes:
        head.insert(1, "predicted", of_classes.idxmax(axis=1))
        head.insert(2, "probability", of_classes.max(axis=1))
    of_attributes = _probabilities(run, "attribute", attributes)
    return pd.concat(
        [head, of_classes.add_prefix("p: is "), of_attributes.add_prefix("p: has ")], axis=1
    )
